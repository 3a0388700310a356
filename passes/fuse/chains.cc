#include <functional>
#include <optional>
#include <utility>

#include "proa/ir/ops/fused_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/expression.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/linear.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

bool CanMerge(ir::Value input, const ir::Operation* user) {
  return OnlyFeeds(input, user) && !IsRepeatedIn(input.meta(), user->result().meta());
}

absl::StatusOr<bool> IntoChain(const Target& target, ir::Operation* user, ir::Rewriter& rewriter) {
  const std::optional<Expression> outer = ExpressionOf(*user);
  if (!outer) return false;
  for (const ir::Value input : outer->inputs) {
    const std::optional<Expression> inner =
        CanMerge(input, user) ? ExpressionOf(*input.defining_op()) : std::nullopt;
    const std::optional<Expression> joined =
        inner ? Substitute(*outer, input, *inner) : std::nullopt;
    if (!joined || !target.Accepts(phi::FusedElementwiseAttrs{joined->chain}, {joined->inputs}))
      continue;
    PROA_ASSIGN_OR_RETURN(const auto fused,
                          ir::FusedElementwiseOp::Build(rewriter, joined->inputs, {joined->chain}));
    return rewriter.Replace(user, {fused.out()});
  }
  return false;
}

}  // namespace

absl::StatusOr<bool> MoveIntoEpilogue(const Target& target, ir::Operation* user,
                                      ir::Rewriter& rewriter) {
  const std::optional<Expression> outer = ExpressionOf(*user);
  if (!outer) return false;
  for (const ir::Value input : outer->inputs) {
    std::optional<Linear> linear = Linear::Of(input);
    if (!linear || !CanMerge(input, user)) continue;
    std::optional<Expression> epilogue = Substitute(*outer, input, linear->epilogue);
    if (!epilogue) continue;
    linear->epilogue = *std::move(epilogue);
    if (!linear->IsAcceptedBy(target)) continue;
    PROA_ASSIGN_OR_RETURN(const ir::Value fused, linear->Build(rewriter));
    return rewriter.Replace(user, {fused});
  }
  return false;
}

Pass FuseEpilogues(const Target& target) {
  const ir::Pattern pattern(nullptr, std::bind_front(MoveIntoEpilogue, target));
  return {"fuse-epilogues", "Moves elementwise work into the convolution or matmul before it.",
          [pattern](ir::Program& program) { return ApplyPatterns(program, {pattern}); }};
}

Pass FuseElementwise(const Target& target) {
  const ir::Pattern pattern(nullptr, std::bind_front(IntoChain, target));
  return {"fuse-elementwise", "Joins elementwise ops into chains.",
          [pattern](ir::Program& program) { return ApplyPatterns(program, {pattern}); }};
}

}  // namespace proa::passes
