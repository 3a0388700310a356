#include "proa/phi/runtime/surplus.h"

#include <algorithm>
#include <utility>

namespace proa::phi {
namespace {

// A block is surplus if it is larger than this, and more than kMaxExcess times what is needed.
constexpr size_t kAlwaysKept = size_t{8} << 20;
constexpr size_t kMaxExcess = 4;

// The longest wait. Allocating a block again once in this many runs costs next to nothing.
constexpr int kMaxPatience = 64;

}  // namespace

std::optional<size_t> Surplus::AfterRun(size_t kept, size_t needed) {
  const size_t bound = std::max(needed * kMaxExcess, kAlwaysKept);
  if (given_back_ > 0 && given_back_ <= bound) {
    patience_ = std::min(2 * patience_, kMaxPatience);
    given_back_ = 0;
  } else if (given_back_ > 0 && ++runs_since_ > kMaxPatience) {
    patience_ = 1;
    given_back_ = 0;
  }
  if (kept <= bound) {
    small_runs_ = 0;
    bound_ = 0;
    return std::nullopt;
  }
  bound_ = std::max(bound_, bound);
  if (++small_runs_ < patience_) return std::nullopt;
  given_back_ = kept;
  small_runs_ = runs_since_ = 0;
  return std::exchange(bound_, 0);
}

}  // namespace proa::phi
