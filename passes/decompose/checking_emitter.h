#ifndef PROA_PASSES_DECOMPOSE_CHECKING_EMITTER_H_
#define PROA_PASSES_DECOMPOSE_CHECKING_EMITTER_H_

#include <string_view>

#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/phi/ops/support/math_arguments.h"

namespace proa::passes {

// Emits the ops that will run in place of an operation. Its shape rule would have run again on
// numbers, and its parts may accept more than it does: `dot` is a product, which broadcasts. So
// each shape that the decomposition requires, and that symbols leave open, becomes a `check_shape`.
class CheckingEmitter final : public IrEmitter {
 public:
  CheckingEmitter(ir::Builder& builder, const ir::Operation& replaced)
      : IrEmitter(builder), replaced_(replaced) {}

  void CheckLater(const phi::Operand& x, std::string_view name, const phi::Dims& dims) override;

 private:
  // A number, or a size read from an input of the operation; -1, for any, if none has it.
  math::Number SizeFor(phi::Dim dim);

  const ir::Operation& replaced_;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_DECOMPOSE_CHECKING_EMITTER_H_
