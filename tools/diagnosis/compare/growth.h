#pragma once

// By what factor a change of input or of cores should have stretched a piece of work.

#include "tools/diagnosis/compare/work.h"

namespace afterglow {

struct Growth {
  double factor = 1;  // Exactly 1 if the change is too small to count.
  std::string evidence;
};

Growth InputGrowth(const Work& baseline, const Work& current);
// Of the one source that changed most, however small it is beside the others.
Growth SourceGrowth(const Work& baseline, const Work& current);
// Cores beyond a stage's number of tasks make no difference to it.
Growth GrowthFromCores(const Work& baseline, const Work& current);

}  // namespace afterglow
