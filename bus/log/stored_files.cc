#include "bus/log/stored_files.h"

#include <algorithm>
#include <vector>

#include "bus/log/names.h"
#include "bus/log/part_source.h"

namespace afterglow {
namespace {

template <class Step>
auto BlamingPart(const LogPart& part, const Step& step) {
  try {
    return step();
  } catch (const LogError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw LogError(part.name + ": " + error.what());
  }
}

}  // namespace

LogLayout LayoutOf(const EventLog& log) {
  const std::string_view file = FileNameOf(log.parts.back());
  const std::optional<PartName> name = ParsePartName(file);
  if (!name) return {};
  if (name->family.empty()) {
    return log.parts.size() > 1 ? LogLayout{std::string(BaseName(log.location))} : LogLayout{};
  }
  const std::size_t base_start = file.find('_', file.find('_') + 1) + 1;  // After events_N_.
  const std::string base(file.substr(base_start, name->family.size()));
  return {"eventlog_v2_" + base, "appstatus_" + base + (log.in_progress ? ".inprogress" : "")};
}

std::string_view FileNameOf(const LogPart& part) { return BaseName(part.name); }

void CopyStoredBytes(const LogPart& part, const std::function<void(std::string_view)>& take) {
  const auto source = BlamingPart(part, [&] { return std::make_unique<PartSource>(part); });
  std::vector<char> buffer(64 << 10);
  for (std::uint64_t left = part.size; left > 0;) {
    const std::span<char> room(buffer.data(), std::min<std::uint64_t>(buffer.size(), left));
    const std::size_t count = BlamingPart(part, [&] { return source->ReadStored(room); });
    if (count == 0) throw LogError(part.name + ": it shrank while it was being read");
    take({buffer.data(), count});
    left -= count;
  }
}

}  // namespace afterglow
