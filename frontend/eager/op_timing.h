// Times the kernels that eager mode launches, on all threads, for the profiler.

#ifndef PROA_FRONTEND_EAGER_OP_TIMING_H_
#define PROA_FRONTEND_EAGER_OP_TIMING_H_

#include <cstdint>
#include <string_view>
#include <vector>

namespace proa::eager {

struct TimedOp {
  std::string_view dialect;
  std::string_view name;
  int64_t thread = 0;  // The operating system's id.
  // In nanoseconds of the monotonic clock. On a GPU it is the time to queue the kernel.
  int64_t start = 0;
  int64_t end = 0;
};

// Forgets what was timed before.
void StartOpTiming();
std::vector<TimedOp> StopOpTiming();

// Adds its lifetime to the record, while timing is on. The names must have static storage.
class OpTimer {
 public:
  OpTimer(std::string_view dialect, std::string_view name);
  OpTimer(const OpTimer&) = delete;
  OpTimer& operator=(const OpTimer&) = delete;
  ~OpTimer();

 private:
  TimedOp op_;
};

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_OP_TIMING_H_
