#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "bus/log/byte_source.h"

namespace afterglow {

// One way in which a log's bytes are stored. Private to bus/log.
struct Codec {
  std::string_view magic;
  std::unique_ptr<ByteSource> (*new_decoder)(BufferedSource& input);
  // The first place in these bytes, from the middle of a file, at which decoding may be able to
  // begin; npos if none. Null for gzip, where it never can.
  std::size_t (*find_start)(std::string_view bytes);
};

// This many bytes tell the codecs apart.
inline constexpr std::size_t kLongestMagic = 8;

// The codec of a file that starts with `head`, or null for none.
const Codec* FindCodec(std::string_view head);

// The file has a format that we know but do not read, so whether it holds a log is unknown.
class ForeignFormat : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Undoes whatever codecs the content of `source` shows. The source must outlive it.
class Decoder : public ByteSource {
 public:
  explicit Decoder(ByteSource& source, std::size_t gzip_layers = 0)
      : input_(source), gzip_layers_(gzip_layers) {}

  std::size_t Read(std::span<char> out) override;
  bool IsCut() const override;

 private:
  void DetectCodec();
  std::size_t ReadPlainHead(std::span<char> out);

  BufferedSource input_;
  std::size_t gzip_layers_;  // Around `input_`.
  std::unique_ptr<ByteSource> codec_;
  std::unique_ptr<Decoder> inside_gzip_;
  ByteSource* output_ = nullptr;  // One of the above, once enough bytes have come to tell.
  std::string plain_head_;        // The first bytes that were handed out with no codec.
};

// The codecs, one decoder each. A decoder reads from `input`, which must outlive it, and accepts
// streams joined end to end. Private to bus/log.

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
