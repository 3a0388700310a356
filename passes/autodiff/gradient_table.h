// The gradients found so far in one block, and what a rule sees of them.

#ifndef PROA_PASSES_AUTODIFF_GRADIENT_TABLE_H_
#define PROA_PASSES_AUTODIFF_GRADIENT_TABLE_H_

#include "absl/container/flat_hash_map.h"
#include "proa/ir/core/program.h"
#include "proa/passes/autodiff/activity.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::passes {

// It emits wherever the emitter stands, and throws on errors.
class GradientTable {
 public:
  GradientTable(IrEmitter& emitter, const Activity& activity)
      : emitter_(emitter), activity_(activity) {}

  IrEmitter& emitter() const { return emitter_; }
  bool needs(Slot slot) const { return activity_.contains(slot); }

  // Absent if it has none.
  phi::Operand Find(Slot slot) const;
  bool Has(ir::Value value) const;  // For any member.
  phi::Operand FindOrZeros(Slot slot) const;
  phi::Operand Filled(Slot slot, phi::Scalar value) const;

  // Does nothing if `gradient` is absent or the slot needs none.
  void Add(Slot slot, phi::Operand gradient);
  void Remove(ir::Value value);

  // Runs `rule`, which adds to the gradients of the operation's operands.
  void Apply(const phi::GradientRule& rule, const ir::Operation& operation);

 private:
  math::Ints ShapeOf(Slot slot) const;
  class Context;

  IrEmitter& emitter_;
  const Activity& activity_;
  absl::flat_hash_map<Slot, phi::Operand> gradients_;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_GRADIENT_TABLE_H_
