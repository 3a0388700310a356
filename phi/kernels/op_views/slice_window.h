// The elements that slice reads, and that set_value writes.

#ifndef PROA_PHI_KERNELS_OP_VIEWS_SLICE_WINDOW_H_
#define PROA_PHI_KERNELS_OP_VIEWS_SLICE_WINDOW_H_

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/ops/support/axes.h"

namespace proa::phi {

struct SliceBounds {
  absl::Span<const int64_t> axes;
  absl::Span<const int64_t> dropped_axes;
  Shape starts;
  Shape ends;
  Shape steps;
};

// A strided part of a tensor, which still has the axes that are to be dropped.
struct SliceWindow {
  int64_t offset = 0;  // In elements, as are the strides.
  Shape shape;
  Shape strides;
  AxisSet dropped;
};

absl::StatusOr<SliceWindow> SelectSlice(const TensorView& x, const SliceBounds& bounds);

// The window as indexing in Python shapes it: less the dropped axes, and with a new axis before
// each of `none_axes`.
absl::StatusOr<SliceWindow> AsIndexed(const SliceWindow& window,
                                      absl::Span<const int64_t> none_axes);

// The strides that read `values` across `target`. As in NumPy, they may have more leading 1s.
absl::StatusOr<Shape> SpreadOver(const TensorView& values, absl::Span<const int64_t> target);

}  // namespace proa::phi

#endif  // PROA_PHI_KERNELS_OP_VIEWS_SLICE_WINDOW_H_
