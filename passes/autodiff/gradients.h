// Reverse-mode differentiation of programs.

#ifndef PROA_PASSES_AUTODIFF_GRADIENTS_H_
#define PROA_PASSES_AUTODIFF_GRADIENTS_H_

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::passes {

// All are tensors, not vectors.
struct GradientRequest {
  std::vector<ir::Value> outputs;
  // The gradient of each output. Ones for any that is absent or left off the end.
  std::vector<ir::Value> seeds;
  std::vector<ir::Value> inputs;
  // No gradient flows into or through these, which may be in regions too.
  absl::flat_hash_set<ir::Value> stop_gradient;
  // While a region is being built: the blocks around it so far, outermost first.
  std::vector<const ir::Block*> enclosing;
  // Whether inputs of integers or bools get gradients too, as Paddle's can. Those do not pass
  // through a loop, or through integers that are made from floats.
  bool of_integers = false;
};

// Adds, where `builder` stands, the gradient for each of the inputs: an absent Value if no output
// depends on it. The operations of the builder's block and of the `enclosing` ones are followed,
// and those of their regions. The result can be differentiated again.
//
// Every Value that the caller holds stays valid and keeps its meaning. An `if` or `while` whose
// gradient reads values from inside it hands its work to a new one that also keeps those, and then
// only passes the results on. An op that has just a decomposition is computed again, decomposed.
// After an error the block may have gained operations that nothing uses.
absl::StatusOr<std::vector<ir::Value>> AppendGradients(ir::Builder& builder,
                                                       const phi::RuleRegistry& rules,
                                                       const GradientRequest& request);

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_GRADIENTS_H_
