#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/conv_match.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/linear.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/reduce_ops.h"

namespace proa::passes {
namespace {

// Whether it gives the mean of each channel of channels-last images, as [batch, 1, 1, channels].
bool IsChannelMean(const ir::Operation* operation) {
  if (operation->op().is<phi::Pool2dAttrs>()) {
    const auto& attrs = operation->op().as<phi::Pool2dAttrs>();
    const phi::TensorMeta& out = operation->result().meta();
    return attrs.pooling_type == "avg" && attrs.data_format == "NHWC" &&
           attrs.global_pooling != attrs.adaptive && out.dim(1) == 1 && out.dim(2) == 1;
  }
  return operation->op().is<phi::MeanAttrs>() && operation->op().as<phi::MeanAttrs>().keepdim &&
         ir::KnownInts(operation->operand(1)) == phi::Shape{1, 2};
}

// Whether it is one linear map of each pixel, to at least twice as many channels.
bool WidensEachPixel(const Linear& linear) {
  if (!linear.op.is<phi::FusedConv2dAttrs>() || linear.epilogue.chain != phi::Chain() ||
      linear.is_narrow())
    return false;
  const auto& conv = linear.op.as<phi::FusedConv2dAttrs>();
  const std::optional<phi::Shape> filter = linear.weights().meta().shape();
  const auto all = [](const std::vector<int64_t>& sizes, int64_t size) {
    return std::ranges::count(sizes, size) == std::ssize(sizes);
  };
  return conv.data_format == "NHWC" && conv.groups == 1 && all(conv.strides, 1) &&
         all(conv.paddings, 0) && filter && (*filter)[2] * (*filter)[3] == 1 &&
         (*filter)[0] >= 2 * (*filter)[1];
}

// A mean commutes with such a map, and has fewer channels to read before it.
absl::StatusOr<bool> BeforePointwise(const Target& target, ir::Operation* mean,
                                     ir::Rewriter& rewriter) {
  std::optional<Linear> conv = IsChannelMean(mean) ? Linear::Of(mean->operand(0)) : std::nullopt;
  if (!conv || !WidensEachPixel(*conv) || !conv->IsAcceptedBy(target)) return false;
  PROA_ASSIGN_OR_RETURN(conv->operands[0],
                        rewriter.Apply(mean->op(), {conv->operands[0], mean->operand(1)}));
  PROA_ASSIGN_OR_RETURN(const ir::Value means, conv->Build(rewriter));
  return rewriter.Replace(mean, {means});
}

absl::StatusOr<bool> AsSink(const Target& target, ir::Operation* root, ir::Rewriter& rewriter) {
  if (root->result_count() == 0 || root->result(0).type().is_vector() ||
      !root->result(0).meta().has_rank(4))
    return false;
  const std::vector<ir::Use*> uses = root->result(0).uses();
  const auto found = std::ranges::find_if(uses, IsChannelMean, &ir::Use::user);
  std::optional<ConvBlock> block = found == uses.end() ? std::nullopt : ConvBlock::Of(*root);
  if (!block || block->attrs.sums_channels) return false;
  ir::Operation* mean = (*found)->user();
  block->attrs.sums_channels = true;
  PROA_ASSIGN_OR_RETURN(const ir::Operation* built, block->BuildIfAccepted(rewriter, target));
  if (built == nullptr) return false;
  rewriter.Replace(root, {built->result(phi::FusedConvBlockAttrs::kOut)});
  return rewriter.Replace(mean, {built->result(phi::FusedConvBlockAttrs::kMeans)});
}

}  // namespace

Pass HoistChannelMean(const Target& target) {
  const ir::Pattern pattern(nullptr, std::bind_front(BeforePointwise, target));
  return {"hoist-channel-mean",
          "Takes the means of a widening pointwise convolution from those of its input.",
          [pattern](ir::Program& program) { return ApplyPatterns(program, {pattern}); }};
}

Pass FuseChannelMean(const Target& target) {
  const ir::Pattern pattern(nullptr, std::bind_front(AsSink, target));
  return {"fuse-channel-mean",
          "Takes the means of a convolution's channels without reading its result.",
          [pattern](ir::Program& program) { return ApplyPatterns(program, {pattern}); }};
}

}  // namespace proa::passes
