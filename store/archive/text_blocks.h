#pragma once

#include "store/archive/sqlite.h"
#include "store/model/application.h"

namespace afterglow {

// A search for any part of a text cannot use an ordered index, and a trigram index is slow for
// common words and of no use for one or two letters. So the texts are kept apart, folded, in
// blocks of lines that memmem() runs through: "name TAB user TAB cause TAB id" for each row.
inline constexpr std::int64_t kRowsInTextBlock = 256;

// As those lines spell it.
std::string Searchable(std::string_view text);

// Changes the blocks within one transaction of a connection, whose rules it shares. Rows come in
// order, so it writes a block only when it has done with it.
class TextBlocks {
 public:
  explicit TextBlocks(sql::Connection& database) : database_(database) {}

  // With no `attempt`, the row is gone.
  void Put(std::int64_t row, const AttemptSummary* attempt);
  void Flush();
  // When the transaction has ended.
  void Forget() { block_.reset(); }

 private:
  sql::Connection& database_;
  std::optional<std::int64_t> block_;
  std::string lines_;
  bool has_changed_ = false;
};

}  // namespace afterglow
