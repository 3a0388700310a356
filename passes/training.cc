#include "proa/passes/training.h"

#include <utility>

#include "proa/passes/autodiff/detach.h"
#include "proa/passes/decompose/decompose.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/lower/lower.h"
#include "proa/passes/manager/pass_manager.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/passes/simplify/simplify.h"
#include "proa/phi/core/status.h"

namespace proa::passes {

std::vector<Pass> TrainingPipeline(const Target& target) {
  std::vector<Pass> passes = {PinLayouts(), EliminateDeadCode()};
  const auto add = [&](absl::Span<const Pass> more) {
    passes.insert(passes.end(), more.begin(), more.end());
  };
  add(Simplification(*target.kernels));
  add({DecomposeFor(target)});
  add({FuseEpilogues(target), FuseElementwise(target), EliminateDeadCode()});
  return passes;
}

absl::StatusOr<std::shared_ptr<const phi::Plan>> CompileForTraining(
    std::unique_ptr<ir::Program> program, const phi::KernelRegistry& kernels,
    const phi::RuleRegistry& rules, int threads,
    std::shared_ptr<const phi::Accelerator> accelerator) {
  EraseDetaches(program->body());
  Target target = accelerator ? Target::Gpu(kernels) : Target::Cpu(kernels);
  target.rules = &rules;
  PROA_RETURN_IF_ERROR(RunPasses(TrainingPipeline(target), *program).status());
  return Lower(std::move(program), target,
               {.threads = threads,
                .segment_per_step = true,
                .accelerator = std::move(accelerator),
                .stays_on_gpu = true});
}

}  // namespace proa::passes
