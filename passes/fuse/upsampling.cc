#include <optional>
#include <vector>

#include "proa/ir/ops/fused_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/ops/resize_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/expression.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/images.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

// By how much `value` is an enlarged image that only `user` reads; 1 if it is not. With a power of
// 2, no rounding can move a pixel.
int64_t FactorOf(ir::Value value, const ir::Operation* user) {
  const auto resize = ir::NearestInterpOp::Of(value);
  if (!resize || !ir::OnlyFeeds(value, user) || resize.out_size() || resize.size_tensor() ||
      resize.scale_tensor())
    return 1;
  const phi::NearestInterpAttrs& attrs = resize.attrs();
  for (int64_t factor = 2; factor <= 64 && attrs.data_format == "NHWC" && !attrs.align_corners;
       factor *= 2) {
    if (attrs.scale == std::vector(2, static_cast<double>(factor))) return factor;
  }
  return 1;
}

// Puts the small images in place of the enlarged ones, and gives the factors; or nothing if there
// are none.
std::optional<std::vector<int64_t>> Shrink(std::vector<ir::Value>& operands,
                                           const ir::Operation* user, bool one_factor) {
  const phi::TensorMeta& result = user->result().meta();
  if (!result.has_rank(4) || result.dtype != phi::DType::kFloat32) return std::nullopt;
  std::vector<int64_t> factors;
  int64_t first = 1;
  for (ir::Value& operand : operands) {
    int64_t factor = FactorOf(operand, user);
    if (first == 1) first = factor;
    if (one_factor && factor != first) factor = 1;
    if (factor > 1) operand = operand.defining_op()->operand(0);
    factors.push_back(factor);
  }
  return first > 1 ? std::optional(factors) : std::nullopt;
}

absl::StatusOr<bool> IntoChain(ir::Operation* user, ir::Rewriter& rewriter) {
  std::optional<Expression> expression = ExpressionOf(*user);
  if (!expression) return false;
  const auto factors = Shrink(expression->inputs, user, /*one_factor=*/true);
  if (!factors) return false;
  PROA_ASSIGN_OR_RETURN(const auto fused, ir::FusedUpsampledElementwiseOp::Build(
                                              rewriter, expression->inputs,
                                              {*factors, expression->chain.ToString()}));
  return rewriter.Replace(user, {fused.out()});
}

absl::StatusOr<bool> IntoConcat(ir::ConcatOp concat, ir::Rewriter& rewriter) {
  std::optional<std::vector<ir::Value>> images = ImagesJoinedBy(concat);
  if (!images) return false;
  const auto factors = Shrink(*images, concat.operation(), /*one_factor=*/false);
  if (!factors) return false;
  PROA_ASSIGN_OR_RETURN(const auto fused,
                        ir::FusedUpsampledConcatOp::Build(rewriter, *images, {*factors}));
  return rewriter.Replace(concat.operation(), {fused.out()});
}

}  // namespace

Pass FuseUpsampling() {
  return {"fuse-upsampling", "Has chains and concats read an image as if it were enlarged.",
          [](ir::Program& program) { return ApplyPatterns(program, {IntoChain, IntoConcat}); }};
}

}  // namespace proa::passes
