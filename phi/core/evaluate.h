// Runs one op at once, outside any plan: for constant folding and tests.

#ifndef PROA_PHI_CORE_EVALUATE_H_
#define PROA_PHI_CORE_EVALUATE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi {

// One entry for each of the op's inputs or outputs; an absent one is empty.
using TensorLists = std::vector<std::vector<Tensor>>;

struct EvaluateOptions {
  std::vector<Backend> backends = {Backend::kReference};
  int threads = 1;
  // Whether the kernel is told at preparation that input i is a constant, and so may pack it.
  std::vector<bool> constant;
  // Whether optional outputs are computed too; otherwise they come back undefined.
  bool optional_outputs = true;
};

// Infers, prepares, binds and runs. Inputs left off the end are absent.
absl::StatusOr<TensorLists> Evaluate(const KernelRegistry& kernels, const Op& op,
                                     const TensorLists& inputs,
                                     const EvaluateOptions& options = {});

// Runs a prepared kernel once, and returns its outputs in flat order. `outputs` is what the shape
// rule gave for these inputs; a data-dependent op's kernel completes it. Unused ones are undefined.
absl::StatusOr<std::vector<Tensor>> BindAndRun(const Kernel& kernel, const OpDef& def,
                                               Operands<TensorView> inputs,
                                               Operands<StaticOperand> outputs, Team& team);

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_EVALUATE_H_
