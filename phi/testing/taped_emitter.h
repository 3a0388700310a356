// Runs math at once on the reference kernels, and differentiates it, for tests of rules.

#ifndef PROA_PHI_TESTING_TAPED_EMITTER_H_
#define PROA_PHI_TESTING_TAPED_EMITTER_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::phi {

// Every reference kernel, and every rule.
const KernelRegistry& AllReferenceKernels();
const RuleRegistry& AllRules();

// Operands carry their values, but tell a rule only what a program's types would, so that a rule
// can be run under unknown dims. They must not outlive the emitter.
class TapedEmitter final : public Emitter {
 public:
  // The first `unknown_dims` dims are shown as symbols.
  Operand Input(Tensor value, bool differentiable, int unknown_dims = 0);
  static const Tensor& ValueOf(const Operand& operand);

  OperandLists Emit(const Op& op, absl::Span<const OperandList> inputs, OutputSet wanted) override;
  Operand Constant(Tensor value) override { return Input(std::move(value), false); }

  // The gradient for each of `inputs`, which can be differentiated in turn. Throws if a rule reads
  // what its YAML does not list, or gives a gradient of the wrong shape or dtype.
  OperandList Gradients(const OperandList& outputs, const OperandList& seeds,
                        const OperandList& inputs);

 private:
  struct Value;
  class Context;
  struct Record {
    Op op;
    OperandLists inputs;
    OperandLists outputs;
  };

  Operand Wrap(Tensor value, TensorInfo shown, bool differentiable);
  OperandLists Run(const Op& op, absl::Span<const OperandList> inputs, bool differentiable);

  std::vector<Record> tape_;
  SymbolTable symbols_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_TESTING_TAPED_EMITTER_H_
