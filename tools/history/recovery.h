#pragma once

#include <string>
#include <vector>

#include "tools/history/catalogue.h"

namespace afterglow {

// Opens the catalogue for the holder of the writer's lock, and makes it agree with the attempts'
// folders: it enters whole copies that it lacks, deletes replaced ones and sets damaged ones aside.
// What the user should hear of is added to `repairs`. Throws StoreError.
Catalogue RecoverCatalogue(const StoreFolder& folder, std::vector<std::string>& repairs);

}  // namespace afterglow
