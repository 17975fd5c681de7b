#pragma once

// Private to bus/decode.

#include "bus/decode/json_value.h"

namespace afterglow {

// Parses a JSON object, forgiving what Spark forgives and a little more: text after the closing
// brace, bad Unicode, and numbers that do not fit (NaN, a huge integer), which become strings.
class JsonParser {
 public:
  JsonParser();

  // Throws DecodeError if `text` does not start with a whole object, or nests too deeply.
  JsonValue Parse(std::string_view text);

  // Whether the last Parse() had to replace characters.
  bool replaced_characters() const { return replaced_characters_; }

  // Gives back the memory that a very long text took, which ends the life of its values.
  void Shrink();

 private:
  void Reset();

  simdjson::dom::parser parser_;
  bool replaced_characters_ = false;
};

}  // namespace afterglow
