#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/linalg_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/expression.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

// Whether `value` can vanish into an op that replaces `root`.
bool IsPrivate(ir::Value value, const ir::Operation* root) {
  return value.has_one_use() && value.defining_op() != nullptr && value.block() == root->block();
}

// `value` without a multiplication or division by a constant that ends it, which goes into `scale`.
// Only the softmax sees the scores, so a quotient need not be exact.
ir::Value Unscaled(ir::Value value, const ir::Operation* root, float& scale) {
  if (const auto quotient = ir::DivideOp::Of(value); quotient && IsPrivate(value, root)) {
    const auto divisor = static_cast<float>(ir::ConstantScalar(quotient.y()).value_or(0));
    if (divisor == 0 || !std::isnormal(scale / divisor)) return value;
    scale /= divisor;
    return quotient.x();
  }
  const std::optional<Expression> expression =
      IsPrivate(value, root) ? ExpressionOf(*value.defining_op()) : std::nullopt;
  if (!expression || expression->inputs.size() != 1 || expression->chain.steps.size() != 1)
    return value;
  const phi::Chain::Step& step = expression->chain.steps[0];
  if (step.opcode != phi::Chain::Opcode::kAffine || step.beta != 0) return value;
  scale *= step.alpha;
  return expression->inputs[0];
}

struct Scores {
  ir::MatmulOp product;
  float scale;
  ir::Value mask;
};

std::optional<Scores> ScoresOf(ir::Value value, ir::Value mask, const ir::Operation* root) {
  float scale = 1;
  value = Unscaled(value, root, scale);
  const auto product = ir::MatmulOp::Of(value);
  if (!product || !IsPrivate(value, root) || product.attrs().transpose_x ||
      !product.x().meta().has_rank(4) || !product.y().meta().has_rank(4)) {
    return std::nullopt;
  }
  return Scores{product, scale, mask};
}

std::optional<Scores> MaskedScoresOf(ir::Value value, const ir::Operation* root) {
  const auto sum = ir::AddOp::Of(value);
  if (!sum || !IsPrivate(value, root)) return ScoresOf(value, {}, root);
  const std::optional<Scores> scores = ScoresOf(sum.x(), sum.y(), root);
  return scores ? scores : ScoresOf(sum.y(), sum.x(), root);
}

absl::StatusOr<bool> Fuse(ir::MatmulOp mix, ir::Rewriter& rewriter) {
  ir::Operation* root = mix.operation();
  const auto softmax = ir::SoftmaxOp::Of(mix.x());
  if (!softmax || !IsPrivate(mix.x(), root) || mix.attrs().transpose_x || mix.attrs().transpose_y ||
      !mix.x().meta().has_rank(4) || !mix.y().meta().has_rank(4) ||
      mix.y().meta().dtype != phi::DType::kFloat32 ||
      (softmax.attrs().axis != -1 && softmax.attrs().axis != 3)) {
    return false;
  }
  std::optional<Scores> scores = MaskedScoresOf(softmax.x(), root);
  if (!scores) return false;
  const ir::Value query = Unscaled(scores->product.x(), root, scores->scale);
  if (!query.meta().has_rank(4)) return false;

  if (scores->mask && scores->mask.meta().rank() < 4) {
    std::vector<int64_t> axes(4 - scores->mask.meta().rank());
    std::iota(axes.begin(), axes.end(), 0);
    PROA_ASSIGN_OR_RETURN(const auto unsqueeze,
                          ir::UnsqueezeOp::Build(rewriter, scores->mask, axes));
    scores->mask = unsqueeze.out();
  }
  // These mostly cancel the transposes that parted the heads.
  const phi::TransposeAttrs swap{{0, 2, 1, 3}};
  PROA_ASSIGN_OR_RETURN(const ir::Value q, rewriter.Apply(swap, {query}));
  PROA_ASSIGN_OR_RETURN(
      const ir::Value k,
      rewriter.Apply(scores->product.attrs().transpose_y ? swap : phi::TransposeAttrs{{0, 3, 1, 2}},
                     {scores->product.y()}));
  PROA_ASSIGN_OR_RETURN(const ir::Value v, rewriter.Apply(swap, {mix.y()}));
  PROA_ASSIGN_OR_RETURN(
      const ir::Value fused,
      rewriter.Apply(phi::FusedAttentionAttrs{scores->scale}, {q, k, v, scores->mask}));
  return rewriter.ReplaceWith(root, swap, {fused});
}

}  // namespace

Pass FuseAttention() {
  return {"fuse-attention", "Joins the two products of attention and the softmax between them.",
          [](ir::Program& program) { return ApplyPatterns(program, {Fuse}); }};
}

}  // namespace proa::passes
