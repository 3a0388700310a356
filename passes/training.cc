#include "proa/passes/training.h"

#include <utility>

#include "proa/passes/autodiff/detach.h"
#include "proa/passes/decompose/decompose.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/lower/lower.h"
#include "proa/passes/manager/pass_manager.h"
#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/cse.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/fold_constants.h"
#include "proa/passes/simplify/fold_shapes.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

struct StaticOperands {
  explicit StaticOperands(absl::Span<const ir::Value> values) {
    for (const ir::Value value : values) {
      arity.Append(value ? value.type().tensors().size() : 0);
      if (!value) continue;
      for (const phi::TensorInfo& tensor : value.type().tensors()) flat.push_back({tensor.meta});
    }
  }

  phi::Operands<phi::StaticOperand> view() const { return {arity, flat.data()}; }

  phi::Arity arity;
  std::vector<phi::StaticOperand> flat;
};

bool HasKernelOfItsOwn(const ir::Operation& operation, const phi::KernelRegistry& kernels) {
  if (operation.def().has(phi::Trait::kComposite)) return false;
  const StaticOperands inputs(operation.operands());
  const StaticOperands outputs(operation.results());
  phi::Team team(1);
  return kernels
      .Select({operation.op(), inputs.view(), outputs.view(), team}, LowerOptions().backends)
      .ok();
}

}  // namespace

std::vector<Pass> TrainingPipeline(const phi::KernelRegistry& kernels,
                                   const phi::RuleRegistry& rules) {
  const auto lacks_kernel = [&kernels](const ir::Operation& operation) {
    return !HasKernelOfItsOwn(operation, kernels);
  };
  return {PinLayouts(),
          EliminateDeadCode(),
          Decompose(rules, {.only = lacks_kernel}),
          FoldConstants(kernels),
          FoldShapes(),
          Canonicalize(),
          FoldConstants(kernels),
          EliminateCommonSubexpressions(),
          EliminateDeadCode(),
          FuseEpilogues(),
          FuseElementwise(),
          EliminateDeadCode()};
}

absl::StatusOr<std::shared_ptr<const phi::Plan>> CompileForTraining(
    std::unique_ptr<ir::Program> program, const phi::KernelRegistry& kernels,
    const phi::RuleRegistry& rules, int threads) {
  EraseDetaches(program->body());
  PROA_RETURN_IF_ERROR(RunPasses(TrainingPipeline(kernels, rules), *program).status());
  return Lower(std::move(program), kernels, {.threads = threads, .segment_per_step = true});
}

}  // namespace proa::passes
