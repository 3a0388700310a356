// Work stealing: a thread that has finished its share of a loop takes part of a slower one's.

#ifndef PROA_PHI_KERNELS_CPU_PARALLEL_WORK_STEALING_H_
#define PROA_PHI_KERNELS_CPU_PARALLEL_WORK_STEALING_H_

#include <array>
#include <cstdint>
#include <optional>

#include "proa/phi/core/thread_pool.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

// Deals out [0, count) to the tasks of one Team::Run. Each starts on an even share of its own,
// which keeps a part of a tensor on one core from kernel to kernel, and then steals from the
// others. Even shares alone would finish unevenly: cores differ in speed, by design or under other
// load, and in how many pages they must fault in.
//
// Who gets what varies from run to run, so an item's result must not depend on its piece.
class WorkStealer {
 public:
  // A piece is a whole number of `unit`s, or the end of a share. Shares of under two units are
  // neither cut nor stolen.
  WorkStealer(int64_t count, int tasks, int64_t unit);

  // The next piece for `task`, which must ask until there is none.
  std::optional<Interval> Take(int task);

 private:
  struct alignas(64) Share {
    int64_t next;  // Atomic.
    int64_t end;
    int visited;  // How many shares, from this one on, its task has found empty.
  };

  std::optional<Interval> TakeFrom(Share& share) const;

  int tasks_;
  int64_t unit_;
  int victims_;  // How many shares a task may take from, its own included.
  std::array<Share, kMaxThreads> shares_;  // Only the tasks' are initialized.
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_PARALLEL_WORK_STEALING_H_
