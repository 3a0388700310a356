// The way from a Config to a model that is ready to run.

#ifndef PROA_FRONTEND_INFERENCE_LOADER_H_
#define PROA_FRONTEND_INFERENCE_LOADER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/frontend/inference/compiled_model.h"
#include "proa/frontend/inference/config.h"
#include "proa/phi/core/kernel_registry.h"

namespace proa::phi {
class RuleRegistry;
}  // namespace proa::phi

namespace proa::inference {

// The reference kernels and the tuned ones.
phi::KernelRegistry StandardKernels();

// The decompositions of the standard ops.
const phi::RuleRegistry& StandardRules();

// Checks the settings, reads the model and compiles it.
absl::StatusOr<std::shared_ptr<const CompiledModel>> Load(const Config& config);

// The error that Load would give for the model's program on the CPU, such as all the ops that have
// no kernel for their dtype. It needs no weights.
absl::Status CheckCanRun(const Config& config);

// The ops that would run on the CPU between copies, were the model loaded for a GPU. It needs none.
absl::StatusOr<std::vector<std::string>> OpsLeftOnCpu(Config config);

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_LOADER_H_
