#include "proa/frontend/jit/cell.h"

#include <algorithm>

namespace proa::jit {

bool Memory::is_fresh() const {
  return std::ranges::all_of(counts_,
                             [](const Count& count) { return count.seen == *count.writes; });
}

bool Memory::is_written() const {
  return std::ranges::any_of(counts_, [](const Count& count) { return *count.writes > 0; });
}

void Memory::Write() {
  for (Count& count : counts_) count.seen = ++*count.writes;
}

void Memory::Join(const Memory& other) {
  for (const Count& count : other.counts_) {
    if (std::ranges::count(counts_, count.writes, &Count::writes) == 0)
      counts_.push_back({count.writes, *count.writes});
  }
}

}  // namespace proa::jit
