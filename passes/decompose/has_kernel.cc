#include "proa/passes/decompose/has_kernel.h"

#include <vector>

#include "proa/ir/rewrite/match.h"

namespace proa::passes {
namespace {

struct StaticOperands {
  explicit StaticOperands(absl::Span<const ir::Value> values) {
    for (const ir::Value value : values) {
      arity.Append(value ? value.type().tensors().size() : 0);
      if (!value) continue;
      const phi::Tensor* constant = ir::ConstantOf(value);
      for (const phi::TensorInfo& tensor : value.type().tensors())
        flat.push_back(
            {tensor.meta, constant == nullptr ? phi::Tensor() : *constant, value.used()});
    }
  }

  phi::Operands<phi::StaticOperand> view() const { return {arity, flat.data()}; }

  phi::Arity arity;
  std::vector<phi::StaticOperand> flat;
};

}  // namespace

bool HasKernelOfItsOwn(const ir::Operation& operation, const phi::KernelRegistry& kernels,
                       absl::Span<const phi::Backend> backends) {
  if (operation.def().has(phi::Trait::kComposite)) return false;
  const StaticOperands inputs(operation.operands());
  const StaticOperands outputs(operation.results());
  phi::Team team(1);
  return kernels.Select({operation.op(), inputs.view(), outputs.view(), team}, backends).ok();
}

}  // namespace proa::passes
