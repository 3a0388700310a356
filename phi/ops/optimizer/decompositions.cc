#include "proa/phi/ops/math.h"
#include "proa/phi/ops/optimizer_rules.h"
#include "proa/phi/ops/support/composite_checks.h"

namespace proa::phi {

OperandLists DecomposeClipByNorm(const ClipByNormAttrs& attrs, composite::Inputs inputs) {
  composite::Require(attrs.max_norm > 0, "max_norm must be positive, but is ", attrs.max_norm);
  const Operand& x = composite::Floats(inputs[ClipByNormAttrs::kX]);
  const Operand squares = math::Sum(math::SquaredL2Norm(x), {0});
  // The root is of 1 where nothing is scaled, so that its gradient is finite for an x of zeros.
  const Operand one = math::Like(x, 1);
  const Operand within = squares <= (attrs.max_norm * attrs.max_norm);
  const Operand norm = math::Sqrt(math::Where(within, one, squares));
  return {{x * math::Where(within, one, attrs.max_norm / norm)}};
}

}  // namespace proa::phi
