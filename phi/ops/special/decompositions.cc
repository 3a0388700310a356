#include <cmath>
#include <numbers>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/special_rules.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {

using composite::Floats;
using composite::Inputs;

OperandLists DecomposeGammainc(const GammaincAttrs& attrs, Inputs inputs) {
  return {{1 - math::Gammaincc(inputs[GammaincAttrs::kX][0], inputs[GammaincAttrs::kY][0])}};
}

OperandLists DecomposeMultigammaln(const MultigammalnAttrs& attrs, Inputs inputs) {
  composite::Require(attrs.p >= 1, "p must be at least 1, but is ", attrs.p);
  const Operand& x = Floats(inputs[MultigammalnAttrs::kX]);
  const Operand steps = math::Cumsum(math::Fill(x.emitter(), {attrs.p}, 0.5, x.dtype()), 0) - 0.5;
  const double constant = 0.25 * attrs.p * (attrs.p - 1) * std::log(std::numbers::pi);
  return {{math::Sum(math::Lgamma(math::Unsqueeze(x, {-1}) - steps), {-1}) + constant}};
}

}  // namespace proa::phi
