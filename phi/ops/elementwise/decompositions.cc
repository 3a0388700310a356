#include <cstddef>

#include "proa/phi/ops/elementwise_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::Inputs;
using math::Where;

}  // namespace

OperandLists DecomposeFmax(const FmaxAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[FmaxAttrs::kX][0];
  const Operand& y = inputs[FmaxAttrs::kY][0];
  return {{Where(math::LogicalOr(x >= y, math::Isnan(y)), x, y)}};
}

OperandLists DecomposeFmin(const FminAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[FminAttrs::kX][0];
  const Operand& y = inputs[FminAttrs::kY][0];
  return {{Where(math::LogicalOr(x <= y, math::Isnan(y)), x, y)}};
}

OperandLists DecomposeAtan2(const Atan2Attrs& attrs, Inputs inputs) {
  const auto real = [](const Operand& x) {
    return IsInteger(x.dtype()) ? math::Cast(x, {.dtype = DType::kFloat64}) : x;
  };
  return {{math::Angle(math::Complex(real(inputs[1][0]), real(inputs[0][0])))}};
}

OperandLists DecomposeLerp(const LerpAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[LerpAttrs::kX]);
  return {{x + (inputs[LerpAttrs::kWeight][0] * (inputs[LerpAttrs::kY][0] - x))}};
}

OperandLists DecomposeGcd(const GcdAttrs& attrs, Inputs inputs) {
  Operand x = math::Abs(inputs[GcdAttrs::kX][0]);
  Operand y = math::Abs(inputs[GcdAttrs::kY][0]);
  composite::Require(IsInteger(x.dtype()), "takes integers, but is given ", x.dtype());
  const Operand zero = math::Like(x, 0);
  const Operand one = math::Like(x, 1);
  // Euclid's algorithm is slowest for Fibonacci numbers, of which there are under 12 to a byte.
  for (size_t step = 0; step < 12 * SizeOf(x.dtype()) + 1; ++step) {
    const Operand rest = math::Remainder(x, math::Maximum(y, one));
    x = Where(math::Equal(y, zero), x, y);
    y = rest;
  }
  return {{x}};
}

OperandLists DecomposeIncrement(const IncrementAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[IncrementAttrs::kX][0];
  return {{x + math::Like(x, attrs.value)}};
}

OperandLists DecomposeGammaln(const GammalnAttrs& attrs, Inputs inputs) {
  return {{math::Lgamma(Floats(inputs[GammalnAttrs::kX]))}};
}

}  // namespace proa::phi
