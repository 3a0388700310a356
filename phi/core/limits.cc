#include "proa/phi/core/limits.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace proa::phi {
namespace {

// Room for the longest list of integers that decides a shape.
constexpr size_t kAlwaysGranted = 32 << 10;

thread_local const Limits* current = nullptr;

absl::Status OverBudget(const MemoryBudget& budget, size_t wanted) {
  return absl::ResourceExhaustedError(absl::StrCat("out of memory: the model needs ", wanted,
                                                   " bytes at once, but its budget is ",
                                                   budget.bytes));
}

}  // namespace

Limits::Limits(std::shared_ptr<MemoryBudget> budget, std::chrono::duration<double> time,
               const std::atomic<uint64_t>* cancels)
    : previous_(std::exchange(current, this)),
      budget_(std::move(budget)),
      time_(time),
      start_(time.count() > 0 ? Clock::now() : Clock::time_point()),
      cancels_(cancels),
      cancels_at_start_(cancels == nullptr ? 0 : cancels->load()) {}

Limits::~Limits() { current = previous_; }

absl::Status Limits::Check() {
  const Limits* self = current;
  if (self == nullptr) return absl::OkStatus();
  if (self->cancels_ != nullptr && *self->cancels_ != self->cancels_at_start_) {
    return absl::CancelledError("the run was cancelled");
  }
  if (self->time_.count() > 0 && Clock::now() - self->start_ > self->time_) {
    return absl::DeadlineExceededError(
        absl::StrCat("the time limit of ", self->time_.count(), " s has passed"));
  }
  const size_t taken = self->budget_ == nullptr ? 0 : self->budget_->taken.load();
  if (taken > 0 && taken > self->budget_->bytes) return OverBudget(*self->budget_, taken);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const void>> Limits::Take(size_t bytes) {
  if (current == nullptr || current->budget_ == nullptr) return nullptr;
  const std::shared_ptr<MemoryBudget>& budget = current->budget_;
  size_t taken = budget->taken;
  do {
    if (bytes > kAlwaysGranted && taken + bytes > budget->bytes) {
      return OverBudget(*budget, taken + bytes);
    }
  } while (!budget->taken.compare_exchange_weak(taken, taken + bytes));
  return std::shared_ptr<const void>(budget.get(),
                                     [budget, bytes](const void*) { budget->taken -= bytes; });
}

}  // namespace proa::phi
