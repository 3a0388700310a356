#include <cstdint>
#include <functional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/norm_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/matcher.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

namespace m = ir::m;

constexpr uint32_t kSumUsed = 1U << phi::FusedAddLayerNormAttrs::kSum;

absl::StatusOr<bool> Fuse(const Target& target, ir::Operation* root, ir::Rewriter& rewriter) {
  const ir::LayerNormOp norm(root);
  ir::AddOp add;
  const m::Matcher sum = m::Op<ir::AddOp>().As(&add).Where([&](ir::Value) {
    return add->block() == root->block() && SameShape(add.x().meta(), add.y().meta());
  });
  const m::Matcher weights = m::AnyOf({m::Absent(), m::Constant()});
  if (!Match(norm.out(), m::Op<ir::LayerNormOp>(sum, weights, weights)) ||
      !ir::OnlyFirstResultUsed(*root)) {
    return false;
  }
  const phi::FusedAddLayerNormAttrs attrs{norm.attrs().epsilon, norm.attrs().begin_norm_axis};
  if (!target.Accepts(attrs, {add.x(), add.y(), norm.scale(), norm.bias()}, kSumUsed)) return false;

  // Others may read the sum before the norm does, so the norm moves up, and its weights with it.
  rewriter.InsertBefore(add.operation());
  std::vector<ir::Value> operands = {add.x(), add.y(), norm.scale(), norm.bias()};
  for (ir::Value& weight : absl::MakeSpan(operands).last(2)) {
    if (!weight) continue;
    PROA_ASSIGN_OR_RETURN(const auto copy,
                          ir::ConstantOp::Build(rewriter, *ir::ConstantOf(weight)));
    weight = copy.out();
  }
  PROA_ASSIGN_OR_RETURN(const ir::Operation* fused, rewriter.Create(attrs, operands));
  rewriter.Replace(add.operation(), {fused->result(1)});
  return rewriter.Replace(root, {fused->result(0)});
}

}  // namespace

Pass FuseResidualNorm(const Target& target) {
  const ir::Pattern fuse(&phi::LayerNormAttrs::Def(), std::bind_front(Fuse, target));
  return {"fuse-residual-norm", "Joins a layer norm with the sum of two tensors before it.",
          [fuse](ir::Program& program) { return ApplyPatterns(program, {fuse}); }};
}

}  // namespace proa::passes
