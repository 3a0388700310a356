// The standard passes, and the way from a Program to a Plan.

#ifndef PROA_PASSES_PIPELINE_H_
#define PROA_PASSES_PIPELINE_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/passes/manager/pass.h"
#include "proa/passes/manager/pass_manager.h"
#include "proa/passes/target/target.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

inline constexpr int kMaxOptLevel = 2;

// Each standard pass, once. `kernels` must outlive them: constants are folded by running kernels.
std::vector<Pass> AllPasses(const phi::KernelRegistry& kernels);

// The passes for a program whose parameters never change. Level 0 has none, level 1 simplifies
// and decomposes, and level 2 also fuses and chooses layouts.
std::vector<Pass> InferencePipeline(int opt_level, const Target& target);
// The same for the CPU. `rules` is as in CompileOptions.
std::vector<Pass> InferencePipeline(int opt_level, const phi::KernelRegistry& kernels,
                                    const phi::RuleRegistry* rules = nullptr);

struct CompileOptions {
  int opt_level = kMaxOptLevel;  // Level 0 also keeps to the reference kernels.
  int threads = 1;               // That the plan will be run with.
  // A host's own. They run after simplification and before fusion, at every level.
  std::vector<Pass> extra_passes;
  // If set, it is given the passes that would run, those among them, and says which do.
  std::function<std::vector<Pass>(std::vector<Pass>, const Target&)> choose_passes;
  PassManagerOptions manager;
  std::shared_ptr<const phi::Accelerator> accelerator;  // The GPU to run on, if any.
  // These two are as in Target.
  const phi::RuleRegistry* rules = nullptr;
  phi::DType precision = phi::DType::kUndefined;
};

// Runs the inference pipeline and lowers. It takes the program so that each weight can be freed as
// soon as it is packed. The plan does not refer to `kernels`.
absl::StatusOr<std::shared_ptr<const phi::Plan>> CompileForInference(
    std::unique_ptr<ir::Program> program, const phi::KernelRegistry& kernels,
    const CompileOptions& options = {});

// The ops that would run on the CPU between copies, were the program compiled for a GPU. It needs
// none.
absl::StatusOr<std::vector<std::string>> OpsLeftOnCpu(std::unique_ptr<ir::Program> program,
                                                      const phi::KernelRegistry& kernels,
                                                      const CompileOptions& options = {});

}  // namespace proa::passes

#endif  // PROA_PASSES_PIPELINE_H_
