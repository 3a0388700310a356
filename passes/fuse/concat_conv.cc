#include <optional>
#include <utility>
#include <vector>

#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/fused_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/conv_match.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/images.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

// An image as fused_gathering_conv2d reads it.
struct Pieces {
  std::vector<ir::Value> images;
  std::vector<int64_t> factors;
  ir::Value gate;
};

bool IsOnlyFor(ir::Value value, const ir::Operation* user) {
  return value.has_one_use() && ir::OnlyFeeds(value, user);
}

bool Gates(ir::Value gate, ir::Value image) {
  const phi::TensorMeta& x = image.meta();
  return x.has_rank(4) && x.dtype == phi::DType::kFloat32 && gate.meta().dtype == x.dtype &&
         gate.meta().dims == phi::Dims{x.dims[0], 1, 1, x.dims[3]};
}

// Takes apart as much of `image` as only `user` reads.
Pieces PiecesOf(ir::Value image, const ir::Operation* user) {
  ir::Value gate;
  if (const auto product = ir::MultiplyOp::Of(image); product && IsOnlyFor(image, user)) {
    const bool first = Gates(product.x(), product.y());
    if (first || Gates(product.y(), product.x())) {
      gate = first ? product.x() : product.y();
      image = first ? product.y() : product.x();
      user = product.operation();
    }
  }
  if (!IsOnlyFor(image, user)) return {{image}, {1}, gate};
  if (const auto concat = ir::FusedUpsampledConcatOp::Of(image)) {
    if (auto images = ir::Members(concat->operand(0)))
      return {*std::move(images), concat.attrs().factors, gate};
  } else if (const auto plain = ir::ConcatOp::Of(image)) {
    if (auto images = ImagesJoinedBy(plain))
      return {*images, std::vector<int64_t>(images->size(), 1), gate};
  }
  return {{image}, {1}, gate};
}

absl::StatusOr<bool> IntoConvolution(ir::Operation* root, ir::Rewriter& rewriter) {
  const std::optional<Stage> conv =
      root->result_count() == 1 ? Stage::Of(root->result()) : std::nullopt;
  if (!conv || !conv->IsUngrouped()) return false;
  Pieces pieces = PiecesOf(conv->input(), root);
  if (pieces.images[0] == conv->input()) return false;
  const phi::FusedConv2dAttrs& window = conv->attrs();
  PROA_ASSIGN_OR_RETURN(
      const auto fused,
      ir::FusedGatheringConv2dOp::Build(rewriter, pieces.images, conv->linear.weights(),
                                        conv->linear.bias, conv->EpilogueOperands(), pieces.gate,
                                        {std::move(pieces.factors), window.strides, window.paddings,
                                         window.padding_algorithm, conv->epilogue()}));
  return rewriter.Replace(root, {fused.out()});
}

}  // namespace

Pass FuseGathering() {
  return {"fuse-gathering", "Has a convolution read the pieces of a concat, and apply a gate.",
          [](ir::Program& program) { return ApplyPatterns(program, {IntoConvolution}); }};
}

}  // namespace proa::passes
