#include <algorithm>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/norm_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

bool IsFloat32(ir::Value value) { return value.meta().dtype == phi::DType::kFloat32; }

bool CanJoin(const ir::Operation* user) {
  const auto is_known = [](ir::Value weights) {
    return !weights || (IsFloat32(weights) && ir::ConstantOf(weights) != nullptr);
  };
  return user->op().is<phi::LayerNormAttrs>() && ir::OnlyFirstResultUsed(*user) &&
         is_known(user->operand(phi::LayerNormAttrs::kScale)) &&
         is_known(user->operand(phi::LayerNormAttrs::kBias));
}

absl::StatusOr<bool> WithLayerNorm(ir::AddOp add, ir::Rewriter& rewriter) {
  const phi::TensorMeta& x = add.x().meta();
  if (!IsFloat32(add.x()) || !IsFloat32(add.y()) || x.dims.empty() || add.y().meta().dims != x.dims)
    return false;
  const std::vector<ir::Use*> uses = add.out().uses();
  const auto found = std::ranges::find_if(uses, [&](const ir::Use* use) {
    return use->user()->block() == add->block() && CanJoin(use->user());
  });
  if (found == uses.end()) return false;
  const ir::LayerNormOp norm((*found)->user());
  // Others may read the sum before the norm does, so the norm moves up, and its weights with it.
  std::vector<ir::Value> operands = {add.x(), add.y(), norm.scale(), norm.bias()};
  for (ir::Value& weights : absl::MakeSpan(operands).last(2)) {
    if (!weights) continue;
    PROA_ASSIGN_OR_RETURN(const auto copy,
                          ir::ConstantOp::Build(rewriter, *ir::ConstantOf(weights)));
    weights = copy.out();
  }
  PROA_ASSIGN_OR_RETURN(const ir::Operation* fused,
                        rewriter.Create(phi::FusedAddLayerNormAttrs{norm.attrs().epsilon,
                                                                    norm.attrs().begin_norm_axis},
                                        operands));
  rewriter.Replace(add.operation(), {fused->result(1)});
  return rewriter.Replace(norm.operation(), {fused->result(0)});
}

}  // namespace

Pass FuseResidualNorm() {
  return {"fuse-residual-norm", "Joins a layer norm with the sum of two tensors before it.",
          [](ir::Program& program) { return ApplyPatterns(program, {WithLayerNorm}); }};
}

}  // namespace proa::passes
