#pragma once

// The codecs, one decoder each. A decoder reads from `input`, which must outlive it, and accepts
// streams joined end to end. Private to bus/log.

#include <memory>
#include <string_view>

#include "bus/log/byte_source.h"

namespace afterglow {

inline constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";
inline constexpr std::string_view kLz4Magic = "LZ4Block";
inline constexpr std::string_view kSnappyMagic{"\x82SNAPPY\0", 8};
inline constexpr std::string_view kLzfPlainMagic{"ZV\0", 3};
inline constexpr std::string_view kLzfPackedMagic = "ZV\1";

std::unique_ptr<ByteSource> NewZstdDecoder(BufferedSource& input);
std::unique_ptr<ByteSource> NewGzipDecoder(BufferedSource& input);

// These three have the framing of Spark's Java libraries, not that of the command-line tools.
std::unique_ptr<ByteSource> NewLz4Decoder(BufferedSource& input);
std::unique_ptr<ByteSource> NewSnappyDecoder(BufferedSource& input);
std::unique_ptr<ByteSource> NewLzfDecoder(BufferedSource& input);

// Whether `bytes` start with a whole, valid block. Snappy's blocks have no magic to look for.
bool StartsSnappyBlock(std::string_view bytes);

[[noreturn]] void ThrowDamaged(std::string_view codec, const BufferedSource& input,
                               std::string_view cause);

}  // namespace afterglow
