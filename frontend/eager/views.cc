#include "proa/frontend/eager/views.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/eager/view_group.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/complex_ops.h"
#include "proa/phi/ops/geometry/slice_range.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"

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
  if (phi::Product(result) == 0) return Array::Allocate(x.dtype, result, x.layout, x.device());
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

Array AsReal(Array x, phi::DType dtype) {
  phi::Shape shape = x.shape;
  phi::Shape strides = x.AllStrides();
  for (int64_t& stride : strides) stride *= 2;
  shape.push_back(2);
  strides.push_back(1);
  x.dtype = dtype;
  x.SetGeometry(std::move(shape), std::move(strides));
  return x;
}

Array AsComplex(Array x, const TensorSpec& result) {
  phi::Shape strides = x.AllStrides();
  bool is_paired =
      strides.back() == 1 && x.offset % static_cast<int64_t>(SizeOf(result.dtype)) == 0;
  strides.pop_back();
  for (size_t i = 0; i < strides.size(); ++i) {
    is_paired &= x.shape[i] == 1 || strides[i] % 2 == 0;
    strides[i] /= 2;
  }
  if (!is_paired) return {DenseCopy(x).buffer, 0, result.shape, {}, result.dtype};
  x.dtype = result.dtype;
  x.SetGeometry(result.shape, std::move(strides));
  return x;
}

Array ViewOf(const Array& x, const Call& call, const TensorSpec& result, int64_t output) {
  const phi::Op& op = call.op;
  const phi::Shape& shape = result.shape;
  if (op.is<phi::UnbindAttrs>()) {
    return x.Selected(static_cast<int>(FromFront(op.as<phi::UnbindAttrs>().axis, x)), output);
  }
  if (op.is<phi::AsComplexAttrs>()) return AsComplex(x, result);
  if (op.is<phi::AsRealAttrs>()) return AsReal(x, result.dtype);
  if (op.is<phi::RealAttrs>() || op.is<phi::ImagAttrs>()) {
    return AsReal(x, result.dtype)
        .Selected(static_cast<int>(shape.size()), op.is<phi::ImagAttrs>() ? 1 : 0);
  }
  if (op.is<phi::AssignAttrs>()) return DenseCopy(x);
  if (op.is<phi::CopyToAttrs>()) return x.CopyTo(call.device);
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

phi::Operand RecordedView(const phi::Operand& x, absl::FunctionRef<Array(Array)> part_of) {
  const Variable& base = Concrete(x);
  Array part = part_of(base.array());
  part.layout = phi::Layout::kNchw;
  phi::Operand view = FromArray(std::move(part));
  if (ShouldRecord({x})) {
    // x may have an element twice, so its gradient is worked out as if it were dense.
    const Array dense{.shape = base.array().shape, .dtype = base.dtype()};
    Concrete(view).set_history(
        HistoryOfPart(part_of(dense), dense, base.array().device(), base.edge()));
  }
  Concrete(view).MarkViewOf(base);
  return view;
}

}  // namespace

bool IsViewOp(const phi::OpDef& def) {
  // These are views here alone: a Plan has no strides, and no value of two dtypes.
  static const std::array kStrided = {&phi::TransposeAttrs::Def(),    &phi::SliceAttrs::Def(),
                                      &phi::StridedSliceAttrs::Def(), &phi::UnbindAttrs::Def(),
                                      &phi::AsComplexAttrs::Def(),    &phi::AsRealAttrs::Def(),
                                      &phi::RealAttrs::Def(),         &phi::ImagAttrs::Def()};
  return (def.has(phi::Trait::kView) && def.outputs.size() == 1 && !IsCopyOp(def)) ||
         std::ranges::find(kStrided, &def) != kStrided.end();
}

bool IsCopyOp(const phi::OpDef& def) {
  return &def == &phi::AssignAttrs::Def() || &def == &phi::CopyToAttrs::Def();
}

void MakeViews(const BoundOp& bound, const Call& call, absl::Span<Array> outputs) {
  for (int64_t i = 0; i < std::ssize(outputs); ++i) {
    outputs[i] = ViewOf(*call.inputs[0].array, call, bound.outputs[i].spec, i);
    outputs[i].layout = bound.outputs[i].spec.layout;
  }
}

phi::Operand Diagonal(const phi::Operand& x, int64_t offset) {
  if (x.rank() < 2) throw Error(Invalid("diagonal: needs two axes, but has ", x.rank()));
  return RecordedView(x, [&](Array array) {
    phi::Shape shape = array.shape;
    phi::Shape strides = array.AllStrides();
    const size_t rows = shape.size() - 2;
    const int64_t down = -std::clamp<int64_t>(offset, -shape[rows], 0);
    const int64_t across = std::clamp<int64_t>(offset, 0, shape.back());
    const int64_t skipped = (down * strides[rows]) + (across * strides.back());
    shape[rows] = std::min(shape[rows] - down, shape.back() - across);
    strides[rows] += strides.back();
    shape.pop_back();
    strides.pop_back();
    array.SetGeometry(std::move(shape), std::move(strides));
    if (array.numel() > 0) array.offset += skipped * static_cast<int64_t>(SizeOf(array.dtype));
    return array;
  });
}

phi::Operand Windows(const phi::Operand& x, int64_t axis, int64_t size, int64_t step) {
  const phi::Shape& own = Concrete(x).array().shape;
  if (axis < 0 || axis >= std::ssize(own) || size < 1 || size > own[axis] || step < 1) {
    throw Error(Invalid("unfold: no windows of ", size, ", ", step, " apart, on axis ", axis,
                        " of ", phi::ToString(own)));
  }
  return RecordedView(x, [&](Array array) {
    phi::Shape shape = array.shape;
    phi::Shape strides = array.AllStrides();
    shape.push_back(size);
    strides.push_back(int64_t{strides[axis]});
    strides[axis] *= std::min(step, shape[axis]);
    shape[axis] = ((shape[axis] - size) / step) + 1;
    OrThrow(CheckedBytes(array.dtype, shape));
    array.SetGeometry(std::move(shape), std::move(strides));
    return array;
  });
}

phi::Operand Strided(const phi::Operand& x, absl::Span<const int64_t> shape,
                     absl::Span<const int64_t> strides, int64_t offset, phi::DType dtype) {
  const Variable& base = Concrete(x);
  const Array& whole = base.array();
  OrThrow(CheckedBytes(dtype, shape));
  const auto size = static_cast<int64_t>(SizeOf(dtype));
  const auto limit = static_cast<int64_t>(whole.buffer->bytes());
  const bool is_empty = phi::Product(shape) == 0;
  bool fits = shape.size() == strides.size() && offset >= 0 && offset % size == 0;
  // The elements that there are after the first, counted down so that nothing overflows.
  int64_t spare = fits ? ((limit - std::min(offset, limit)) / size) - 1 : 0;
  for (size_t i = 0; fits && !is_empty && i < shape.size(); ++i) {
    fits = strides[i] >= 0 &&
           strides[i] <= (shape[i] > 1 ? spare / (shape[i] - 1) : phi::kMaxTensorBytes);
    if (fits) spare -= strides[i] * (shape[i] - 1);
  }
  if (!fits || (!is_empty && spare < 0)) {
    throw Error(Invalid("as_strided: ", dtype, phi::ToString(shape), " with strides ",
                        phi::ToString(strides), " from byte ", offset,
                        " does not fit in memory of ", limit, " bytes"));
  }
  Array part{.buffer = whole.buffer, .offset = is_empty ? 0 : offset, .dtype = dtype};
  part.SetGeometry({shape.begin(), shape.end()}, {strides.begin(), strides.end()});
  phi::Operand view = FromArray(part);
  if (dtype != whole.dtype) return view;
  if (ShouldRecord({x})) {
    if (whole.RepeatingAxis()) {
      throw Error(Invalid("as_strided: a view of overlapping elements has no gradient"));
    }
    Concrete(view).set_history(HistoryOfPart(part, whole, whole.device(), base.edge()));
  }
  Concrete(view).MarkViewOf(base);
  return view;
}

}  // namespace proa::eager
