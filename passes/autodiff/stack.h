// What a loop keeps of each round for its gradient, in ordinary tensors and ops, so that it needs
// nothing of the runtime and can be differentiated in turn.

#ifndef PROA_PASSES_AUTODIFF_STACK_H_
#define PROA_PASSES_AUTODIFF_STACK_H_

#include <cstddef>
#include <vector>

#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/phi/core/tensor_meta.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::passes {

// The values that one tensor has in each round: a matrix with a row for each, which doubles when it
// is full and is otherwise written in place. If the shape is not known, another matrix holds that.
// A round is an int64 of shape [1], counted from 0.
class Stack {
 public:
  explicit Stack(phi::TensorMeta element);

  // The state of an empty one: the tensors that the loop must carry.
  phi::OperandList Empty(IrEmitter& emitter) const;
  size_t state_size() const { return levels_.size(); }
  // The state after `value` is stored.
  phi::OperandList Push(IrEmitter& emitter, const phi::OperandList& state,
                        const phi::Operand& round, phi::Operand value) const;
  phi::Operand Read(const phi::OperandList& state, const phi::Operand& round) const;

 private:
  // The element's type, then that of its shape, and so on until one has known dims.
  std::vector<phi::TensorMeta> levels_;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_STACK_H_
