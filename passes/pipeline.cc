#include "proa/passes/pipeline.h"

#include <algorithm>
#include <utility>

#include "proa/passes/decompose/decompose.h"
#include "proa/passes/decompose/widen.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/layout/channels_last.h"
#include "proa/passes/lower/flatten.h"
#include "proa/passes/lower/lower.h"
#include "proa/passes/lower/placement.h"
#include "proa/passes/precision/precision.h"
#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/cse.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/fold_constants.h"
#include "proa/passes/simplify/hoist_invariants.h"
#include "proa/passes/simplify/parameters.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/passes/simplify/simplify.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

std::vector<Pass> Pipeline(int opt_level, const Target& target, absl::Span<const Pass> extra) {
  const phi::KernelRegistry& kernels = *target.kernels;
  std::vector<Pass> passes;
  const auto add = [&](absl::Span<const Pass> more) {
    passes.insert(passes.end(), more.begin(), more.end());
  };
  if (opt_level >= 1) {
    add({PinLayouts(), FreezeParameters(), EliminateDeadCode()});
    add(Simplification(kernels));
  }
  add(extra);
  if (opt_level >= 1)
    add({WidenHalves(target), DecomposeFor(target), Canonicalize(), HoistInvariants()});
  if (opt_level >= 2) {
    add({ExpandChannelOps(target), FoldPadding(target), FoldAffine(target), MergeBranches(target)});
    add({FuseAttention(target)});
    // The second round of epilogues takes chains that read a result twice, such as x * sigmoid(x).
    add({FuseEpilogues(target), FuseElementwise(target), FuseEpilogues(target),
         ChannelsLast(target), Canonicalize(), FoldConstants(kernels),
         EliminateCommonSubexpressions(), EliminateDeadCode()});
    add({HoistChannelMean(target), UseIntegers(target), UseBfloat16(target),
         FuseConversions(target)});
    add({FuseResidualNorm(target), FuseSeparable(target), FuseChannelMean(target),
         FuseUpsampling(target), FuseConcatConv(target)});
  }
  return passes;
}

Target TargetFor(const phi::KernelRegistry& kernels, const CompileOptions& options,
                 phi::DeviceKind device) {
  Target target = device == phi::DeviceKind::kGpu ? Target::Gpu(kernels) : Target::Cpu(kernels);
  if (options.opt_level == 0)
    target.backends.erase(std::ranges::find(target.backends, phi::Backend::kCpu));
  target.precision = options.precision;
  target.rules = options.rules;
  return target;
}

absl::Status Optimize(ir::Program& program, const Target& target, const CompileOptions& options) {
  if (options.opt_level < 0 || options.opt_level > kMaxOptLevel) {
    return Invalid("the optimization level must be 0 to ", kMaxOptLevel, ", but is ",
                   options.opt_level);
  }
  std::vector<Pass> passes = Pipeline(options.opt_level, target, options.extra_passes);
  if (options.choose_passes) passes = options.choose_passes(std::move(passes), target);
  return RunPasses(passes, program, options.manager).status();
}

}  // namespace

std::vector<Pass> AllPasses(const phi::KernelRegistry& kernels) {
  std::vector<Pass> passes;
  for (Pass& pass : InferencePipeline(kMaxOptLevel, kernels)) {
    if (std::ranges::count(passes, pass.name, &Pass::name) == 0) passes.push_back(std::move(pass));
  }
  return passes;
}

std::vector<Pass> InferencePipeline(int opt_level, const phi::KernelRegistry& kernels,
                                    const phi::RuleRegistry* rules) {
  Target target = Target::Cpu(kernels);
  target.rules = rules;
  return InferencePipeline(opt_level, target);
}

std::vector<Pass> InferencePipeline(int opt_level, const Target& target) {
  return Pipeline(opt_level, target, {});
}

absl::StatusOr<std::shared_ptr<const phi::Plan>> CompileForInference(
    std::unique_ptr<ir::Program> program, const phi::KernelRegistry& kernels,
    const CompileOptions& options) {
  const Target target = TargetFor(
      kernels, options, options.accelerator ? phi::DeviceKind::kGpu : phi::DeviceKind::kCpu);
  PROA_RETURN_IF_ERROR(Optimize(*program, target, options));
  return Lower(std::move(program), target,
               {.threads = options.threads, .accelerator = options.accelerator});
}

absl::StatusOr<std::vector<std::string>> OpsLeftOnCpu(std::unique_ptr<ir::Program> program,
                                                      const phi::KernelRegistry& kernels,
                                                      const CompileOptions& options) {
  const Target target = TargetFor(kernels, options, phi::DeviceKind::kGpu);
  PROA_RETURN_IF_ERROR(Optimize(*program, target, options));
  PROA_RETURN_IF_ERROR(DecomposeToLower(*program, target));
  PROA_ASSIGN_OR_RETURN(phi::Plan plan, Flatten(*program, /*segment_per_step=*/false));
  PlaceOnGpu(plan, target, /*stays_on_gpu=*/false);
  std::vector<std::string> ops;
  ForEachStep(plan.main, [&](const phi::Step& step) {
    if (step.is_fallback) ops.push_back(step.Describe());
  });
  return ops;
}

}  // namespace proa::passes
