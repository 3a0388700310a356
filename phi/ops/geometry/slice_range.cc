#include "proa/phi/ops/geometry/slice_range.h"

#include <algorithm>
#include <cstdlib>

#include "proa/phi/core/status.h"

namespace proa::phi {

SliceRange ClampRange(int64_t start, int64_t end, int64_t step, int64_t size) {
  const int64_t before = step > 0 ? 0 : -1;
  const auto clamp = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + size : bound, before, size + before);
  };
  const int64_t distance = step > 0 ? clamp(end) - clamp(start) : clamp(start) - clamp(end);
  if (distance <= 0) return {};
  // Longer steps select the same, and would overflow when multiplied by a stride.
  step = std::clamp(step, -size, size);
  return {.start = clamp(start), .step = step, .count = 1 + ((distance - 1) / std::abs(step))};
}

absl::StatusOr<SliceRange> IndexRange(int64_t start, int64_t end, int64_t step, int64_t size,
                                      int axis) {
  const bool is_last = start == -1 && end == 0 && step > 0;
  const SliceRange range = ClampRange(start, is_last ? size : end, step, size);
  if (range.count == 1) return range;
  if (start < -size || start >= size) {
    return Invalid("index ", start, " is out of range for axis ", axis, " of size ", size);
  }
  return Invalid("axis ", axis, " is dropped, so ", start, ":", end,
                 " must select one element, but selects ", range.count);
}

}  // namespace proa::phi
