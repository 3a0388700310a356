#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_checks.h"
#include "proa/phi/ops/support/shape_values.h"

namespace proa::phi {
namespace {

// The number of integers in a range, as far as it can be told without risk of overflow.
Dim RangeSize(Dim start, Dim end, Dim step) {
  if (!step.is_number()) return Dim::Unknown();
  const Dim distance = end - start;
  if (!distance.is_number()) {
    const Dim stride = Max(step, 0 - step);
    return FloorDivide(Max(IsNegative(step) ? 0 - distance : distance, 0) + (stride - 1), stride);
  }
  if (distance == 0 || IsNegative(distance) != IsNegative(step)) return 0;
  const Dim steps = distance / step;
  return steps * step == distance ? steps : steps + 1;
}

Dim ElementOf(const Scalar& value, DType dtype) { return CastElement(value.as<int64_t>(), dtype); }

absl::Status AddFilled(TensorMeta out, Dim element, ShapeContext& context) {
  std::optional<Dims> contents;
  if (IsFollowed(out) && !element.is_unknown()) contents.emplace(out.numel().number(), element);
  context.AddOutput(std::move(out), std::move(contents));
  return absl::OkStatus();
}

template <typename T>
absl::Status AddListed(TensorMeta out, const std::vector<T>& values, ShapeContext& context) {
  std::optional<Dims> contents;
  if (IsFollowed(out)) {
    Dims& elements = contents.emplace();
    for (const T& value : values) elements.push_back(ElementOf(value, out.dtype));
  }
  context.AddOutput(std::move(out), std::move(contents));
  return absl::OkStatus();
}

absl::Status AddDimsOfInput(DType dtype, ShapeContext& context) {
  const TensorMeta& input = context.input(0);
  for (const Dim dim : input.dims) {
    if (dim.is_number() && CastElement(dim, dtype).is_unknown()) {
      return Invalid("dim ", dim, " of shape ", input.ShapeString(), " does not fit ", dtype);
    }
  }
  if (input.ranked) {
    context.AddOutput({dtype, {input.rank()}}, input.dims);
  } else {
    context.AddOutput({dtype, {Dim::Unknown()}});
  }
  return absl::OkStatus();
}

// How many elements of a matrix lie on or below the diagonal that is `offset` above the main one.
int64_t CountOnOrBelow(int64_t rows, int64_t columns, int64_t offset) {
  const auto triangle = [](int64_t side) {
    const auto n = static_cast<uint64_t>(std::max<int64_t>(side, 0));
    return static_cast<int64_t>(n * (n + 1) / 2);
  };
  // Each pair sums the lengths of the rows in an endless matrix. The second has what is cut off.
  return (triangle(rows + offset) - triangle(offset)) -
         (triangle(rows + offset - columns) - triangle(offset - columns));
}

absl::Status AddTriangleIndices(int64_t rows, int64_t columns, int64_t offset, bool lower,
                                DType dtype, ShapeContext& context) {
  if (rows < 0 || columns < 0) {
    return Invalid("sizes must not be negative, but are ", rows, " and ", columns);
  }
  // The upper triangle is the lower one of the transpose.
  const int64_t count =
      lower ? CountOnOrBelow(rows, columns, offset) : CountOnOrBelow(columns, rows, -offset);
  context.AddOutput({dtype, {2, count}});
  return absl::OkStatus();
}

}  // namespace

absl::Status FullShape(const FullAttrs& attrs, ShapeContext& context) {
  return AddFilled({attrs.dtype, ToDims(attrs.shape)}, ElementOf(attrs.value, attrs.dtype),
                   context);
}

absl::Status FullIntArrayShape(const FullIntArrayAttrs& attrs, ShapeContext& context) {
  return AddListed({attrs.dtype, {std::ssize(attrs.value)}}, attrs.value, context);
}

absl::Status FullWithTensorShape(const FullWithTensorAttrs& attrs, ShapeContext& context) {
  const std::optional<Dims> shape = context.ints(FullWithTensorAttrs::kShape);
  const Dim element = CastElement(context.scalar(FullWithTensorAttrs::kValue), attrs.dtype);
  return AddFilled(shape ? TensorMeta(attrs.dtype, *shape) : TensorMeta::Unranked(attrs.dtype),
                   element, context);
}

absl::Status FullLikeShape(const FullLikeAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(FullLikeAttrs::kX);
  if (attrs.dtype != DType::kUndefined) out.dtype = attrs.dtype;
  return AddOutput(std::move(out), context);
}

absl::Status AssignValueShape(const AssignValueAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckedBytes(attrs.dtype, attrs.shape).status());
  if (Product(attrs.shape) != std::ssize(attrs.values)) {
    return Invalid("shape ", ToString(attrs.shape), " needs ", Product(attrs.shape),
                   " values, but there are ", attrs.values.size());
  }
  return AddListed({attrs.dtype, ToDims(attrs.shape)}, attrs.values, context);
}

absl::Status ArangeShape(const ArangeAttrs& attrs, ShapeContext& context) {
  const Dim step = context.scalar(ArangeAttrs::kStep);
  if (step == 0) return Invalid("step must not be 0");
  const Dim size =
      RangeSize(context.scalar(ArangeAttrs::kStart), context.scalar(ArangeAttrs::kEnd), step);
  return AddOutput(TensorMeta{attrs.dtype, {size}}, context);
}

absl::Status EyeShape(const EyeAttrs& attrs, ShapeContext& context) {
  const Dim rows = context.scalar(EyeAttrs::kNumRows);
  const Dim columns = context.scalar(EyeAttrs::kNumColumns);
  return AddOutput(TensorMeta{attrs.dtype, {rows, columns == -1 ? rows : columns}}, context);
}

absl::Status TrilIndicesShape(const TrilIndicesAttrs& attrs, ShapeContext& context) {
  return AddTriangleIndices(attrs.rows, attrs.cols, attrs.offset, /*lower=*/true, attrs.dtype,
                            context);
}

absl::Status TriuIndicesShape(const TriuIndicesAttrs& attrs, ShapeContext& context) {
  return AddTriangleIndices(attrs.row, attrs.col, attrs.offset, /*lower=*/false, attrs.dtype,
                            context);
}

absl::Status OneHotShape(const OneHotAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(OneHotAttrs::kX);
  if (!IsInteger(x.dtype)) return Invalid("input 'x' must hold integers, but is ", x.dtype);
  const Dim classes = context.scalar(OneHotAttrs::kNumClasses);
  if (classes.is_number() && classes.number() < 1) {
    return Invalid("num_classes must be positive, but is ", classes);
  }
  Dims dims = x.dims;
  dims.push_back(classes);
  context.AddOutput(x.ranked ? TensorMeta(DType::kFloat32, std::move(dims))
                             : TensorMeta::Unranked(DType::kFloat32));
  return absl::OkStatus();
}

absl::Status ShapeShape(const ShapeAttrs& attrs, ShapeContext& context) {
  return AddDimsOfInput(DType::kInt32, context);
}

absl::Status Shape64Shape(const Shape64Attrs& attrs, ShapeContext& context) {
  return AddDimsOfInput(DType::kInt64, context);
}

absl::Status CheckShapeShape(const CheckShapeAttrs& attrs, ShapeContext& context) {
  if (std::optional<Dims> wanted = context.ints(CheckShapeAttrs::kShape)) {
    const TensorMeta& x = context.input(CheckShapeAttrs::kX);
    for (int axis = 0; axis < std::ssize(*wanted); ++axis) {
      Dim& dim = (*wanted)[axis];
      if (!dim.is_number() || dim.number() >= 0) continue;
      const int64_t least = -1 - std::exchange(dim, Dim::Unknown()).number();
      if (axis < x.rank() && x.dims[axis].is_number() && x.dims[axis].number() < least) {
        return Invalid("dim ", axis, " of input '", attrs.input, "' must be at least ", least,
                       ", but its shape is ", x.ShapeString());
      }
    }
    PROA_RETURN_IF_ERROR(UnifyShapes({x.dtype, *wanted}, x, attrs.input).status());
  }
  context.AddOutput({DType::kUint8, {0}});
  return absl::OkStatus();
}

absl::Status NumelShape(const NumelAttrs& attrs, ShapeContext& context) {
  context.AddOutput({DType::kInt64, ToDims({})}, Dims{context.input(NumelAttrs::kX).numel()});
  return absl::OkStatus();
}

}  // namespace proa::phi
