#pragma once

#include "tools/api/response.h"
#include "tools/history/history_provider.h"

namespace afterglow {

// A path prefix such as "/spark", with no final slash; empty for none. Nullopt if `text` could name
// another host or would need escaping.
std::optional<std::string> ParseBasePath(std::string_view text);

// The page or asset at this path, or nullopt if it is neither. Every page is the same document,
// whose script draws what the address names. `base_path` is what a proxy puts before our paths.
// Throws StoreError.
std::optional<Response> PageAt(const std::vector<std::string>& segments,
                               const std::string& base_path, HistoryProvider& history);

}  // namespace afterglow
