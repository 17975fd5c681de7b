#include "tools/api/row_page.h"

namespace afterglow {

PageRequest::PageRequest(const Parameters& parameters, std::span<const std::string_view> fields,
                         std::string_view default_sort)
    : offset(parameters.Size("offset", 0)), limit(parameters.Size("limit", 100)) {
  if (limit > kMostRows) parameters.Reject("limit", "at most " + std::to_string(kMostRows));
  std::string_view sort = parameters.Find("sort").value_or("");
  if (sort.empty()) sort = default_sort;
  descending = sort.starts_with('-');
  const auto is_named = [&](std::string_view name) {
    return EqualsIgnoringCase(name, sort.substr(descending ? 1 : 0));
  };
  field = std::ranges::find_if(fields, is_named) - fields.begin();
  if (field == fields.size()) parameters.Reject("sort", sort, fields);
}

void WriteRowField(JsonWriter& json, std::string_view name, const RowValue& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) json.Field(name, *number);
  if (const auto* text = std::get_if<std::string>(&value)) json.Field(name, *text);
}

}  // namespace afterglow
