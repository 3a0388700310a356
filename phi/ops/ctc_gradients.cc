#include "proa/phi/core/status.h"
#include "proa/phi/ops/ctc_rules.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {

void WarpctcGradient(const WarpctcAttrs& attrs, GradientContext& context) {
  using Attrs = WarpctcAttrs;
  if (context.has_grad(Attrs::kWarpctcgrad)) {
    throw Error(Unsupported("warpctc has no gradient of the second order"));
  }
  Operand grad = context.grad(Attrs::kLoss);
  if (attrs.norm_by_times) {
    const Operand steps = math::Cast(context.input(Attrs::kLogitsLength), {.dtype = grad.dtype()});
    grad = grad / math::Unsqueeze(math::Maximum(steps, math::Like(steps, 1)), {1});
  }
  context.Set(Attrs::kLogits, context.output(Attrs::kWarpctcgrad) * grad);
}

}  // namespace proa::phi
