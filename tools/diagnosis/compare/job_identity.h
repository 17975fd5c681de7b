#pragma once

#include <string>
#include <string_view>

namespace afterglow {

// The words of a name that stay the same from run to run: in lower case, one space apart, and
// without dates, times, numbers, UUIDs and hashes. A short number within a word, as in "q7", stays.
std::string StableWords(std::string_view name);

// Equal for the names of two runs of one job. A name with no stable word stands for itself.
std::string JobIdentity(std::string_view application_name);

}  // namespace afterglow
