// The input is the tag of a record, as in keys.h, and then its bytes. Damage may only throw
// StoreDamaged, and what decodes must survive being stored again.

#include "store/schema/described.h"
#include "store/schema/task_columns.h"
#include "tests/fuzz/sample_logs.h"

namespace afterglow {
namespace {

// The catalogue's records have no tag in keys.h.
constexpr char kEntryTag = 'e';
constexpr char kSeenFileTag = 's';

template <class Record>
void CheckDecoding(std::string_view bytes) {
  std::string stored;
  try {
    stored = Encode(Decode<Record>(bytes));
  } catch (const StoreDamaged&) {
    return;
  }
  // As bytes, because a NaN differs from itself.
  Promise(Encode(Decode<Record>(stored)) == stored, "a record reads back as it was written");
}

void CheckTaskBlock(std::string_view bytes) {
  std::vector<TaskData> tasks;
  try {
    const TaskBlock block(bytes);
    for (std::size_t slot = 0; slot < kTaskColumns; ++slot) {
      Promise(block.Column(static_cast<TaskColumn>(slot)).size() == block.size(),
              "a column has a value for each row");
    }
    for (std::size_t slot = 0; slot < kTaskMetrics.size(); ++slot) block.Metric(slot);
    for (std::size_t row = 0; row < block.size(); ++row) tasks.push_back(block.Row(row));
  } catch (const StoreDamaged&) {
    return;
  }
  TaskBlockBuilder builder;
  for (const TaskData& task : tasks) builder.Add(task);
  const TaskBlock rebuilt(builder.Encode());
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    Promise(rebuilt.Row(row) == tasks[row], "a task reads back as it was written");
  }
}

void CheckTagged(char tag, std::string_view bytes) {
  if (tag == kTag<TaskBlock>) CheckTaskBlock(bytes);
  if (tag == kEntryTag) CheckDecoding<CatalogueEntry>(bytes);
  if (tag == kSeenFileTag) CheckDecoding<SeenFile>(bytes);
  boost::mp11::mp_for_each<StoredRecords>([&]<class Record>(const Record&) {
    if (tag == kTag<Record>) CheckDecoding<Record>(bytes);
  });
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = {kEntryTag + Encode(CatalogueEntry()),
                                    kSeenFileTag + Encode(SeenFile())};
  boost::mp11::mp_for_each<StoredRecords>(
      [&]<class Record>(const Record& empty) { seeds.push_back(kTag<Record> + Encode(empty)); });
  for (const std::string& log : SampleLogs(3)) {
    RecordedLog(log).TakeSnapshot()->Scan("", kv::Order::kAscending, [&](auto key, auto value) {
      seeds.push_back(key.front() + std::string(value));
      return true;
    });
  }
  return seeds;
}

}  // namespace afterglow

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = afterglow::InputText(data, size);
  if (!input.empty()) afterglow::CheckTagged(input.front(), input.substr(1));
  return 0;
}
