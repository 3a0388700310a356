#include <cmath>

#include "proa/phi/ops/linalg_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::Inputs;
using composite::RequireRank;
using composite::RequireShape;
using math::Like;
using math::Where;

// x to a positive power, whose slope at 0 counts as 0. x is not negative.
Operand Power(const Operand& x, double exponent) {
  if (exponent > 1) return math::Pow(x, {.y = exponent});
  const Operand zero = math::LogicalNot(x);
  const Operand safe = Where(zero, Like(x, 1), x);
  return Where(zero, Like(x, 0),
               exponent == 0.5 ? math::Sqrt(safe) : math::Pow(safe, {.y = exponent}));
}

Operand Norm(const Operand& x, double order, const math::Ints& axes, bool keepdim) {
  const auto sum = [&](const Operand& terms) {
    return math::Sum(terms, axes, {.dtype = x.dtype(), .keepdim = keepdim});
  };
  if (order == 2) return Power(sum(x * x), 0.5);
  const Operand size = math::Abs(x);
  if (order == 0) return sum(math::Sign(size));
  if (order == 1) return sum(size);
  if (std::isinf(order)) {
    return order > 0 ? math::Max(size, axes, {.keepdim = keepdim})
                     : math::Min(size, axes, {.keepdim = keepdim});
  }
  if (order > 0) return Power(sum(Power(size, order)), 1 / order);
  return math::Pow(sum(math::Pow(size, {.y = order})), {.y = 1 / order});
}

// As in BLAS, a factor of 0 leaves x unread, even if it is NaN or infinite.
Operand Term(const Operand& x, double factor) {
  if (factor != 0) return x * factor;
  return Where(x.emitter().Constant(math::Filled(false, DType::kBool)), x, Like(x, 0));
}

}  // namespace

OperandLists DecomposeBmm(const BmmAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[BmmAttrs::kX][0];
  const Operand& y = inputs[BmmAttrs::kY][0];
  RequireRank(x, "x", 3, 3);
  RequireShape(y, "y", {x.meta().dim(0), x.meta().dim(2), Dim::Unknown()});
  return {{math::Matmul(x, y)}};
}

OperandLists DecomposeDot(const DotAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[DotAttrs::kX][0];
  const Operand& y = inputs[DotAttrs::kY][0];
  RequireRank(x, "x", 1, 2);
  RequireShape(y, "y", x.meta().dims);
  return {{math::Sum(x * y, {-1}, {.dtype = x.dtype()})}};
}

OperandLists DecomposeAddmm(const AddmmAttrs& attrs, Inputs inputs) {
  const Operand& input = Floats(inputs[AddmmAttrs::kInput]);
  const Operand& x = inputs[AddmmAttrs::kX][0];
  const Operand& y = inputs[AddmmAttrs::kY][0];
  RequireRank(x, "x", 2, 2);
  RequireRank(y, "y", 2, 2);
  const Operand sum = Term(math::Matmul(x, y), attrs.alpha) + Term(input, attrs.beta);
  RequireShape(sum, "input", {x.meta().dim(0), y.meta().dim(1)});
  return {{sum}};
}

OperandLists DecomposePNorm(const PNormAttrs& attrs, Inputs inputs) {
  const math::Ints axes = attrs.asvector ? math::Ints() : math::Ints{attrs.axis};
  return {{Norm(Floats(inputs[0]), attrs.porder, axes, attrs.keepdim)}};
}

OperandLists DecomposeFrobeniusNorm(const FrobeniusNormAttrs& attrs, Inputs inputs) {
  const math::Ints axes =
      attrs.reduce_all ? math::Ints() : math::Ints(inputs[FrobeniusNormAttrs::kAxis]);
  return {{Norm(Floats(inputs[0]), 2, axes, attrs.keep_dim)}};
}

OperandLists DecomposeDist(const DistAttrs& attrs, Inputs inputs) {
  return {{Norm(Floats(inputs[0]) - inputs[1][0], attrs.p, {}, false)}};
}

}  // namespace proa::phi
