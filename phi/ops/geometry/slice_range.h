// What the bounds of a slice select on one axis. Shape rules and kernels share it.

#ifndef PROA_PHI_OPS_GEOMETRY_SLICE_RANGE_H_
#define PROA_PHI_OPS_GEOMETRY_SLICE_RANGE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "proa/phi/core/dim.h"

namespace proa::phi {

// The `count` positions start, start + step... Each is on the axis.
struct SliceRange {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 0;
};

// Python's `start:end:step` on an axis of `size`. The step is not 0.
SliceRange ClampRange(int64_t start, int64_t end, int64_t step, int64_t size);
// Its count, where any of them may be a symbol or unknown.
Dim SliceCount(Dim start, Dim end, Dim step, Dim size);

// As ClampRange, for an axis that is dropped, and so must have exactly one position selected.
// Paddle writes the index i as i:i+1 even for -1, so -1:0 is the last position.
absl::StatusOr<SliceRange> IndexRange(int64_t start, int64_t end, int64_t step, int64_t size,
                                      int axis);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_GEOMETRY_SLICE_RANGE_H_
