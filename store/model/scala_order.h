#pragma once

#include <cstdint>
#include <vector>

namespace afterglow {

// The order in which Scala 2.13 iterates over an immutable set or map that was given these
// distinct ids one by one. It shows in Spark's answers: in lists of jobs, and in how ties fall.
std::vector<std::int32_t> InScalaOrder(std::vector<std::int32_t> ids);

}  // namespace afterglow
