#include "proa/passes/pipeline.h"

#include <algorithm>
#include <utility>

#include "proa/passes/fuse/fuse.h"
#include "proa/passes/layout/channels_last.h"
#include "proa/passes/lower/lower.h"
#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/cse.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/fold_constants.h"
#include "proa/passes/simplify/fold_shapes.h"
#include "proa/passes/simplify/parameters.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

std::vector<Pass> Pipeline(int opt_level, const phi::KernelRegistry& kernels,
                           absl::Span<const Pass> extra) {
  std::vector<Pass> passes;
  const auto add = [&](absl::Span<const Pass> more) {
    passes.insert(passes.end(), more.begin(), more.end());
  };
  if (opt_level >= 1) {
    add({PinLayouts(), FreezeParameters(), EliminateDeadCode(), FoldConstants(kernels),
         FoldShapes(), Canonicalize(), FoldConstants(kernels), EliminateCommonSubexpressions(),
         EliminateDeadCode()});
  }
  add(extra);
  if (opt_level >= 2) {
    // The second round of epilogues takes chains that read a result twice, such as x * sigmoid(x).
    add({ExpandChannelOps(), FoldAffine(), FuseAttention(), FuseEpilogues(), FuseElementwise(),
         FuseEpilogues(), ChannelsLast(), Canonicalize(), FoldConstants(kernels),
         EliminateCommonSubexpressions(), EliminateDeadCode(), FuseSeparable(), FuseUpsampling()});
  }
  return passes;
}

}  // namespace

std::vector<Pass> AllPasses(const phi::KernelRegistry& kernels) {
  std::vector<Pass> passes;
  for (Pass& pass : InferencePipeline(kMaxOptLevel, kernels)) {
    if (std::ranges::count(passes, pass.name, &Pass::name) == 0) passes.push_back(std::move(pass));
  }
  return passes;
}

std::vector<Pass> InferencePipeline(int opt_level, const phi::KernelRegistry& kernels) {
  return Pipeline(opt_level, kernels, {});
}

absl::StatusOr<std::shared_ptr<const phi::Plan>> CompileForInference(
    std::unique_ptr<ir::Program> program, const phi::KernelRegistry& kernels,
    const CompileOptions& options) {
  if (options.opt_level < 0 || options.opt_level > kMaxOptLevel) {
    return Invalid("the optimization level must be 0 to ", kMaxOptLevel, ", but is ",
                   options.opt_level);
  }
  PROA_RETURN_IF_ERROR(RunPasses(Pipeline(options.opt_level, kernels, options.extra_passes),
                                 *program, options.manager)
                           .status());
  LowerOptions lowering{.threads = options.threads};
  if (options.opt_level == 0) lowering.backends = {phi::Backend::kReference};
  return Lower(std::move(program), kernels, lowering);
}

}  // namespace proa::passes
