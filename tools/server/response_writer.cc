#include "tools/server/response_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

namespace afterglow {
namespace {

constexpr std::size_t kChunkBytes = 64 * 1024;
constexpr std::size_t kMinGzipBytes = 1024;

// Ends the making of a large body of which only the head was asked for.
struct HeadSent : std::exception {};

bool IsCompressible(const Response& response) {
  const std::string& type = response.content_type;
  return (type.starts_with("text/") || type.starts_with("application/json") ||
          type.starts_with("image/svg+xml")) &&
         !FindProperty(response.headers, "Content-Encoding");
}

bool ForbidsBody(int status) { return status == 204 || status == 304; }

// A value may quote a log, which must not be able to start a header of its own.
void AppendHeader(std::string& head, std::string_view name, std::string_view value) {
  head.append(name).append(": ");
  for (const char c : value) head += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? ' ' : c;
  head += "\r\n";
}

void AppendDateHeader(std::string& head) {
  const std::time_t now = std::time(nullptr);
  std::tm parts = {};
  std::array<char, 40> text = {};
  std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", gmtime_r(&now, &parts));
  AppendHeader(head, "Date", text.data());
}

}  // namespace

ResponseWriter::ResponseWriter(const Response& response, std::string_view reason,
                               ResponseTerms terms, Sink send)
    : response_(response),
      reason_(reason),
      terms_(terms),
      send_(std::move(send)),
      compressible_(IsCompressible(response)) {}

void ResponseWriter::Write() {
  try {
    if (response_.body && !ForbidsBody(response_.status)) {
      response_.body([this](std::string_view piece) { Append(piece); });
    }
  } catch (const std::exception&) {
    // HeadSent may come back as another exception, if it had to pass through a C library.
    if (terms_.head_only && streaming_) return;
    throw;
  }
  Flush(true);
}

void ResponseWriter::Append(std::string_view piece) {
  while (!piece.empty()) {
    if (pending_.size() == kChunkBytes) Flush(false);
    const std::size_t size = std::min(piece.size(), kChunkBytes - pending_.size());
    pending_ += piece.substr(0, size);
    piece.remove_prefix(size);
  }
}

void ResponseWriter::Flush(bool last) {
  if (!started_ && terms_.gzip && compressible_ && pending_.size() >= kMinGzipBytes) {
    gzip_.emplace();
  }
  if (gzip_) pending_ = gzip_->Encode(pending_, last);
  if (!last && terms_.http_1_0) terms_.keep_alive = false;

  std::string bytes;
  if (!started_) bytes = Head(last ? std::optional(pending_.size()) : std::nullopt);
  if (!terms_.head_only) {
    const bool chunked = (streaming_ || !last) && !terms_.http_1_0;
    const bool framed = chunked && !pending_.empty();  // An empty chunk would end the body.
    if (framed) bytes += fmt::format("{:x}\r\n", pending_.size());
    bytes += pending_;
    if (framed) bytes += "\r\n";
    if (chunked && last) bytes += "0\r\n\r\n";
  }
  pending_.clear();
  started_ = true;
  send_(bytes);
  streaming_ = !last;
  if (streaming_ && terms_.head_only) throw HeadSent();
}

std::string ResponseWriter::Head(std::optional<std::size_t> length) const {
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response_.status, reason_);
  AppendDateHeader(head);
  if (!response_.content_type.empty()) AppendHeader(head, "Content-Type", response_.content_type);
  AppendHeader(head, "X-Content-Type-Options", "nosniff");
  for (const Property& header : response_.headers) AppendHeader(head, header.key, header.value);
  if (compressible_) AppendHeader(head, "Vary", "Accept-Encoding");
  if (gzip_) AppendHeader(head, "Content-Encoding", "gzip");
  if (length && !ForbidsBody(response_.status)) {
    AppendHeader(head, "Content-Length", std::to_string(*length));
  }
  if (!length && !terms_.http_1_0) AppendHeader(head, "Transfer-Encoding", "chunked");
  if (!terms_.keep_alive || terms_.http_1_0) {
    AppendHeader(head, "Connection", terms_.keep_alive ? "keep-alive" : "close");
  }
  return head += "\r\n";
}

}  // namespace afterglow
