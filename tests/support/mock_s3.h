#pragma once

// The bucket "logs" on loopback, which records its requests and fails on demand. It checks no
// signature and shares no code with the client.

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace afterglow {

class MockS3 {
 public:
  struct Request {
    std::string Header(const std::string& name) const {
      return Between(text, "\n" + name + ": ", "\r");
    }
    std::string Query(const std::string& name) const {
      std::string query = target + "&";
      std::ranges::replace(query, '?', '&');
      return Decoded(Between(query, "&" + name + "=", "&"));
    }
    bool IsListing() const { return Query("list-type") == "2"; }

    std::string method;
    std::string target;
    std::string text;  // All of it.
  };
  struct Reply {
    enum class Fault { kNone, kCut, kSilence };

    int status = 200;
    std::string body;
    std::string headers;  // Each ends in "\r\n".
    Fault fault = Fault::kNone;
  };
  // Nullopt leaves the answer to the bucket.
  using Override = std::function<std::optional<Reply>(const Request&)>;

  static Reply Error(int status, std::string_view code, std::string_view message = "") {
    return {status,
            fmt::format("<Error><Code>{}</Code><Message>{}</Message></Error>", code, message)};
  }

  MockS3() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, any, size) != 0 || listen(listener_, 64) != 0 ||
        getsockname(listener_, any, &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] {
      for (int peer; (peer = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) Serve(peer);
    });
  }
  ~MockS3() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
    for (const int peer : kept_waiting_) close(peer);
  }

  int port() const { return port_; }

  void Put(const std::string& key, std::string bytes) {
    const std::lock_guard lock(mutex_);
    objects_[key] = {std::move(bytes), fmt::format("\"v{}\"", ++versions_)};
  }
  void Remove(const std::string& key) {
    const std::lock_guard lock(mutex_);
    objects_.erase(key);
  }
  void SetOverride(Override answer) {
    const std::lock_guard lock(mutex_);
    override_ = std::move(answer);
  }
  // These two count from their last call.
  std::vector<Request> TakeRequests() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, {});
  }
  std::size_t TakeObjectBytesSent() {
    const std::lock_guard lock(mutex_);
    return std::exchange(object_bytes_sent_, 0);
  }

 private:
  struct Object {
    std::string bytes;
    std::string etag;
  };

  static std::string Between(const std::string& text, const std::string& before,
                             const char* after) {
    std::size_t start = text.find(before);
    if (start == std::string::npos) return "";
    start += before.size();
    return text.substr(start, text.find(after, start) - start);
  }
  static std::string Decoded(std::string text) {
    for (std::size_t at = 0; (at = text.find('%', at)) != std::string::npos; ++at) {
      text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
    }
    return text;
  }
  // As S3 does it, with '+' for a space.
  static std::string Encoded(const std::string& key) {
    std::string text;
    for (const unsigned char c : key) {
      text += c == ' ' ? "+" : std::isalnum(c) != 0 ? std::string(1, c) : fmt::format("%{:02X}", c);
    }
    return text;
  }
  std::string Time(const char* format) const {
    std::tm parts{};
    std::array<char, 64> text{};
    return {text.data(), strftime(text.data(), text.size(), format, gmtime_r(&time_, &parts))};
  }

  void Serve(int peer) {
    Request request;
    for (std::array<char, 4096> buffer;;) {
      const ssize_t count = read(peer, buffer.data(), buffer.size());
      if (count <= 0) return static_cast<void>(close(peer));
      request.text.append(buffer.data(), count);
      const std::size_t end = request.text.find("\r\n\r\n");
      const std::size_t length = std::stoul("0" + request.Header("Content-Length"));
      if (end != std::string::npos && request.text.size() >= end + 4 + length) break;
    }
    request.method = Between(request.text, "", " ");
    request.target = Between(request.text, " ", " ");
    const Reply reply = Answer(request);
    if (reply.fault == Reply::Fault::kSilence) return kept_waiting_.push_back(peer);
    std::string text =
        fmt::format("HTTP/1.1 {} X\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n",
                    reply.status, reply.body.size(), reply.headers);
    if (request.method != "HEAD") text += reply.body;
    if (reply.fault == Reply::Fault::kCut) text.pop_back();
    send(peer, text.data(), text.size(), MSG_NOSIGNAL);
    close(peer);
  }

  Reply Answer(const Request& request) {
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
    if (auto reply = override_ ? override_(request) : std::nullopt) return *reply;
    if (!request.target.starts_with("/logs/")) return Error(404, "NoSuchBucket");
    if (request.IsListing()) return List(request);
    const auto found = objects_.find(Decoded(Between(request.target, "/logs/", "?")));
    if (found == objects_.end()) return Error(404, "NoSuchKey");
    const Object& object = found->second;
    const std::string headers =
        fmt::format("ETag: {}\r\nLast-Modified: {}\r\n", object.etag, Time("%a, %d %b %Y %T GMT"));
    const std::string wanted = request.Header("If-Match");
    if (!wanted.empty() && wanted != object.etag) return Error(412, "PreconditionFailed");
    const std::string range = request.Header("Range");
    if (range.empty()) return {200, object.bytes, headers};
    const std::size_t first = std::stoul(Between(range, "=", "-"));
    if (first >= object.bytes.size()) return Error(416, "InvalidRange");
    const std::string part =
        object.bytes.substr(first, std::stoul(Between(range, "-", " ")) - first + 1);
    object_bytes_sent_ += part.size();
    return {206, part,
            headers + fmt::format("Content-Range: bytes {}-{}/{}\r\n", first,
                                  first + part.size() - 1, object.bytes.size())};
  }

  Reply List(const Request& request) const {
    const std::string prefix = request.Query("prefix");
    int room = request.Query("max-keys").empty() ? 1000 : std::stoi(request.Query("max-keys"));
    auto next =
        objects_.lower_bound(std::max(prefix, Decoded(request.Query("continuation-token"))));
    const auto more = [&] { return next != objects_.end() && next->first.starts_with(prefix); };
    std::string xml = "<ListBucketResult><EncodingType>url</EncodingType>";
    for (; more() && room > 0; ++next, --room) {
      xml += fmt::format(
          "<Contents><Key>{}</Key><Size>{}</Size><ETag>{}</ETag><LastModified>{}</LastModified></"
          "Contents>",
          Encoded(next->first), next->second.bytes.size(), next->second.etag, Time("%FT%T.250Z"));
    }
    if (more())
      xml += "<NextContinuationToken>" + Encoded(next->first) + "</NextContinuationToken>";
    return {200, xml + fmt::format("<IsTruncated>{}</IsTruncated></ListBucketResult>", more())};
  }

  const int listener_;
  const std::time_t time_ = std::time(nullptr);
  int port_ = 0;
  std::vector<int> kept_waiting_;

  std::mutex mutex_;
  std::map<std::string, Object> objects_;
  int versions_ = 0;
  Override override_;
  std::vector<Request> requests_;
  std::size_t object_bytes_sent_ = 0;

  std::thread thread_;
};

}  // namespace afterglow
