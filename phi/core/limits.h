// What a caller allows a load or a run: memory, time, and the chance to cancel it.

#ifndef PROA_PHI_CORE_LIMITS_H_
#define PROA_PHI_CORE_LIMITS_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

namespace proa::phi {

// A bound on the bytes of the tensors that were allocated under it and still live. Thread-safe.
struct MemoryBudget {
  explicit MemoryBudget(size_t bytes) : bytes(bytes) {}

  const size_t bytes;
  std::atomic<size_t> taken = 0;
};

// Applies to this thread while it lives, in place of any that was in force.
class Limits {
 public:
  // A null budget and a time of 0 are no limit. The work is cancelled once `cancels` changes.
  Limits(std::shared_ptr<MemoryBudget> budget, std::chrono::duration<double> time,
         const std::atomic<uint64_t>* cancels = nullptr);
  Limits(const Limits&) = delete;
  Limits& operator=(const Limits&) = delete;
  ~Limits();

  // An error if the thread's work must stop. Long work calls it between its steps.
  static absl::Status Check();

  // The bytes count against the thread's budget for as long as the result is held; it is null if
  // there is none. Code takes small tensors for granted, so those are left for Check to refuse.
  static absl::StatusOr<std::shared_ptr<const void>> Take(size_t bytes);

 private:
  using Clock = std::chrono::steady_clock;

  const Limits* previous_;
  std::shared_ptr<MemoryBudget> budget_;
  std::chrono::duration<double> time_;
  Clock::time_point start_;
  const std::atomic<uint64_t>* cancels_;
  uint64_t cancels_at_start_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_LIMITS_H_
