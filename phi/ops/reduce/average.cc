#include "proa/phi/ops/reduce/average.h"

namespace proa::phi::average {

Operand Averaged(const Operand& out, Dim total, absl::FunctionRef<math::Ints()> shape) {
  const Dim count = total / out.meta().numel();
  if (count.is_number()) return out / static_cast<double>(count.number());
  const Operand ratio =
      ElementCount(out.emitter(), shape()) / ElementCount(out.emitter(), math::SizesOf(out));
  return out / math::Cast(ratio, {.dtype = out.dtype()});
}

}  // namespace proa::phi::average
