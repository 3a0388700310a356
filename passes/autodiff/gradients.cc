#include "proa/passes/autodiff/gradients.h"

#include "proa/passes/autodiff/reverse.h"
#include "proa/phi/core/status.h"

namespace proa::passes {

absl::StatusOr<std::vector<ir::Value>> AppendGradients(ir::Builder& builder,
                                                       const phi::RuleRegistry& rules,
                                                       const GradientRequest& request) {
  std::vector<const ir::Block*> blocks = request.enclosing;
  blocks.push_back(&builder.block());
  std::vector<ir::Value> gradients;
  PROA_RETURN_IF_ERROR(
      Catch([&] { gradients = Reverse(blocks, builder, rules, request, Composites::kRecompute); }));
  return gradients;
}

}  // namespace proa::passes
