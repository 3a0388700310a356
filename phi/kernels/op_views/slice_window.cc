#include "proa/phi/kernels/op_views/slice_window.h"

#include <algorithm>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/geometry/slice_range.h"

namespace proa::phi {

absl::StatusOr<SliceWindow> SelectSlice(const TensorView& x, const SliceBounds& bounds) {
  PROA_ASSIGN_OR_RETURN(const AxisSet dropped, DistinctAxes(ToDims(bounds.dropped_axes), x.rank()));
  SliceWindow window{0, Shape(x.shape.begin(), x.shape.end()), reference::DenseStrides(x.shape),
                     dropped};
  for (size_t i = 0; i < bounds.axes.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(bounds.axes[i], x.rank()));
    const int64_t step = bounds.steps[i];
    if (step == 0) return Invalid("the step on axis ", axis, " is 0");
    PROA_ASSIGN_OR_RETURN(
        const SliceRange range,
        dropped[axis] ? IndexRange(bounds.starts[i], bounds.ends[i], step, x.dim(axis), axis)
                      : ClampRange(bounds.starts[i], bounds.ends[i], step, x.dim(axis)));
    window.offset += range.start * window.strides[axis];
    window.shape[axis] = range.count;
    window.strides[axis] *= range.step;
  }
  return window;
}

absl::StatusOr<SliceWindow> AsIndexed(const SliceWindow& window,
                                      absl::Span<const int64_t> none_axes) {
  SliceWindow indexed{.offset = window.offset};
  const int64_t rank = std::ssize(window.shape);
  for (int64_t axis = 0; axis <= rank; ++axis) {
    const auto added =
        std::ranges::count_if(none_axes, [&](int64_t at) { return std::min(at, rank) == axis; });
    indexed.shape.insert(indexed.shape.end(), added, 1);
    indexed.strides.insert(indexed.strides.end(), added, 0);
    if (axis == rank) break;
    if (!window.dropped[axis]) {
      indexed.shape.push_back(window.shape[axis]);
      indexed.strides.push_back(window.strides[axis]);
    } else if (window.shape[axis] != 1) {
      return Invalid("axis ", axis, " is dropped, but has size ", window.shape[axis]);
    }
  }
  return indexed;
}

absl::StatusOr<Shape> SpreadOver(const TensorView& values, absl::Span<const int64_t> target) {
  absl::Span<const int64_t> shape = values.shape;
  while (!shape.empty() && shape.front() == 1) shape.remove_prefix(1);
  const auto fits = [](int64_t dim, int64_t wanted) { return dim == 1 || dim == wanted; };
  if (shape.size() > target.size() || !std::ranges::equal(shape, target.last(shape.size()), fits)) {
    return Invalid("values of shape ", ToString(values.shape),
                   " do not broadcast to the slice, of shape ", ToString(target));
  }
  return reference::BroadcastStrides(shape, target.size());
}

}  // namespace proa::phi
