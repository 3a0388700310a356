// The way to a Plan for a program whose weights change: they are among its inputs.

#ifndef PROA_PASSES_TRAINING_H_
#define PROA_PASSES_TRAINING_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/passes/manager/pass.h"
#include "proa/passes/target/target.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/ops/support/rules.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

// Simplification and fusion, without what would rewrite or repack weights in every run. Gradients
// must have been taken already.
std::vector<Pass> TrainingPipeline(const Target& target);

// Runs that pipeline and lowers. The plan lets each tensor go at its last use.
absl::StatusOr<std::shared_ptr<const phi::Plan>> CompileForTraining(
    std::unique_ptr<ir::Program> program, const phi::KernelRegistry& kernels,
    const phi::RuleRegistry& rules, int threads,
    std::shared_ptr<const phi::Accelerator> accelerator = nullptr);

}  // namespace proa::passes

#endif  // PROA_PASSES_TRAINING_H_
