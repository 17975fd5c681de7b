#pragma once

// The texts that are made from the commands' own descriptions.

#include <span>

#include "tools/cli/command.h"

namespace afterglow {

// What the help and the manual page both say of the program as a whole.
inline constexpr std::string_view kProgramSynopsis = "afterglow COMMAND [OPTION]... [OPERAND]...";
inline constexpr std::string_view kProgramPurpose =
    "Keeps the history of Apache Spark applications, and answers questions about it.";
inline constexpr std::string_view kExitStatuses =
    "0 done, 1 failed, 2 bad usage or request, 3 not found.";

// `kind` is man, markdown, bash or zsh. Throws UsageError for any other.
std::string Generated(std::string_view kind, std::span<const Command> commands);

}  // namespace afterglow
