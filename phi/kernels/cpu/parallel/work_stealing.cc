#include "proa/phi/kernels/cpu/parallel/work_stealing.h"

#include <algorithm>
#include <atomic>

namespace proa::phi::cpu {
namespace {

// Looking at another task's share misses the cache, so each steals only from its next few.
constexpr int kMaxVictims = 8;

}  // namespace

WorkStealer::WorkStealer(int64_t count, int tasks, int64_t unit)
    : tasks_(tasks),
      unit_(unit),
      victims_(count / tasks < 2 * unit ? 1 : std::min(tasks, kMaxVictims)) {
  for (int task = 0; task < tasks; ++task)
    shares_[task] = {count * task / tasks, count * (task + 1) / tasks, 0};
}

std::optional<Interval> WorkStealer::Take(int task) {
  for (int& visited = shares_[task].visited; visited < victims_; ++visited) {
    if (const auto piece = TakeFrom(shares_[(task + visited) % tasks_])) return piece;
  }
  return std::nullopt;
}

// A third of what is left: few pieces, and small ones only where they even out the finish.
std::optional<Interval> WorkStealer::TakeFrom(Share& share) const {
  const std::atomic_ref next(share.next);
  int64_t begin = next.load(std::memory_order_relaxed);
  while (begin < share.end) {
    const int64_t left = share.end - begin;
    const int64_t size = victims_ == 1 || left < unit_ + unit_ / 2
                             ? left
                             : std::max<int64_t>(left / unit_ / 3, 1) * unit_;
    if (next.compare_exchange_weak(begin, begin + size, std::memory_order_relaxed))
      return Interval{begin, begin + size};
  }
  return std::nullopt;
}

}  // namespace proa::phi::cpu
