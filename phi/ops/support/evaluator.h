// Runs any op at once, outside any plan: for constant folding and tests.

#ifndef PROA_PHI_OPS_SUPPORT_EVALUATOR_H_
#define PROA_PHI_OPS_SUPPORT_EVALUATOR_H_

#include "absl/status/statusor.h"
#include "proa/phi/core/evaluate.h"

namespace proa::phi {

// Evaluate, but a composite op that has no kernel runs as its parts. An output of such an op may
// share an input's memory.
absl::StatusOr<TensorLists> EvaluateOrDecompose(const KernelRegistry& kernels, const Op& op,
                                                const TensorLists& inputs,
                                                const EvaluateOptions& options = {});

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_EVALUATOR_H_
