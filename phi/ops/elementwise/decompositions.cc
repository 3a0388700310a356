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

OperandLists DecomposeIncrement(const IncrementAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[IncrementAttrs::kX][0];
  return {{x + math::Like(x, attrs.value)}};
}

OperandLists DecomposeGammaln(const GammalnAttrs& attrs, Inputs inputs) {
  return {{math::Lgamma(Floats(inputs[GammalnAttrs::kX]))}};
}

}  // namespace proa::phi
