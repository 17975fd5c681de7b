#include "tools/server/http_request.h"

#include <algorithm>

#include "store/model/enums.h"

namespace afterglow {
namespace {

// Removes what precedes the first `separator` from `text`, and returns it without blanks around.
std::string_view TakeHeaderItem(std::string_view& text, char separator) {
  std::string_view item = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(item.size() + 1, text.size()));
  item.remove_prefix(std::min(item.find_first_not_of(" \t"), item.size()));
  return item.substr(0, item.find_last_not_of(" \t") + 1);
}

bool IsZeroWeight(std::string_view parameter) {
  return EqualsIgnoringCase(TakeHeaderItem(parameter, '='), "q") &&
         parameter.find_first_of("123456789") == std::string_view::npos;
}

}  // namespace

std::optional<std::string_view> HttpRequest::Header(std::string_view name) const {
  for (const Property& header : headers) {
    if (EqualsIgnoringCase(header.key, name)) return header.value;
  }
  return std::nullopt;
}

bool HttpRequest::AcceptsGzip() const {
  bool accepts_any = false;
  for (std::string_view codings = Header("Accept-Encoding").value_or(""); !codings.empty();) {
    std::string_view coding = TakeHeaderItem(codings, ',');
    const std::string_view name = TakeHeaderItem(coding, ';');
    if (EqualsIgnoringCase(name, "gzip")) return !IsZeroWeight(coding);
    if (name == "*") accepts_any = !IsZeroWeight(coding);
  }
  return accepts_any;
}

}  // namespace afterglow
