#include "tools/server/gzip_encoder.h"

#include <zlib.h>

#include <array>
#include <new>

namespace afterglow {

GzipEncoder::GzipEncoder() : stream_(std::make_unique<z_stream>()) {
  constexpr int kWindowWithGzipFraming = MAX_WBITS + 16;
  constexpr int kMemoryLevel = 8;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, kWindowWithGzipFraming, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipEncoder::~GzipEncoder() { deflateEnd(stream_.get()); }

std::string GzipEncoder::Encode(std::string_view piece, bool last) {
  stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(piece.data()));
  stream_->avail_in = static_cast<uInt>(piece.size());
  std::string output;
  std::array<char, 16384> block;
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(block.data());
    stream_->avail_out = block.size();
    deflate(stream_.get(), last ? Z_FINISH : Z_NO_FLUSH);  // Cannot fail on a valid stream.
    output.append(block.data(), block.size() - stream_->avail_out);
  } while (stream_->avail_out == 0);
  return output;
}

}  // namespace afterglow
