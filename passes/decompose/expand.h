#ifndef PROA_PASSES_DECOMPOSE_EXPAND_H_
#define PROA_PASSES_DECOMPOSE_EXPAND_H_

#include <vector>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::passes {

struct Expansion {
  std::vector<ir::Operation*> operations;  // In order.
  // One for each result of the operation; absent where the decomposition gives none.
  std::vector<ir::Value> results;
};

// For each result, the dtype of each of its tensors.
std::vector<std::vector<phi::DType>> ResultDTypes(const ir::Operation& operation);

// Emits the decomposition of `operation`, which is left as it is. That of an op on float16 or
// bfloat16 computes in float32. On an error nothing is added.
absl::StatusOr<Expansion> Expand(IrEmitter& emitter, const ir::Operation& operation,
                                 phi::Decomposition decomposition);

}  // namespace proa::passes

#endif  // PROA_PASSES_DECOMPOSE_EXPAND_H_
