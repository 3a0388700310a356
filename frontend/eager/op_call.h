// The path of one eager op: check it, find its kernel, run it, and put it on the tape.

#ifndef PROA_FRONTEND_EAGER_OP_CALL_H_
#define PROA_FRONTEND_EAGER_OP_CALL_H_

#include <forward_list>
#include <memory>

#include "absl/types/span.h"
#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/bound_op.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::eager {

// Who is to handle a call instead of eager mode, or null.
phi::Emitter* Delegate(absl::Span<const phi::OperandList> inputs);

// One call of an op on concrete tensors, which outlive it.
class OpCall {
 public:
  // Checks the call, and finds its kernel.
  OpCall(const phi::Op& op, absl::Span<const phi::OperandList> inputs, phi::OutputSet wanted);

  const BoundOp& bound() const { return *bound_; }
  phi::Device device() const { return call_.device; }
  // Whether Run would only launch a kernel on that device, with known output shapes, and record
  // nothing.
  bool is_plain() const;

  // Call it once. If it is plain, `destinations` may have an entry for each output:
  // a dense array on that device to write it into, or one with no buffer.
  phi::OperandLists Run(absl::Span<const Array> destinations = {});

 private:
  // Returns whether any requires a gradient.
  bool GatherInputs();
  // Runs the decomposition, with the op named in its errors.
  phi::OperandLists Decompose() const;
  // Run, for an op that has no kernel, or whose gradient is that of its parts.
  phi::OperandLists RunAsParts();
  // The same, for such an op on float16 or bfloat16.
  phi::OperandLists RunWidened();

  absl::Span<const phi::OperandList> inputs_;
  Call call_;
  std::forward_list<Array> copies_;  // Of inputs that are strided, or are read on the host.
  std::shared_ptr<const BoundOp> bound_;
  bool recorded_ = false;
  bool widened_ = false;
  const phi::GradientRule* rule_ = nullptr;
  phi::Decomposition decomposition_ = nullptr;
};

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_OP_CALL_H_
