#include "proa/frontend/eager/views.h"

#include <optional>
#include <utility>

#include "proa/frontend/eager/launch.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/selection_ops.h"
#include "proa/phi/ops/slice_range.h"

namespace proa::eager {
namespace {

// The shape rule has checked that it is in range.
int64_t FromFront(int64_t axis, const Array& x) {
  return axis < 0 ? axis + std::ssize(x.shape) : axis;
}

phi::Shape Ints(const Call& call, int input) {
  phi::Shape joined;
  for (int i = 0; i < call.arity.count(input); ++i) {
    const phi::TensorView part = call.inputs[call.arity.start(input) + i].array->view();
    for (int64_t j = 0; j < part.numel(); ++j) joined.push_back(part.ScalarAt(j).as<int64_t>());
  }
  return joined;
}

Array Reshape(const Array& x, absl::Span<const int64_t> shape) {
  if (std::optional<Array> view = x.Reshaped(shape)) return *std::move(view);
  Array copy = DenseCopy(x);
  copy.shape.assign(shape.begin(), shape.end());
  return copy;
}

Array Transpose(Array x, absl::Span<const int64_t> perm, const phi::Shape& shape) {
  const phi::Shape old = x.AllStrides();
  phi::Shape strides;
  for (size_t i = 0; i < shape.size(); ++i) strides.push_back(old[FromFront(perm[i], x)]);
  x.SetGeometry(shape, std::move(strides));
  return x;
}

// Both kinds of slice have their starts and ends as inputs 1 and 2.
Array Slice(Array x, const Call& call, absl::Span<const int64_t> axes, const phi::Shape& steps,
            const phi::Shape& result) {
  if (phi::Product(result) == 0) return Array::Allocate(x.dtype, result);
  const phi::Shape starts = Ints(call, phi::SliceAttrs::kStarts);
  const phi::Shape ends = Ints(call, phi::SliceAttrs::kEnds);
  phi::Shape shape = x.shape;
  phi::Shape strides = x.AllStrides();
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = FromFront(axes[i], x);
    phi::SliceRange range = phi::ClampRange(starts[i], ends[i], steps[i], shape[axis]);
    // The result is not empty, so this is the -1:0 that stands for the index -1.
    if (range.count == 0) range = {.start = shape[axis] - 1, .count = 1};
    x.offset += range.start * strides[axis] * static_cast<int64_t>(SizeOf(x.dtype));
    shape[axis] = range.count;
    strides[axis] *= range.step;
  }
  x.SetGeometry(std::move(shape), std::move(strides));
  return Reshape(x, result);
}

Array ViewOf(const Array& x, const Call& call, const phi::Shape& shape) {
  const phi::Op& op = call.op;
  if (op.is<phi::AssignAttrs>()) return DenseCopy(x);
  if (op.is<phi::TransposeAttrs>()) return Transpose(x, op.as<phi::TransposeAttrs>().perm, shape);
  if (op.is<phi::SliceAttrs>()) {
    const auto& axes = op.as<phi::SliceAttrs>().axes;
    return Slice(x, call, axes, phi::Shape(axes.size(), 1), shape);
  }
  if (op.is<phi::StridedSliceAttrs>()) {
    return Slice(x, call, op.as<phi::StridedSliceAttrs>().axes,
                 Ints(call, phi::StridedSliceAttrs::kStrides), shape);
  }
  return Reshape(x, shape);
}

}  // namespace

bool IsViewOp(const phi::OpDef& def) {
  return (def.has(phi::Trait::kView) && def.outputs.size() == 1) ||
         &def == &phi::TransposeAttrs::Def() || &def == &phi::SliceAttrs::Def() ||
         &def == &phi::StridedSliceAttrs::Def();
}

Array MakeView(const Step& step, const Call& call) {
  Array view = ViewOf(*call.inputs[0].array, call, step.outputs[0].spec.shape);
  view.layout = step.outputs[0].spec.layout;
  return view;
}

}  // namespace proa::eager
