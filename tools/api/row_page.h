#pragma once

// A page of one kind of record, as flat rows. A field is stated once, for writing, sorting and
// searching.

#include <map>
#include <variant>

#include "store/status/first_n.h"
#include "tools/api/route_table.h"

namespace afterglow {

// What the parameters `sort`, `offset` and `limit` ask for.
struct PageRequest {
  static constexpr std::size_t kMostRows = 10'000;

  // Throws a 400 for a `sort` that is none of `fields`, with or without a leading minus.
  PageRequest(const Parameters& parameters, std::span<const std::string_view> fields,
              std::string_view default_sort);

  std::size_t field = 0;  // A position in `fields`.
  bool descending = false;
  std::size_t offset = 0;
  std::size_t limit = 0;
};

using RowValue = std::variant<std::monostate, std::int64_t, std::string>;

template <class Value>
RowValue ToRowValue(const Value& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? ToRowValue(*value) : RowValue();
  } else if constexpr (std::is_integral_v<Value>) {
    return static_cast<std::int64_t>(value);
  } else {
    return std::string(value);
  }
}

void WriteRowField(JsonWriter& json, std::string_view name, const RowValue& value);

template <class Record>
struct RowField {
  // `get` gives an integer or a text, either of which may be optional.
  template <class Get>
  RowField(std::string_view field_name, Get get)
      : name(field_name),
        of([get](const Record& record) { return ToRowValue(std::invoke(get, record)); }) {}

  std::string_view name;
  std::function<RowValue(const Record&)> of;
};

template <class Record>
struct RowFormat {
  std::vector<RowField<Record>> fields;                         // The first is the id.
  std::function<void(JsonWriter&, const Record&)> write_lists;  // Further fields, if it is set.

  // Inside an open object.
  void WriteFields(JsonWriter& json, const Record& record) const {
    for (const RowField<Record>& field : fields) WriteRowField(json, field.name, field.of(record));
    if (write_lists) write_lists(json, record);
  }

  // Whether `search` is the id, or part of any text.
  bool Matches(const Record& record, std::string_view search) const {
    if (search.empty() || fields.front().of(record) == ToRowValue(ParseInt(search))) return true;
    return std::ranges::any_of(fields, [&](const RowField<Record>& field) {
      const RowValue value = field.of(record);
      const auto* text = std::get_if<std::string>(&value);
      return text != nullptr && ContainsIgnoringCase(*text, search);
    });
  }
};

// Answers `total`, `statuses` and `rows` for the records that `admits` and the parameters `q` and
// `status` let pass. Memory follows the end of the page, not the number of records.
template <class Record, class Admits>
Response RowPageResponse(const Request& request, const StatusReader& reader,
                         RowFormat<Record> format, const Admits& admits) {
  std::vector<std::string_view> names;
  for (const RowField<Record>& field : format.fields) names.push_back(field.name);
  const PageRequest page(request.parameters, names, "-id");
  const auto statuses = request.parameters.Enums<decltype(Record::status)>("status");
  const std::string_view search = request.parameters.Find("q").value_or("");

  // Rows that lack the field come last, and the key breaks ties.
  using Ranked = std::pair<RowValue, std::string>;
  const auto before = [&](const Ranked& a, const Ranked& b) {
    if (a.first.index() != b.first.index()) return a.first.index() > b.first.index();
    return page.descending ? b < a : a < b;
  };
  FirstN<Ranked, decltype(before)> first(page.offset + page.limit, before);
  std::map<decltype(Record::status), std::int64_t> counts;
  std::int64_t total = 0;
  reader.Scan<Record>(kv::Order::kAscending, [&](const Record& record) {
    if (!admits(record) || !format.Matches(record, search)) return true;
    ++counts[record.status];
    if (!Passes(record.status, statuses)) return true;
    ++total;
    first.Add({format.fields[page.field].of(record), KeyOf(record)});
    return true;
  });

  return request.Json([=, rows = first.Take(page.offset)](JsonWriter& json) {
    json.BeginObject();
    json.Field("total", total);
    json.Key("statuses").BeginObject();
    for (const auto& [status, count] : counts) json.Field(NameOf(status), count);
    json.EndObject();
    json.Key("rows").Array(rows, [&](const Ranked& row) {
      json.BeginObject();
      format.WriteFields(json, Decode<Record>(reader.snapshot().Get(row.second).value()));
      json.EndObject();
    });
    json.EndObject();
  });
}

}  // namespace afterglow
