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

// Emits the decomposition of `operation`, which is left as it is. On an error nothing is added.
absl::StatusOr<Expansion> Expand(IrEmitter& emitter, const ir::Operation& operation,
                                 phi::Decomposition decomposition);

}  // namespace proa::passes

#endif  // PROA_PASSES_DECOMPOSE_EXPAND_H_
