// How much work is worth a thread.

#ifndef PROA_PHI_KERNELS_CPU_PARALLEL_GRAIN_H_
#define PROA_PHI_KERNELS_CPU_PARALLEL_GRAIN_H_

#include <algorithm>
#include <cstdint>

namespace proa::phi::cpu {

// In floats read or written, or simple vector operations on them. This many take about two
// microseconds, several times what it costs to hand a task to a spinning worker.
inline constexpr int64_t kWorkPerTask = 32768;

// The grain for Team::ParallelFor, when each item is that much work.
constexpr int64_t GrainFor(int64_t work_per_item) {
  return 1 + kWorkPerTask / std::max<int64_t>(work_per_item, 1);
}

constexpr int64_t CeilDiv(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_PARALLEL_GRAIN_H_
