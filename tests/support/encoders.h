#pragma once

// Writers for the codecs that bus/log reads, in Spark's framing.

#include <lz4.h>
#include <lzf.h>
#include <snappy.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace afterglow {

inline std::string BigEndianBytes(std::size_t value, int count) {
  std::string bytes;
  while (count-- > 0) bytes += static_cast<char>(value >> (8 * count));
  return bytes;
}

inline std::string LittleEndianBytes(std::size_t value) {
  std::string bytes = BigEndianBytes(value, 4);
  std::ranges::reverse(bytes);
  return bytes;
}

// What `pack` makes of each piece of `text`, cut to Spark's default block size.
template <class Pack>
std::string InBlocks(std::string_view text, const Pack& pack) {
  constexpr std::size_t kBlockBytes = std::size_t{32} << 10;
  std::string blocks;
  do {
    const std::string_view piece = text.substr(0, kBlockBytes);
    blocks += pack(piece);
    text.remove_prefix(piece.size());
  } while (!text.empty());
  return blocks;
}

// Each of these packs its text as one whole stream.
inline std::string Plain(const std::string& text) { return text; }

inline std::string Zstd(const std::string& text) {
  std::string out(ZSTD_compressBound(text.size()), '\0');
  out.resize(ZSTD_compress(out.data(), out.size(), text.data(), text.size(), 1));
  return out;
}

inline std::string Lz4(const std::string& text) {
  const auto pack = [](std::string_view piece) {
    std::string out(LZ4_COMPRESSBOUND(piece.size()), '\0');
    out.resize(LZ4_compress_default(piece.data(), out.data(), piece.size(), out.size()));
    return "LZ4Block\x26" + LittleEndianBytes(out.size()) + LittleEndianBytes(piece.size()) +
           LittleEndianBytes(XXH32(piece.data(), piece.size(), 0x9747B28C) & 0x0FFFFFFF) + out;
  };
  return InBlocks(text, pack) + "LZ4Block\x16" + std::string(12, '\0');
}

inline std::string Snappy(const std::string& text) {
  const auto pack = [](std::string_view piece) {
    std::string out;
    snappy::Compress(piece.data(), piece.size(), &out);
    return BigEndianBytes(out.size(), 4) + out;
  };
  return std::string("\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16) + InBlocks(text, pack);
}

inline std::string Lzf(const std::string& text) {
  return InBlocks(text, [](std::string_view piece) {
    std::string out(piece.size() * 2 + 16, '\0');
    out.resize(lzf_compress(piece.data(), piece.size(), out.data(), out.size()));
    return "ZV\1" + BigEndianBytes(out.size(), 2) + BigEndianBytes(piece.size(), 2) + out;
  });
}

inline std::string Gzip(const std::string& text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string in = text;
  std::string out(deflateBound(&stream, in.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(in.data());
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

}  // namespace afterglow
