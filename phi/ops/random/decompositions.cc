#include "proa/phi/ops/math.h"
#include "proa/phi/ops/random/dropout.h"
#include "proa/phi/ops/random_rules.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using Inputs = absl::Span<const OperandList>;
using dropout::Dropped;
using dropout::Kept;

}  // namespace

OperandLists DecomposeDropoutGrad(const DropoutGradAttrs& attrs, Inputs inputs) {
  using A = DropoutGradAttrs;
  const Operand& grad = inputs[A::kOutGrad][0];
  const Operand& p = inputs[A::kP][0];
  if (attrs.is_test) return {{Dropped(attrs, {}, grad, p)}};
  const Operand scaled = attrs.mode == "upscale_in_train" ? math::Scale(grad, 1 / Kept(p)) : grad;
  return {{math::Where(math::Cast(inputs[A::kMask][0], {.dtype = DType::kBool}), scaled,
                       math::Like(grad, 0))}};
}

OperandLists DecomposeShuffleBatchGrad(const ShuffleBatchGradAttrs& attrs, Inputs inputs) {
  const Operand& grad = inputs[ShuffleBatchGradAttrs::kOutGrad][0];
  const Operand inverse = math::ArgsortAll(inputs[ShuffleBatchGradAttrs::kShuffleIdx][0]).indices;
  if (grad.rank() <= 2) return {{math::Gather(grad, inverse, 0)}};
  const Operand rows = math::Flatten(grad, {.start_axis = 0, .stop_axis = grad.rank() - 2});
  return {{math::Reshape(math::Gather(rows, inverse, 0), math::SizesOf(grad))}};
}

}  // namespace proa::phi
