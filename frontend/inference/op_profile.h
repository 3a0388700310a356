#ifndef PROA_FRONTEND_INFERENCE_OP_PROFILE_H_
#define PROA_FRONTEND_INFERENCE_OP_PROFILE_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "proa/phi/runtime/kernel_call.h"

namespace proa::inference {

// The time that a Predictor's runs have spent in each kind of op. Thread-safe.
class OpProfile {
 public:
  void AddRun(absl::Span<const phi::KernelCall> calls);

  // A table with the columns of Paddle's, slowest op first. Empty before the first run.
  std::string Report() const;

 private:
  using Duration = std::chrono::duration<double, std::milli>;

  struct Times {
    int64_t calls = 0;
    Duration total{};
    Duration least = Duration::max();
    Duration most{};
  };

  mutable std::mutex mutex_;
  int64_t runs_ = 0;
  std::map<std::string_view, Times> by_op_;  // An op's name is static.
};

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_OP_PROFILE_H_
