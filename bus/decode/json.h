#pragma once

// Private to bus/decode.

#include <simdjson.h>

#include <array>
#include <functional>
#include <stdexcept>
#include <type_traits>

#include "store/model/basics.h"

namespace afterglow {

// Why a line is not the event that it should be.
class DecodeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A place in a parsed document, which may hold nothing; null counts as nothing. Asking for a value
// of another type, or for a missing one without giving a fallback, throws DecodeError.
// It is valid, like the text that it returns, until its parser is used again.
class JsonValue {
 public:
  explicit JsonValue(simdjson::dom::element element, std::string_view key = {})
      : element_(element), key_(key), present_(true) {}

  [[gnu::always_inline, gnu::flatten]] explicit operator bool() const {
    return present_ && !element_.is_null();
  }
  bool IsString() const { return present_ && element_.is_string(); }
  bool IsInteger() const { return present_ && element_.is_int64(); }

  // The last member with this key. Members of nothing are nothing.
  JsonValue operator[](std::string_view key) const;
  // The same for several literal keys, in one pass.
  template <std::size_t... kSizes>
  [[gnu::flatten]] std::array<JsonValue, sizeof...(kSizes)> Fields(
      const char (&... keys)[kSizes]) const {
    std::array found = {JsonValue(std::string_view(keys, kSizes - 1))...};
    if (!*this) return found;
    const auto object = As<simdjson::dom::object>("an object");
    for (auto member = object.begin(), end = object.end(); member != end; ++member) {
      const std::string_view name = member.key();
      auto* field = found.begin();
      if (((name == std::string_view(keys, kSizes - 1) || (++field, false)) || ...))
        *field = JsonValue(member.value(), field->key_);
    }
    return found;
  }
  // Follows keys separated by slashes.
  JsonValue AtPath(std::string_view path) const;
  // Itself, unless it is nothing.
  JsonValue Required() const;

  // A fraction is cut off, as in Spark.
  std::int64_t Int64() const;
  std::int32_t Int32() const;
  double Double() const;
  // Null reads as empty, since Spark writes it for some required strings.
  std::string_view View() const;
  std::string String() const { return std::string(View()); }

  std::int64_t Int64Or(std::int64_t fallback) const { return *this ? Int64() : fallback; }
  std::int32_t Int32Or(std::int32_t fallback) const { return *this ? Int32() : fallback; }
  bool BoolOr(bool fallback) const { return *this ? As<bool>("true or false") : fallback; }
  std::string StringOr(std::string_view fallback) const {
    return std::string(*this ? View() : fallback);
  }
  std::optional<std::int64_t> OptionalInt64() const {
    return *this ? std::optional(Int64()) : std::nullopt;
  }
  std::optional<std::string> OptionalString() const {
    return *this ? std::optional(String()) : std::nullopt;
  }

  // Any value as text: a string bare, a list as Java prints it ("[a, b]"), the rest as JSON.
  std::optional<std::string> Printed() const;

  // The elements of an array. Nothing has none.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    if (!*this) return;
    for (const simdjson::dom::element element : List()) {
      visit(JsonValue(element, key_));
    }
  }

  template <class Convert>
  auto Map(const Convert& convert) const {
    std::vector<std::invoke_result_t<Convert, const JsonValue&>> results;
    if (*this) results.reserve(List().size());
    ForEach([&](const JsonValue& element) { results.push_back(std::invoke(convert, element)); });
    return results;
  }

  // The members of an object, with one for each key. Nothing has none.
  std::vector<JsonValue> Members() const;
  std::string_view key() const { return key_; }
  Properties ToProperties() const;

 private:
  explicit JsonValue(std::string_view key) : key_(key) {}

  template <class T>
  T As(std::string_view expected) const {
    T value{};
    if (!present_ || element_.get(value) != simdjson::SUCCESS) Fail(expected);
    return value;
  }
  simdjson::dom::array List() const;
  [[noreturn]] void Fail(std::string_view expected) const;

  simdjson::dom::element element_;
  std::string_view key_;
  bool present_ = false;
};

// The text with the first object under this key emptied, however deep; nullopt if it has none,
// or that does not end.
std::optional<std::string> WithEmptyObject(std::string_view text, std::string_view key);

// Parses a JSON object, forgiving what Spark forgives and a little more: text after the closing
// brace, bad Unicode, and numbers that do not fit (NaN, a huge integer), which become strings.
class JsonParser {
 public:
  JsonParser();

  // Nullopt unless `text` starts with a whole object that is within the limits. A file may have
  // millions of broken lines, so this does not throw.
  std::optional<JsonValue> TryParse(std::string_view text);
  // The same, but throws DecodeError.
  JsonValue Parse(std::string_view text);

  // Why the last text could not be parsed.
  std::string_view problem() const { return problem_; }
  bool nests_too_deeply() const;

  // Whether the last Parse() had to replace characters.
  bool replaced_characters() const { return replaced_characters_; }

  // Gives back the memory that a very long text took, which ends the life of its values.
  void Shrink();

 private:
  void Reset();

  simdjson::dom::parser parser_;
  std::string_view problem_;
  bool replaced_characters_ = false;
};

}  // namespace afterglow
