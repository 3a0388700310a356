// The walk back through a block that AppendGradients and SplitForBackward share.

#ifndef PROA_PASSES_AUTODIFF_REVERSE_H_
#define PROA_PASSES_AUTODIFF_REVERSE_H_

#include <vector>

#include "absl/types/span.h"
#include "proa/ir/core/builder.h"
#include "proa/passes/autodiff/gradients.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::passes {

// What becomes of an op that has a decomposition and no gradient rule.
enum class Composites : bool {
  kRecompute,  // It stays, and the gradient computes it again, decomposed.
  kReplace,    // Its users take the decomposition's results instead.
};

// As AppendGradients, for the operations of `forward`, one block after another. The builder's block
// need not be among them. Errors are thrown.
std::vector<ir::Value> Reverse(absl::Span<const ir::Block* const> forward, ir::Builder& builder,
                               const phi::RuleRegistry& rules, const GradientRequest& request,
                               Composites composites);

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_REVERSE_H_
