#include "proa/phi/ops/amp_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"

namespace proa::phi {

OperandLists DecomposeCheckFiniteAndUnscale(const CheckFiniteAndUnscaleAttrs& attrs,
                                            composite::Inputs inputs) {
  using Attrs = CheckFiniteAndUnscaleAttrs;
  composite::Require(!inputs[Attrs::kX].empty(), "x must have at least one tensor");
  const Operand scale = math::Reshape(composite::Floats(inputs[Attrs::kScale]), {});
  OperandList unscaled;
  Operand finite;
  for (const Operand& x : inputs[Attrs::kX]) {
    composite::Require(IsFloat(x.dtype()), "x must hold floats, but has ", x.dtype());
    unscaled.push_back(x / math::Cast(scale, {.dtype = x.dtype()}));
    const Operand all = math::All(math::Isfinite(x));
    finite = finite ? math::LogicalAnd(finite, all) : all;
  }
  return {unscaled, {math::Reshape(math::LogicalNot(finite), {1})}};
}

}  // namespace proa::phi
