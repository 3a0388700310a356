#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/linalg_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/matcher.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

namespace m = ir::m;

// Only the softmax sees the scores, so a division may become a product that is not exact.
struct Scaling {
  double value() const { return factor / divisor; }

  double factor = 1;
  double divisor = 1;
};

// softmax(query @ key + mask) @ value, where the query and the product may each be scaled.
struct Attention {
  float scale() const { return static_cast<float>(of_query.value() * of_scores.value()); }

  ir::Value query;
  ir::Value key;
  ir::Value value;
  ir::Value mask;  // May be absent.
  ir::MatmulOp product;
  Scaling of_query;
  Scaling of_scores;
};

m::Matcher MaybeScaled(const m::Matcher& unscaled, Scaling& scaling) {
  return m::Optional(unscaled, [&](const m::Matcher& x) {
    const auto unbiased = [](const phi::ScaleAttrs& attrs) { return attrs.bias.as<double>() == 0; };
    return m::AnyOf({m::Op<ir::ScaleOp>(x, m::Scalar(&scaling.factor)).With(unbiased),
                     m::Op<ir::MultiplyOp>(x, m::Scalar(&scaling.factor)),
                     m::Op<ir::DivideOp>(x, m::Scalar(&scaling.divisor))})
        .OneUse();
  });
}

std::optional<Attention> AttentionOf(ir::Value out) {
  Attention found;
  const auto heads = [](ir::Value* capture) { return m::Matcher(capture).Rank(4); };
  const m::Matcher product =
      m::Op<ir::MatmulOp>(MaybeScaled(heads(&found.query), found.of_query), heads(&found.key))
          .With([](const auto& attrs) { return !attrs.transpose_x; })
          .As(&found.product)
          .OneUse();
  const m::Matcher scores =
      m::Optional(MaybeScaled(product, found.of_scores),
                  [&](const m::Matcher& x) { return m::Op<ir::AddOp>(x, &found.mask).OneUse(); });
  const m::Matcher weights =
      m::Op<ir::SoftmaxOp>(scores)
          .With([](const auto& attrs) { return attrs.axis == -1 || attrs.axis == 3; })
          .Rank(4)
          .OneUse();
  const m::Matcher attention =
      m::Op<ir::MatmulOp>(weights, heads(&found.value))
          .With([](const auto& attrs) { return !attrs.transpose_x && !attrs.transpose_y; })
          .Where([&](ir::Value) { return std::isnormal(found.scale()); });
  return Match(out, attention) ? std::optional(found) : std::nullopt;
}

phi::TensorMeta Permuted(ir::Value x, const phi::TransposeAttrs& transpose) {
  phi::TensorMeta meta(x.meta().dtype, {});
  for (const int64_t axis : transpose.perm) meta.dims.push_back(x.meta().dims[axis]);
  return meta;
}

// A mask as it is with axes of size 1 put before it, up to rank 4.
CandidateInput Widened(ir::Value mask) {
  if (!mask) return {};
  phi::TensorMeta meta = mask.meta();
  meta.dims.insert(meta.dims.begin(), 4 - meta.rank(), 1);
  return meta;
}

absl::StatusOr<bool> Fuse(const Target& target, ir::Operation* root, ir::Rewriter& rewriter) {
  std::optional<Attention> found = AttentionOf(root->result());
  if (!found) return false;
  // The fused op has the heads after the length. These mostly cancel the transposes that parted
  // them.
  const phi::TransposeAttrs swap{{0, 2, 1, 3}};
  const auto swap_key =
      found->product.attrs().transpose_y ? swap : phi::TransposeAttrs{{0, 3, 1, 2}};
  const phi::FusedAttentionAttrs attention{.scale = found->scale()};
  if (!target.Accepts(attention, {Permuted(found->query, swap), Permuted(found->key, swap_key),
                                  Permuted(found->value, swap), Widened(found->mask)})) {
    return false;
  }

  if (found->mask && found->mask.meta().rank() < 4) {
    std::vector<int64_t> axes(4 - found->mask.meta().rank());
    std::iota(axes.begin(), axes.end(), 0);
    PROA_ASSIGN_OR_RETURN(const auto unsqueeze,
                          ir::UnsqueezeOp::Build(rewriter, found->mask, axes));
    found->mask = unsqueeze.out();
  }
  PROA_ASSIGN_OR_RETURN(const ir::Value q, rewriter.Apply(swap, {found->query}));
  PROA_ASSIGN_OR_RETURN(const ir::Value k, rewriter.Apply(swap_key, {found->key}));
  PROA_ASSIGN_OR_RETURN(const ir::Value v, rewriter.Apply(swap, {found->value}));
  PROA_ASSIGN_OR_RETURN(const ir::Value fused, rewriter.Apply(attention, {q, k, v, found->mask}));
  return rewriter.ReplaceWith(root, swap, {fused});
}

}  // namespace

Pass FuseAttention(const Target& target) {
  const ir::Pattern fuse(&phi::MatmulAttrs::Def(), std::bind_front(Fuse, target));
  return {"fuse-attention", "Joins the two products of attention and the softmax between them.",
          [fuse](ir::Program& program) { return ApplyPatterns(program, {fuse}); }};
}

}  // namespace proa::passes
