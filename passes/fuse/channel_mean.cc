#include <algorithm>
#include <optional>
#include <vector>

#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/conv_match.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/reduce_ops.h"

namespace proa::passes {
namespace {

// Whether it gives the mean of each channel of channels-last images, as [batch, 1, 1, channels].
bool IsSqueeze(const ir::Operation* operation) {
  if (operation->op().is<phi::Pool2dAttrs>()) {
    const auto& attrs = operation->op().as<phi::Pool2dAttrs>();
    const phi::TensorMeta& out = operation->result().meta();
    return attrs.pooling_type == "avg" && attrs.data_format == "NHWC" &&
           attrs.global_pooling != attrs.adaptive && out.dim(1) == 1 && out.dim(2) == 1;
  }
  return operation->op().is<phi::MeanAttrs>() && operation->op().as<phi::MeanAttrs>().keepdim &&
         ir::KnownInts(operation->operand(1)) == phi::Shape{1, 2};
}

// A mean passes through a linear map of each pixel, to where there are fewer channels to read.
absl::StatusOr<bool> BeforePointwise(ir::Operation* squeeze, ir::Rewriter& rewriter) {
  std::optional<Stage> conv = IsSqueeze(squeeze) ? Stage::Of(squeeze->operand(0)) : std::nullopt;
  if (!conv || !conv->IsPointwise() || !conv->linear.epilogue.chain.steps.empty() ||
      !conv->EpilogueOperands().empty() || conv->filter->dim(0) < 2 * conv->filter->dim(1)) {
    return false;
  }
  PROA_ASSIGN_OR_RETURN(conv->linear.operands[0],
                        rewriter.Apply(squeeze->op(), {conv->input(), squeeze->operand(1)}));
  PROA_ASSIGN_OR_RETURN(const ir::Value means, conv->linear.Build(rewriter));
  return rewriter.Replace(squeeze, {means});
}

absl::StatusOr<bool> InsideDepthwise(ir::Operation* conv, ir::Rewriter& rewriter) {
  const std::optional<Stage> depthwise =
      conv->result_count() == 1 ? Stage::Of(conv->result()) : std::nullopt;
  if (!depthwise || !depthwise->IsDepthwise() || !depthwise->CanBeInner()) return false;
  const std::vector<ir::Use*> uses = conv->result().uses();
  const auto found = std::ranges::find_if(uses, IsSqueeze, &ir::Use::user);
  if (found == uses.end()) return false;
  ir::Operation* squeeze = (*found)->user();
  const std::optional<Stage> expand = depthwise->Expansion(conv);
  const phi::FusedConv2dAttrs& window = depthwise->attrs();
  PROA_ASSIGN_OR_RETURN(
      const ir::Operation* fused,
      rewriter.Create(
          phi::FusedSqueezedConv2dAttrs{window.strides, window.paddings, window.padding_algorithm,
                                        window.dilations, expand ? expand->epilogue() : "",
                                        depthwise->epilogue()},
          {(expand ? *expand : *depthwise).input(), expand ? expand->linear.weights() : ir::Value(),
           expand ? expand->linear.bias : ir::Value(), depthwise->linear.weights(),
           depthwise->linear.bias}));
  rewriter.Replace(conv, {fused->result(0)});
  return rewriter.Replace(squeeze, {fused->result(1)});
}

}  // namespace

Pass FuseSqueeze() {
  return {"fuse-squeeze", "Takes the means of a convolution's channels without reading its result.",
          [](ir::Program& program) {
            return ApplyPatterns(program, {BeforePointwise, InsideDepthwise});
          }};
}

}  // namespace proa::passes
