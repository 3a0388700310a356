#include "proa/phi/runtime/interrupts.h"

#include <atomic>
#include <ctime>

#include "proa/phi/core/limits.h"

namespace proa::phi {
namespace {

constexpr std::chrono::milliseconds kInterval{100};

std::atomic<InterruptCheck> installed = nullptr;

// It is read before every kernel, and this clock is several times cheaper than steady_clock.
std::chrono::nanoseconds CoarseNow() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

void SetInterruptCheck(InterruptCheck check) { installed = check; }

InterruptPoller::InterruptPoller() : check_(installed), due_(CoarseNow() + kInterval) {}

void InterruptPoller::Poll() {
  if (check_ == nullptr || CoarseNow() < due_) return;
  // What a signal handler computes is not the model's work, and is not held to its limits.
  const Limits none(nullptr, {});
  check_();
  due_ = CoarseNow() + kInterval;
}

}  // namespace proa::phi
