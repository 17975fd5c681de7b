#pragma once

// Defined only in a program that is linked with mimalloc.
extern "C" [[gnu::weak]] void mi_collect(bool force);  // NOLINT(readability-identifier-naming)

namespace afterglow {

// Gives back what this thread has freed. The allocator would keep it for this thread alone, so
// that the peaks of threads that take turns would add up.
inline void ReleaseFreeMemory() {
  if (&mi_collect != nullptr) mi_collect(true);
}

}  // namespace afterglow
