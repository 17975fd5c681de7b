#include "tools/api/response.h"

namespace afterglow {

std::string Response::Text() const {
  std::string text;
  body([&](std::string_view piece) { text += piece; });
  return text;
}

Response TextResponse(int status, std::string text) {
  return {.status = status,
          .content_type = "text/plain; charset=utf-8",
          .body = [text = std::move(text)](const Sink& sink) { sink(text); }};
}

}  // namespace afterglow
