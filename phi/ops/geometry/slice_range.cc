#include "proa/phi/ops/geometry/slice_range.h"

#include <algorithm>
#include <cstdlib>

#include "proa/phi/core/status.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {
namespace {

// Where a bound of a forward slice falls, from 0 to `size`.
Dim Place(Dim bound, Dim size) {
  if (bound == size || AtLeast(bound, kMaxTensorBytes)) return size;
  if (AtLeast(bound, 0)) return bound == 0 ? bound : Min(bound, size);
  if (!bound.is_number()) return Dim::Unknown();
  return bound.number() <= -kMaxTensorBytes ? 0 : Max(size + bound, 0);
}

}  // namespace

Dim SliceCount(Dim start, Dim end, Dim step, Dim size) {
  if (start.is_number() && end.is_number() && step.is_number() && size.is_number()) {
    return ClampRange(start.number(), end.number(), step.number(), size.number()).count;
  }
  if (start == end || size == 0) return 0;
  if (!step.is_number() || step.number() < 0) return Dim::Unknown();
  const Dim first = Place(start, size);
  const Dim last = Place(end, size);
  const Dim distance = first == 0 || last == size ? last - first : Max(last - first, 0);
  return FloorDivide(distance + (step - 1), step);
}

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
