#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "proa/ir/ops/linalg_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/attention_match.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

using Axes = std::vector<int64_t>;

// What BuildHeads gives.
phi::TensorMeta MetaOf(const HeadsSource& source) {
  phi::Dims dims = source.tensor.meta().dims;
  if (source.repeated_axis) dims.erase(dims.begin() + *source.repeated_axis);
  phi::TensorMeta meta(source.tensor.meta().dtype, {});
  for (const int64_t axis : source.perm) meta.dims.push_back(dims[axis]);
  if (meta.rank() == 3) meta.dims.insert(meta.dims.begin() + 2, 1);
  return meta;
}

absl::StatusOr<ir::Value> Unsqueezed(ir::Value x, const Axes& axes, ir::Rewriter& rewriter) {
  if (axes.empty()) return x;
  PROA_ASSIGN_OR_RETURN(const auto unsqueeze, ir::UnsqueezeOp::Build(rewriter, x, axes));
  return unsqueeze.out();
}

// The fused op has the heads after the length. These transposes mostly cancel those that parted
// them.
absl::StatusOr<ir::Value> BuildHeads(const HeadsSource& source, ir::Rewriter& rewriter) {
  ir::Value x = source.tensor;
  if (source.repeated_axis) {
    PROA_ASSIGN_OR_RETURN(const auto squeeze,
                          ir::SqueezeOp::Build(rewriter, x, Axes{*source.repeated_axis}));
    x = squeeze.out();
  }
  PROA_ASSIGN_OR_RETURN(x, rewriter.Apply(phi::TransposeAttrs{source.perm}, {x}));
  return Unsqueezed(x, source.perm.size() == 3 ? Axes{2} : Axes{}, rewriter);
}

// Whether a transpose to put the heads after the length would have none to cancel.
bool HasHeadsFirst(const HeadsSource& source) {
  return source.perm == Axes{0, 2, 1, 3} && !ir::TransposeOp::Of(source.tensor);
}

// A mask of reshaped scores is spread to their shape and reshaped back, for which the sizes must
// be known. An empty axis would not do, since to a reshape 0 means "as it was".
bool CanBuildMask(const AttentionMatch& found) {
  const std::optional<phi::Shape> shape = found.scores.meta().shape();
  return std::ranges::all_of(found.masks, [&](const AttentionMask& mask) {
    return !mask.reshaped_scores ||
           (mask.reshaped_scores.meta().shape() && shape && phi::Product(*shape) > 0);
  });
}

absl::StatusOr<ir::Value> InShapeOfScores(const AttentionMask& mask, const phi::TensorMeta& scores,
                                          ir::Rewriter& rewriter) {
  if (!mask.reshaped_scores) return mask.tensor;
  const auto sizes = [](const phi::TensorMeta& meta) {
    const phi::Shape shape = meta.shape().value_or(phi::Shape());
    return Axes(shape.begin(), shape.end());
  };
  ir::Value spread = mask.tensor;
  if (!SameShape(spread.meta(), mask.reshaped_scores.meta())) {
    PROA_ASSIGN_OR_RETURN(
        const auto expand,
        ir::ExpandOp::Build(rewriter, spread, sizes(mask.reshaped_scores.meta())));
    spread = expand.out();
  }
  PROA_ASSIGN_OR_RETURN(const auto back, ir::ReshapeOp::Build(rewriter, spread, sizes(scores)));
  return back.out();
}

// One mask of rank 4; absent if there is none.
absl::StatusOr<ir::Value> BuildMask(const AttentionMatch& found, ir::Rewriter& rewriter) {
  ir::Value all;
  for (const AttentionMask& mask : found.masks) {
    PROA_ASSIGN_OR_RETURN(ir::Value next, InShapeOfScores(mask, found.scores.meta(), rewriter));
    if (all) {
      PROA_ASSIGN_OR_RETURN(next, rewriter.Apply(phi::AddAttrs{}, {all, next}));
    }
    all = next;
  }
  if (!all) return all;
  if (found.mask_hides) {
    PROA_ASSIGN_OR_RETURN(all, rewriter.Apply(phi::LogicalNotAttrs{}, {all}));
  }
  // With a single head, the first of three axes is the batch.
  if (found.scores.meta().rank() == 3 && all.meta().rank() == 3)
    return Unsqueezed(all, {1}, rewriter);
  Axes axes(4 - all.meta().rank());
  std::iota(axes.begin(), axes.end(), 0);
  return Unsqueezed(all, axes, rewriter);
}

absl::StatusOr<bool> Fuse(const Target& target, ir::Operation* root, ir::Rewriter& rewriter) {
  std::optional<AttentionMatch> found = MatchAttention(root->result());
  if (!found || !CanBuildMask(*found)) return false;
  const bool heads_first = HasHeadsFirst(found->key) || HasHeadsFirst(found->value);
  if (heads_first) {
    for (HeadsSource* source : {&found->key, &found->value})
      std::swap(source->perm[1], source->perm[2]);
  }
  const phi::FusedAttentionAttrs attention{.scale = found->scale,
                                           .causal = found->causal,
                                           .hidden = found->hidden,
                                           .heads_first = heads_first};
  CandidateInput any_mask;
  if (!found->masks.empty())
    any_mask = phi::TensorMeta(found->masks[0].tensor.meta().dtype, {1, 1, 1, 1});
  if (!target.Accepts(attention,
                      {MetaOf(found->query), MetaOf(found->key), MetaOf(found->value), any_mask}))
    return false;

  PROA_ASSIGN_OR_RETURN(const ir::Value mask, BuildMask(*found, rewriter));
  PROA_ASSIGN_OR_RETURN(const ir::Value q, BuildHeads(found->query, rewriter));
  PROA_ASSIGN_OR_RETURN(const ir::Value k, BuildHeads(found->key, rewriter));
  PROA_ASSIGN_OR_RETURN(const ir::Value v, BuildHeads(found->value, rewriter));
  PROA_ASSIGN_OR_RETURN(const ir::Value fused, rewriter.Apply(attention, {q, k, v, mask}));
  if (found->scores.meta().rank() == 4)
    return rewriter.ReplaceWith(root, phi::TransposeAttrs{{0, 2, 1, 3}}, {fused});
  PROA_ASSIGN_OR_RETURN(const auto squeeze, ir::SqueezeOp::Build(rewriter, fused, Axes{2}));
  return rewriter.Replace(root, {squeeze.out()});
}

}  // namespace

Pass FuseAttention(const Target& target) {
  const ir::Pattern fuse(&phi::MatmulAttrs::Def(), std::bind_front(Fuse, target));
  return {"fuse-attention", "Joins the two products of attention and the softmax between them.",
          [fuse](ir::Program& program) { return ApplyPatterns(program, {fuse}); }};
}

}  // namespace proa::passes
