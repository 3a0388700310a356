#ifndef PROA_PHI_RUNTIME_ARENA_H_
#define PROA_PHI_RUNTIME_ARENA_H_

#include <cstddef>
#include <map>
#include <set>
#include <utility>

#include "absl/types/span.h"

namespace proa::phi {

// Gives out offsets in one block of memory, to buffers that come and go in the order of a run. A
// buffer takes the smallest gap that fits. Each call takes logarithmic time.
class ArenaPlanner {
 public:
  // The offset, aligned to kAlignment.
  size_t Take(size_t bytes);
  void Release(size_t offset, size_t bytes);

  // What the block must hold.
  size_t size() const { return size_; }

 private:
  using Gaps = std::map<size_t, size_t>;

  void AddGap(size_t offset, size_t bytes);
  void RemoveGap(Gaps::iterator gap);

  Gaps gaps_;                                     // Offset to bytes.
  std::set<std::pair<size_t, size_t>> by_bytes_;  // Bytes, then offset.
  size_t end_ = 0;                                // Of the last buffer in use.
  size_t size_ = 0;
};

// A buffer that is needed from one step to another, both included.
struct Lifetime {
  size_t bytes;
  int first;
  int last;
  size_t offset = 0;
};

// Gives each its offset, and returns what the block must hold.
size_t PlanArena(absl::Span<Lifetime> buffers);

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_ARENA_H_
