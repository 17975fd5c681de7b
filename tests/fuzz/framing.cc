// Requests are parsed by Beast, but answers are framed by us. The input is a byte of terms, and
// then pieces between bytes FF: a header's value, and those of a body. Beast must read back the
// same answer.

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "bus/log/decoder.h"
#include "tests/fuzz/target.h"
#include "tools/server/response_writer.h"

namespace afterglow {
namespace {

namespace http = boost::beast::http;

std::string Unzipped(std::string_view bytes) {
  MemorySource source(bytes);
  BufferedSource input(source);
  const auto decoder = NewGzipDecoder(input);
  std::string text;
  std::array<char, 16 << 10> room;
  while (const std::size_t count = decoder->Read(room)) text.append(room.data(), count);
  Promise(!decoder->IsCut(), "a zipped body is whole");
  return text;
}

void CheckFraming(unsigned char choices, std::string_view rest) {
  const auto chooses = [&](int bit) { return (choices >> bit & 1) != 0; };
  const auto take_piece = [&] {
    const std::string_view line = rest.substr(0, rest.find('\xff'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    return std::string(line);
  };
  const ResponseTerms terms = {chooses(0), chooses(1), chooses(2), chooses(3)};
  Response response{.status = chooses(4) ? 304 : kHttpOk,
                    .content_type = "text/plain",
                    .headers = {{"Content-Disposition", take_piece()}}};
  std::vector<std::string> pieces;
  std::string body;
  while (!rest.empty() && body.size() < (256 << 10)) {
    std::string& piece = pieces.emplace_back(take_piece());
    // Long enough for a short input to fill several chunks.
    if (chooses(5) && !piece.empty()) piece.resize(std::size_t{64} << piece.size() % 12, piece[0]);
    body += piece;
  }
  response.body = [&](const Sink& sink) { std::ranges::for_each(pieces, sink); };

  std::string sent;
  ResponseWriter writer(response, terms, [&](std::string_view bytes) { sent += bytes; });
  writer.Write();

  http::response_parser<http::string_body> parser;
  parser.eager(true);
  parser.skip(terms.head_only);
  boost::system::error_code error;
  const std::size_t taken = parser.put(boost::asio::buffer(sent), error);
  if (!error && !parser.is_done() && !writer.keep_alive()) parser.put_eof(error);
  Promise(!error && parser.is_done() && taken == sent.size(), "it is exactly one answer", sent);
  const auto& answer = parser.get();
  const auto is_ours = [](const auto& field) {
    return field.name() != http::field::unknown || field.name_string() == "X-Content-Type-Options";
  };
  Promise(std::ranges::all_of(answer, is_ours), "a value starts no header of its own", sent);
  Promise(answer.keep_alive() == writer.keep_alive() || terms.head_only,
          "both sides know whether the connection stays", sent);
  if (terms.head_only || response.status != kHttpOk) return;
  const bool is_zipped = answer[http::field::content_encoding] == "gzip";
  Promise(terms.gzip || !is_zipped, "only a client that asks gets gzip");
  Promise((is_zipped ? Unzipped(answer.body()) : answer.body()) == body, "the body is the same");
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (char choices = 0; choices < 64; ++choices)
    seeds.push_back(choices + std::string("a\r\nX-Own: b\xff"
                                          "0123456789\xff\xff"
                                          "01234567890"));
  return seeds;
}

}  // namespace afterglow

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size > 0) afterglow::CheckFraming(data[0], afterglow::InputText(data + 1, size - 1));
  return 0;
}
