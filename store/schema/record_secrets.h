#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace afterglow {

// The record after HideSecrets() on each of its texts, or nullopt if it has none to hide. Throws
// StoreDamaged if it cannot be decoded. Any thread may call.
std::optional<std::string> RecordWithoutSecrets(std::string_view key, std::string_view value);

}  // namespace afterglow
