#pragma once

#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace afterglow {

// Makes one gzip stream, favouring speed over size. Use from one thread at a time.
class GzipEncoder {
 public:
  GzipEncoder();
  ~GzipEncoder();

  // The output that is ready, which may be none. The `last` piece ends the stream.
  std::string Encode(std::string_view piece, bool last);

 private:
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace afterglow
