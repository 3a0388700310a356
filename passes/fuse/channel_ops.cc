#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/fused_ops.h"
#include "proa/ir/ops/norm_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

// The shape under which `channels` numbers broadcast along x's channels, if x surely has that many.
std::optional<phi::Shape> ChannelShape(const phi::TensorMeta& x, std::string_view data_format,
                                       int64_t channels) {
  if (x.dtype != phi::DType::kFloat32 || x.rank() < 2) return std::nullopt;
  const int axis = data_format.size() > 2 && data_format.ends_with('C') ? x.rank() - 1 : 1;
  if (x.dims[axis] != channels) return std::nullopt;
  phi::Shape shape(x.rank() - axis, 1);
  shape[0] = channels;
  return shape;
}

bool IsFloatConstant(ir::Value value) {
  return ir::ConstantOf(value) != nullptr && value.meta().dtype == phi::DType::kFloat32;
}

absl::StatusOr<bool> ExpandBatchNorm(ir::BatchNormOp norm, ir::Rewriter& rewriter) {
  const phi::BatchNormAttrs& attrs = norm.attrs();
  const std::vector<ir::Value> operands = norm->operands();
  if (!(attrs.use_global_stats || (attrs.is_test && !attrs.trainable_statistics)) ||
      !OnlyFirstResultUsed(*norm.operation()) ||
      !std::all_of(operands.begin() + 1, operands.end(),
                   [](ir::Value v) { return !v || IsFloatConstant(v); })) {
    return false;
  }
  const int64_t channels = ir::ConstantOf(norm.mean())->numel();
  const std::optional<phi::Shape> shape =
      ChannelShape(norm.x().meta(), attrs.data_format, channels);
  if (!shape) return false;

  const auto at = [](ir::Value value, int64_t c, double absent) {
    return value ? ir::ConstantOf(value)->data<float>()[c] : absent;
  };
  std::vector<float> scale(channels);
  std::vector<float> shift(channels);
  for (int64_t c = 0; c < channels; ++c) {
    const double factor =
        at(norm.scale(), c, 1) / std::sqrt(at(norm.variance(), c, 1) + attrs.epsilon);
    scale[c] = static_cast<float>(factor);
    shift[c] = static_cast<float>(at(norm.bias(), c, 0) - (at(norm.mean(), c, 0) * factor));
    if (!std::isfinite(scale[c]) || !std::isfinite(shift[c])) return false;
  }
  PROA_ASSIGN_OR_RETURN(const auto scales,
                        ir::ConstantOp::Build(rewriter, phi::Tensor::Of<float>(scale, *shape)));
  PROA_ASSIGN_OR_RETURN(const auto shifts,
                        ir::ConstantOp::Build(rewriter, phi::Tensor::Of<float>(shift, *shape)));
  PROA_ASSIGN_OR_RETURN(const auto scaled, ir::MultiplyOp::Build(rewriter, norm.x(), scales.out()));
  return rewriter.ReplaceWith(norm.operation(), phi::AddAttrs{}, {scaled.out(), shifts.out()});
}

absl::StatusOr<bool> ExpandPrelu(ir::PreluOp prelu, ir::Rewriter& rewriter) {
  if (!IsFloatConstant(prelu.alpha()) || prelu.x().meta().dtype != phi::DType::kFloat32)
    return false;
  const phi::Tensor& alpha = *ir::ConstantOf(prelu.alpha());
  if (prelu.attrs().mode == "all") {
    return rewriter.ReplaceWith(prelu.operation(), phi::LeakyReluAttrs{*alpha.data<float>()},
                                {prelu.x()});
  }
  const std::optional<phi::Shape> shape =
      ChannelShape(prelu.x().meta(), prelu.attrs().data_format, alpha.numel());
  if (prelu.attrs().mode != "channel" || !shape) return false;
  PROA_ASSIGN_OR_RETURN(const auto slopes, ir::ConstantOp::Build(rewriter, alpha.Reshaped(*shape)));
  PROA_ASSIGN_OR_RETURN(
      const auto fused,
      ir::FusedElementwiseOp::Build(rewriter, {prelu.x(), slopes.out()}, {.chain = "prelu $0 $1"}));
  return rewriter.Replace(prelu.operation(), {fused.out()});
}

}  // namespace

Pass ExpandChannelOps() {
  return {
      "expand-channel-ops", "Rewrites constant batch_norm and prelu as elementwise ops.",
      [](ir::Program& program) { return ApplyPatterns(program, {ExpandBatchNorm, ExpandPrelu}); }};
}

}  // namespace proa::passes
