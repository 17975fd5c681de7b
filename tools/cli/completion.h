#pragma once

// Scripts that make a shell complete commands, options and paths.

#include <span>
#include <string>

#include "tools/cli/command.h"

namespace afterglow {

// To be sourced.
std::string BashCompletion(std::span<const Command> commands);
// To be saved as _afterglow in a folder of $fpath.
std::string ZshCompletion(std::span<const Command> commands);

}  // namespace afterglow
