// The math of phi/ops/math.h, added to a program.

#ifndef PROA_PASSES_AUTODIFF_IR_EMITTER_H_
#define PROA_PASSES_AUTODIFF_IR_EMITTER_H_

#include "absl/types/span.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::passes {

// Emits wherever its builder stands. Errors are thrown, as Error. Its Operands must not outlive it
// or their values.
class IrEmitter : public phi::Emitter {
 public:
  explicit IrEmitter(ir::Builder& builder) : builder_(&builder) {}
  IrEmitter(const IrEmitter&) = delete;
  IrEmitter& operator=(const IrEmitter&) = delete;

  ir::Builder& builder() const { return *builder_; }
  // To go on in a region and come back. Operands stay valid.
  void set_builder(ir::Builder& builder) { builder_ = &builder; }

  // Between a tensor's Value and its Operand; an absent one stays absent. `operand` must come from
  // an IrEmitter.
  phi::Operand ToOperand(ir::Value tensor);
  static ir::Value ToValue(const phi::Operand& operand);
  // A vector's members, the one tensor, or nothing if `value` is absent.
  phi::OperandList ToOperands(ir::Value value);
  // The inverse: a vector if `as_vector`, or if there are several.
  ir::Value Pack(const phi::OperandList& operands, bool as_vector);

  phi::OperandLists Emit(const phi::Op& op, absl::Span<const phi::OperandList> inputs,
                         phi::OutputSet wanted) override;
  // full, full_int_array or assign_value for a small tensor, and builtin.constant otherwise.
  phi::Operand Constant(phi::Tensor value) override;

 private:
  ir::Builder* builder_;
};

// Points an emitter at another place for a while.
class EmitAt {
 public:
  // Before `next`, or at the end of `block` if that is null.
  EmitAt(IrEmitter& emitter, ir::Block& block, ir::Operation* next = nullptr)
      : emitter_(emitter), outer_(emitter.builder()), builder_(block) {
    if (next != nullptr) builder_.InsertBefore(next);
    builder_.set_location(outer_.location());
    emitter.set_builder(builder_);
  }
  EmitAt(const EmitAt&) = delete;
  EmitAt& operator=(const EmitAt&) = delete;
  ~EmitAt() { emitter_.set_builder(outer_); }

 private:
  IrEmitter& emitter_;
  ir::Builder& outer_;
  ir::Builder builder_;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_IR_EMITTER_H_
