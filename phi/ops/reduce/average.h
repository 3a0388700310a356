// What mean's gradient and decomposition share.

#ifndef PROA_PHI_OPS_REDUCE_AVERAGE_H_
#define PROA_PHI_OPS_REDUCE_AVERAGE_H_

#include "absl/functional/function_ref.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi::average {

inline Operand ElementCount(Emitter& emitter, const math::Ints& shape) {
  return math::Prod(math::Cast(math::Joined(emitter, shape), {.dtype = DType::kFloat64}), {});
}

// `out` over the number of elements that each of its own stands for.
Operand Averaged(const Operand& out, Dim total, absl::FunctionRef<math::Ints()> shape);

}  // namespace proa::phi::average

#endif  // PROA_PHI_OPS_REDUCE_AVERAGE_H_
