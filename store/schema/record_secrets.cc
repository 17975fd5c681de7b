#include "store/schema/record_secrets.h"

#include "store/model/secrets.h"
#include "store/schema/codec.h"
#include "store/schema/field_map.h"
#include "store/schema/packed_block.h"

namespace afterglow {
namespace {

template <class T>
bool HideWithin(T& value) {
  bool found = false;
  if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Property>) {
    found = HideSecrets(value);
  } else if constexpr (Described<T>) {
    ForEachMember<T>([&](auto member) { found |= HideWithin(value.*member.pointer); });
  } else if constexpr (kIsOptional<T>) {
    found = value && HideWithin(*value);
  } else if constexpr (Sequence<T>) {
    for (auto& item : value) found |= HideWithin(item);
  }
  return found;
}

template <class Record>
std::optional<std::string> EncodedWithoutSecrets(std::string_view value) {
  auto record = Decode<Record>(value);
  return HideWithin(record) ? std::optional(Encode(record)) : std::nullopt;
}

}  // namespace

std::optional<std::string> RecordWithoutSecrets(std::string_view key, std::string_view value) {
  if (key.starts_with(kTag<TaskBlock>)) return EncodedWithoutSecrets<PackedBlock>(value);
  // There are many of these, and they hold only numbers and ids.
  if (key.starts_with(kTag<StageExecutorSummary>) || key.starts_with(kTag<SqlMetrics>))
    return std::nullopt;
  std::optional<std::string> changed;
  boost::mp11::mp_for_each<boost::mp11::mp_transform<std::type_identity, StoredRecords>>(
      [&]<class Record>(std::type_identity<Record>) {
        if (key.starts_with(kTag<Record>)) changed = EncodedWithoutSecrets<Record>(value);
      });
  return changed;
}

}  // namespace afterglow
