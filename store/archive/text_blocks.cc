#include "store/archive/text_blocks.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "store/base/search.h"
#include "store/model/secrets.h"

namespace afterglow {

std::string Searchable(std::string_view text) {
  std::string plain = Folded(text);
  std::ranges::replace_if(
      plain, [](char c) { return c == '\t' || c == '\n'; }, '\r');
  return plain;
}

void TextBlocks::Put(std::int64_t row, const AttemptSummary* attempt) {
  if (const std::int64_t block = row / kRowsInTextBlock; block != block_) {
    Flush();
    sql::Rows stored = database_.Query("SELECT lines FROM texts WHERE block = ?", {block});
    lines_ = stored.Next() ? std::string(stored.Bytes(0)) : std::string(kRowsInTextBlock, '\n');
    block_ = block;
  }
  std::size_t start = 0;
  for (std::int64_t i = 0; i < row % kRowsInTextBlock; ++i) start = lines_.find('\n', start) + 1;
  const std::size_t length = lines_.find('\n', start) - start;
  const std::string line =
      attempt == nullptr
          ? ""
          : fmt::format("{}\t{}\t{}\t{}", Searchable(attempt->name), Searchable(attempt->user),
                        Searchable(WithoutSecrets(attempt->verdict.cause)),
                        Searchable(attempt->app_id));
  if (lines_.compare(start, length, line) == 0) return;
  lines_.replace(start, length, line);
  has_changed_ = true;
}

void TextBlocks::Flush() {
  if (std::exchange(has_changed_, false) && block_)
    database_.Run("REPLACE INTO texts VALUES (?, ?)", {*block_, sql::Blob{lines_}});
}

}  // namespace afterglow
