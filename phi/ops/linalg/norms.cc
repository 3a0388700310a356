// The decompositions of the vector norms.

#include <cmath>
#include <cstdint>
#include <vector>

#include "proa/phi/ops/linalg_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"

namespace proa::phi {
namespace {

using composite::Inputs;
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

// A real tensor with the magnitudes of x. Only complex numbers need any work.
Operand Real(const Operand& x) {
  if (IsComplex(x.dtype())) return math::Abs(x);
  composite::Require(IsFloat(x.dtype()), "takes floats, but is given ", x.dtype());
  return x;
}

Operand EuclideanNorm(const Operand& x, const math::Ints& axes, bool keepdim) {
  return Power(math::Sum(math::Square(Real(x)), axes, {.keepdim = keepdim}), 0.5);
}

Operand Norm(const Operand& x, double order, const std::vector<int64_t>& axes, bool keepdim) {
  if (order == 2) return EuclideanNorm(x, axes, keepdim);
  const Operand size = math::Abs(Real(x));
  const auto sum = [&](const Operand& terms) {
    return math::Sum(terms, axes, {.keepdim = keepdim});
  };
  // Unlike a cast of the comparison, this has a gradient, of zeros.
  if (order == 0) return sum(Where(math::LogicalNot(size), size, Like(size, 1)));
  if (order == 1) return sum(size);
  if (std::isinf(order)) {
    return order > 0 ? math::Max(composite::PadIfEmpty(size, axes, 0), axes, {.keepdim = keepdim})
                     : math::Min(size, axes, {.keepdim = keepdim});
  }
  if (order > 0) return Power(sum(Power(size, order)), 1 / order);
  return math::Pow(sum(math::Pow(size, {.y = order})), {.y = 1 / order});
}

}  // namespace

OperandLists DecomposePNorm(const PNormAttrs& attrs, Inputs inputs) {
  std::vector<int64_t> axes;
  if (!attrs.asvector) axes.push_back(attrs.axis);
  return {{Norm(inputs[0][0], attrs.porder, axes, attrs.keepdim)}};
}

OperandLists DecomposeFrobeniusNorm(const FrobeniusNormAttrs& attrs, Inputs inputs) {
  const math::Ints axes =
      attrs.reduce_all ? math::Ints() : math::Ints(inputs[FrobeniusNormAttrs::kAxis]);
  return {{EuclideanNorm(inputs[0][0], axes, attrs.keep_dim)}};
}

OperandLists DecomposeDist(const DistAttrs& attrs, Inputs inputs) {
  return {{Norm(inputs[DistAttrs::kX][0] - inputs[DistAttrs::kY][0], attrs.p, {}, false)}};
}

}  // namespace proa::phi
