#include "proa/frontend/eager/dispatcher.h"

#include <memory>
#include <utility>

#include "absl/base/no_destructor.h"
#include "proa/frontend/eager/op_call.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"

namespace proa::eager {
namespace {

class EagerEmitter final : public phi::Emitter {
 public:
  phi::OperandLists Emit(const phi::Op& op, absl::Span<const phi::OperandList> inputs,
                         phi::OutputSet wanted) override {
    if (phi::Emitter* other = Delegate(inputs)) return other->Emit(op, inputs, wanted);
    return OpCall(op, inputs, wanted).Run();
  }

  phi::Operand Constant(phi::Tensor value) override {
    if (Tracer* tracer = CurrentTracer()) return tracer->Constant(std::move(value));
    // A copy, since whoever made the value may count on it, and a tensor can be written.
    return phi::Operand(std::make_shared<Variable>(Array::CopyOf(value.view()), /*literal=*/true));
  }
};

}  // namespace

phi::Emitter& Dispatcher() {
  static absl::NoDestructor<EagerEmitter> emitter;
  return *emitter;
}

}  // namespace proa::eager
