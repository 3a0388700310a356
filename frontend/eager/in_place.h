// Writes to tensors that exist, in either mode. A target is taken by reference because a value in a
// program cannot change: its handle is pointed at a new one.
//
// A write is seen by every view of the target, and makes backward refuse whatever saved the old
// elements, unless it saved a view. The histories of the target's views and of its base follow it.
// As in Paddle, a leaf that requires a gradient can be written only while recording is off, or
// through a view; it stays a leaf. A target stays on its device, wherever the value comes from.

#ifndef PROA_FRONTEND_EAGER_IN_PLACE_H_
#define PROA_FRONTEND_EAGER_IN_PLACE_H_

#include "absl/types/span.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// Gives `target` the elements and the history of `value`, which has its shape and dtype.
void Assign(phi::Operand& target, const phi::Operand& value);

// The same for eager tensors, where nobody else has `value`. The target takes its very place on the
// tape, so the gradient of whatever was computed from `value` passes through the target.
void AssignNew(const phi::Operand& target, const phi::Operand& value);

// As Dispatcher().Emit, but an output whose entry in `targets` is not empty is written there, and
// comes back as that target. `targets` may be shorter than the outputs. Only the first output
// carries history; the others are state, such as running statistics. A view op with its own input
// as the target changes that tensor's shape.
//
// Unless the call is recorded, the kernel writes straight into a dense target that overlaps no
// input, or that is exactly an input which the op can overwrite: the first input for the first
// output, with the trait elementwise or in_place; and input NAME for output NAME_out of an op that
// updates state, which is one with `gradient: none`.
phi::OperandLists EmitInto(const phi::Op& op, absl::Span<const phi::OperandList> inputs,
                           absl::Span<phi::OperandList> targets, phi::OutputSet wanted = 0);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_IN_PLACE_H_
