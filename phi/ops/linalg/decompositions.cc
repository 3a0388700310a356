// The products. einsum and the norms have files of their own.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <vector>

#include "proa/phi/ops/linalg_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Inputs;
using composite::Require;
using composite::RequireRank;
using composite::RequireShape;

// `value`, broadcast against x. No element of x is read, and x gets a gradient of zeros.
Operand InPlaceOf(const Operand& x, const Operand& value) {
  return math::Where(x.emitter().Constant(math::Filled(false, DType::kBool)), x, value);
}

// As in BLAS, a factor of 0 leaves x unread, even if it is NaN or infinite.
Operand Term(const Operand& x, double factor) {
  if (factor == 0) return InPlaceOf(x, math::Like(x, 0));
  Require(!IsInteger(x.dtype()) || factor == std::trunc(factor), "cannot scale ", x.dtype(), " by ",
          factor);
  return factor == 1 ? x : x * factor;
}

Operand AddToProduct(const Operand& input, double beta, const Operand& product, double alpha) {
  Require(MayBroadcastTo(input.meta(), product.meta()), "input ", input.meta().ShapeString(),
          " does not broadcast to the product, ", product.meta().ShapeString());
  Operand sum = Term(product, alpha) + Term(input, beta);
  RequireShape(sum, "input", product.meta().dims);  // Unknown dims may yet stretch the product.
  return sum;
}

// Axis i of x, counted as if it had `rank` axes, becomes axis 2 * i + `place`. The others are new.
Operand Interleaved(const Operand& x, int rank, int place) {
  std::vector<int64_t> added;
  for (int axis = 0; axis < 2 * rank; ++axis) {
    if (axis % 2 != place || axis / 2 < rank - x.rank()) added.push_back(axis);
  }
  return added.empty() ? x : math::Unsqueeze(x, added);
}

// The first axis of size 3, or nothing if only a run can tell which that is.
std::optional<int> FirstAxisOfThree(const TensorMeta& x) {
  const auto found = std::ranges::find_if(x.dims, [](Dim dim) { return !Differ(dim, 3); });
  Require(found != x.dims.end(), "needs an axis of size 3, but x has shape ", x.ShapeString());
  if (!found->is_number()) return std::nullopt;
  return static_cast<int>(found - x.dims.begin());
}

// An int64 for each axis, which is 1 for the first of size 3 in x. A run fails if there is none, or
// if y has another size there.
Operand MarkFirstAxisOfThree(const Operand& x, const Operand& y) {
  const auto is_three = [](const Operand& tensor) {
    const Operand sizes = math::Shape64(tensor);
    return math::Cast(math::Equal(sizes, math::Like(sizes, 3)), {.dtype = DType::kInt64});
  };
  const auto mark = [&](const Operand& threes) {
    const Operand axis = math::Sum(math::LogicalNot(math::Cumsum(threes, 0)), {});
    return math::Cast(math::OneHot(axis, x.rank()), {.dtype = DType::kInt64});
  };
  return mark(mark(is_three(x)) * is_three(y));
}

// By repeated squaring. n is positive.
Operand PositivePower(const Operand& x, int64_t n) {
  if (n == 1) return x;
  const Operand half = PositivePower(x, n / 2);
  const Operand square = math::Matmul(half, half);
  return n % 2 == 0 ? square : math::Matmul(square, x);
}

}  // namespace

OperandLists DecomposeBmm(const BmmAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[BmmAttrs::kX][0];
  const Operand& y = inputs[BmmAttrs::kY][0];
  RequireRank(x, "x", 3, 3);
  RequireShape(y, "y", {x.meta().dim(0), x.meta().dim(2), Dim::Unknown()});
  return {{math::Matmul(x, y)}};
}

OperandLists DecomposeMv(const MvAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[MvAttrs::kX][0];
  const Operand& vec = inputs[MvAttrs::kVec][0];
  RequireRank(x, "x", 2, 2);
  RequireRank(vec, "vec", 1, 1);
  return {{math::Matmul(x, vec)}};
}

OperandLists DecomposeDot(const DotAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[DotAttrs::kX][0];
  const Operand& y = inputs[DotAttrs::kY][0];
  RequireRank(x, "x", 1, 2);
  RequireShape(y, "y", x.meta().dims);
  return {{math::Sum(x * y, {-1}, {.dtype = x.dtype()})}};
}

OperandLists DecomposeAddmm(const AddmmAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[AddmmAttrs::kX][0];
  const Operand& y = inputs[AddmmAttrs::kY][0];
  RequireRank(x, "x", 2, 2);
  RequireRank(y, "y", 2, 2);
  const Operand product = math::Matmul(x, y);
  return {{AddToProduct(inputs[AddmmAttrs::kInput][0], attrs.beta, product, attrs.alpha)}};
}

OperandLists DecomposeBaddbmm(const BaddbmmAttrs& attrs, Inputs inputs) {
  using A = BaddbmmAttrs;
  const Operand product = math::Bmm(inputs[A::kX][0], inputs[A::kY][0]);
  return {{AddToProduct(inputs[A::kInput][0], attrs.beta, product, attrs.alpha)}};
}

OperandLists DecomposeMultiDot(const MultiDotAttrs& attrs, Inputs inputs) {
  Operand product;
  for (const Operand& x : inputs[0]) product = product ? math::Matmul(product, x) : x;
  return {{product}};
}

OperandLists DecomposeMatrixPower(const MatrixPowerAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 2, kMaxRank);
  Dims square = x.meta().dims;
  square.back() = square[x.rank() - 2];
  RequireShape(x, "x", square);
  if (attrs.n == 0) {
    const composite::Size size(x, -1);
    return {{InPlaceOf(x, math::Eye(x.emitter(), size, size, {.dtype = x.dtype()}))}};
  }
  return {{PositivePower(attrs.n > 0 ? x : math::Inverse(x), std::abs(int64_t{attrs.n}))}};
}

OperandLists DecomposeKron(const KronAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[KronAttrs::kX][0];
  const Operand& y = inputs[KronAttrs::kY][0];
  const int rank = std::max(x.rank(), y.rank());
  Operand out = Interleaved(x, rank, 0) * Interleaved(y, rank, 1);
  for (int axis = 0; axis < rank; ++axis) {
    out = math::Flatten(out, {.start_axis = axis, .stop_axis = axis + 1});
  }
  return {{out}};
}

// out[i] = x[i + 1] * y[i - 1] - x[i - 1] * y[i + 1], where indices wrap around.
OperandLists DecomposeCross(const CrossAttrs& attrs, Inputs inputs) {
  constexpr int kFirstOfThree = 9;
  Operand x = inputs[CrossAttrs::kX][0];
  Operand y = inputs[CrossAttrs::kY][0];
  RequireRank(x, "x", 1, kMaxRank);
  RequireRank(y, "y", x.rank(), x.rank());
  const std::optional<int> axis =
      attrs.axis == kFirstOfThree ? FirstAxisOfThree(x.meta()) : math::AxisOf(x, attrs.axis);
  RollAttrs along;
  math::Ints forward = {1};
  math::Ints backward = {-1};
  if (axis) {
    x = composite::WithSize(x, *axis, 3);
    y = composite::WithSize(y, *axis, 3);
    along.axis = {*axis};
  } else {
    const Operand shifts = MarkFirstAxisOfThree(x, y);
    forward = shifts;
    backward = -shifts;
    along.axis = math::AxisRange(0, x.rank());
  }
  return {{(math::Roll(x, backward, along) * math::Roll(y, forward, along)) -
           (math::Roll(x, forward, along) * math::Roll(y, backward, along))}};
}

OperandLists DecomposeTrace(const TraceAttrs& attrs, Inputs inputs) {
  const Operand diagonal = math::Diagonal(
      inputs[0][0], {.offset = attrs.offset, .axis1 = attrs.axis1, .axis2 = attrs.axis2});
  return {{math::Sum(diagonal, {-1}, {.dtype = diagonal.dtype()})}};
}

OperandLists DecomposeBilinear(const BilinearAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[BilinearAttrs::kX][0];
  const Operand& y = inputs[BilinearAttrs::kY][0];
  const Operand& weight = inputs[BilinearAttrs::kWeight][0];
  const Operand bias = math::First(inputs[BilinearAttrs::kBias]);
  RequireRank(x, "x", 2, 2);
  RequireRank(weight, "weight", 3, 3);
  RequireShape(y, "y", {x.meta().dims[0], weight.meta().dims[2]});
  RequireShape(bias, "bias", {1, weight.meta().dims[0]});
  const Operand out =
      math::Transpose(math::Sum(math::Matmul(x, weight) * y, {2}), {.perm = {1, 0}});
  return {{bias ? out + bias : out}};
}

}  // namespace proa::phi
