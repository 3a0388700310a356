#include "proa/passes/training.h"

#include <utility>

#include "proa/passes/autodiff/detach.h"
#include "proa/passes/decompose/decompose.h"
#include "proa/passes/decompose/has_kernel.h"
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

std::vector<Pass> TrainingPipeline(const Target& target) {
  const phi::KernelRegistry& kernels = *target.kernels;
  const phi::RuleRegistry& rules = *target.rules;
  const auto lacks_kernel = [&kernels](const ir::Operation& operation) {
    return !HasKernelOfItsOwn(operation, kernels, LowerOptions().backends);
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
    const phi::RuleRegistry& rules, int threads,
    std::shared_ptr<const phi::Accelerator> accelerator) {
  EraseDetaches(program->body());
  Target target = accelerator ? Target::Gpu(kernels) : Target::Cpu(kernels);
  target.rules = &rules;
  PROA_RETURN_IF_ERROR(RunPasses(TrainingPipeline(target), *program).status());
  return Lower(std::move(program), kernels,
               {.threads = threads,
                .segment_per_step = true,
                .accelerator = std::move(accelerator),
                .stays_on_gpu = true});
}

}  // namespace proa::passes
