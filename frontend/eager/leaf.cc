#include "proa/frontend/eager/leaf.h"

#include <utility>

#include "proa/frontend/eager/in_place.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::eager {

Gradients Leaf::Backward(const Request& request) {
  if (frozen_) return {};
  Accumulate(std::move(request.grads[0]));
  RunHooks(kAccumulated, grad_);
  return {};
}

// The caller gives `grad` up, so that its memory can be kept if no one else has it.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void Leaf::Accumulate(phi::Operand grad) {
  if (phi::Operand sum = grad_) return AddInto(sum, grad);
  const Array& array = Concrete(grad).array();
  set_grad(FromArray(IsSoleOwner(grad) ? array : DenseCopy(array)));
}

const phi::Operand& Leaf::grad() {
  if (zeros_) set_grad(Zeros(0));
  return grad_;
}

void Leaf::set_grad(phi::Operand grad) {
  grad_ = std::move(grad);
  zeros_ = false;
}

void Leaf::ZeroGrad() {
  if (!grad_) return;
  if (IsSoleOwner(grad_)) {
    grad_ = {};
    zeros_ = true;
    return;
  }
  const Array& array = Concrete(grad_).array();
  array.buffer->MarkWritten();
  FillWithZeros(array);
}

void Leaf::MoveTo(phi::Device device) {
  if (grad_) grad_ = FromArray(Concrete(grad_).array().On(device));
  set_device(0, device);
}

bool IsSoleOwner(const phi::Operand& x) {
  const Array& array = Concrete(x).array();
  return x.state().use_count() == 1 && array.buffer.use_count() == 1 && array.buffer->exclusive() &&
         array.dense() && array.bytes() == array.buffer->bytes();
}

void AddInto(phi::Operand& sum, const phi::Operand& addend) {
  phi::OperandList target = {sum};
  EmitInto(phi::AddAttrs{}, {{sum}, {addend}}, {&target, 1});
}

}  // namespace proa::eager
