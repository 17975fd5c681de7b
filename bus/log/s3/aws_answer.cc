#include "bus/log/s3/aws_answer.h"

#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>

#include "store/model/format.h"

namespace afterglow::s3 {

std::string ErrorField(const HttpResponse& response, const char* name) {
  pugi::xml_document xml;
  if (response.ok() || !xml.load_buffer(response.body.data(), response.body.size())) return "";
  const pugi::xml_node wrapper = xml.child("ErrorResponse");
  return (wrapper ? wrapper : xml.root()).child("Error").child_value(name);
}

std::string DescribeFailure(const HttpResponse& response,
                            std::initializer_list<std::string_view> secrets) {
  constexpr std::size_t kLongest = 300;
  if (response.status == 0) return response.failure;
  std::string text = fmt::format("HTTP {}", response.status);
  for (const char* name : {"Code", "Message"}) {
    if (const std::string field = ErrorField(response, name); !field.empty()) text += ": " + field;
  }
  for (const std::string_view secret : secrets) {
    if (secret.empty()) continue;
    for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at)) {
      std::fill_n(text.begin() + static_cast<std::ptrdiff_t>(at), secret.size(), '*');
      at += secret.size();
    }
  }
  text.resize(std::min(text.size(), kLongest));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::optional<Millis> ParseAwsTime(std::string_view text) {
  constexpr std::size_t kToTheSecond = std::string_view("2026-01-31T12:00:00").size();
  return ParseDate(std::string(text.substr(0, kToTheSecond)) + ".000Z");
}

}  // namespace afterglow::s3
