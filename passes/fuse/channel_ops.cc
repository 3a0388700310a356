#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/fused_ops.h"
#include "proa/ir/ops/norm_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/numbers.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

using Opcode = phi::Chain::Opcode;

// The shape under which `channels` numbers broadcast along x's channels, if x surely has that many.
std::optional<phi::Shape> ChannelShape(const phi::TensorMeta& x, std::string_view data_format,
                                       int64_t channels) {
  if (x.rank() < 2) return std::nullopt;
  const int axis = data_format.size() > 2 && data_format.ends_with('C') ? x.rank() - 1 : 1;
  if (x.dims[axis] != channels) return std::nullopt;
  phi::Shape shape(x.rank() - axis, 1);
  shape[0] = channels;
  return shape;
}

// Expanding is only of use where the pieces can then join a chain.
bool CanBeChained(ir::Value x, const Target& target) {
  return x.meta().dtype == phi::DType::kFloat32 &&
         target.Accepts(phi::FusedElementwiseAttrs{{1, {{Opcode::kAffine}}}}, {x});
}

absl::StatusOr<bool> ExpandBatchNorm(const Target& target, ir::Operation* root,
                                     ir::Rewriter& rewriter) {
  const ir::BatchNormOp norm(root);
  const phi::BatchNormAttrs& attrs = norm.attrs();
  const std::vector<ir::Value> operands = norm->operands();
  if (!(attrs.use_global_stats || (attrs.is_test && !attrs.trainable_statistics)) ||
      !OnlyFirstResultUsed(*root) ||
      !std::all_of(operands.begin() + 1, operands.end(),
                   [](ir::Value v) { return !v || ir::ConstantOf(v) != nullptr; })) {
    return false;
  }
  const int64_t channels = ir::ConstantOf(norm.mean())->numel();
  const std::optional<phi::Shape> shape =
      ChannelShape(norm.x().meta(), attrs.data_format, channels);
  if (!shape || !CanBeChained(norm.x(), target)) return false;

  const auto numbers = [&](ir::Value value, float absent) {
    return value ? NumbersOf(*ir::ConstantOf(value)) : std::vector(channels, absent);
  };
  const std::vector<float> mean = numbers(norm.mean(), 0);
  const std::vector<float> variance = numbers(norm.variance(), 1);
  std::vector<float> scale = numbers(norm.scale(), 1);
  std::vector<float> shift = numbers(norm.bias(), 0);
  for (int64_t c = 0; c < channels; ++c) {
    const double factor = scale[c] / std::sqrt(double{variance[c]} + attrs.epsilon);
    scale[c] = static_cast<float>(factor);
    shift[c] = static_cast<float>(shift[c] - (mean[c] * factor));
    if (!std::isfinite(scale[c]) || !std::isfinite(shift[c])) return false;
  }
  const auto constant = [&](const std::vector<float>& values) -> absl::StatusOr<ir::Value> {
    PROA_ASSIGN_OR_RETURN(phi::Tensor tensor, TensorOf(values, norm.x().meta().dtype, *shape));
    return rewriter.Apply(ir::ConstantAttrs{std::move(tensor)}, {});
  };
  PROA_ASSIGN_OR_RETURN(const ir::Value scales, constant(scale));
  PROA_ASSIGN_OR_RETURN(const ir::Value shifts, constant(shift));
  PROA_ASSIGN_OR_RETURN(const auto scaled, ir::MultiplyOp::Build(rewriter, norm.x(), scales));
  return rewriter.ReplaceWith(root, phi::AddAttrs{}, {scaled.out(), shifts});
}

absl::StatusOr<bool> ExpandPrelu(const Target& target, ir::Operation* root,
                                 ir::Rewriter& rewriter) {
  const ir::PreluOp prelu(root);
  if (ir::ConstantOf(prelu.alpha()) == nullptr || !CanBeChained(prelu.x(), target)) return false;
  const phi::Tensor& alpha = *ir::ConstantOf(prelu.alpha());
  if (prelu.attrs().mode == "all") {
    return rewriter.ReplaceWith(root, phi::LeakyReluAttrs{NumbersOf(alpha)[0]}, {prelu.x()});
  }
  const std::optional<phi::Shape> shape =
      ChannelShape(prelu.x().meta(), prelu.attrs().data_format, alpha.numel());
  if (prelu.attrs().mode != "channel" || !shape) return false;
  PROA_ASSIGN_OR_RETURN(const auto slopes, ir::ConstantOp::Build(rewriter, alpha.Reshaped(*shape)));
  PROA_ASSIGN_OR_RETURN(const auto fused,
                        ir::FusedElementwiseOp::Build(rewriter, {prelu.x(), slopes.out()},
                                                      {.chain = {2, {{Opcode::kPrelu, 0, 1}}}}));
  return rewriter.Replace(root, {fused.out()});
}

}  // namespace

Pass ExpandChannelOps(const Target& target) {
  const std::vector<ir::Pattern> patterns = {
      {&phi::BatchNormAttrs::Def(), std::bind_front(ExpandBatchNorm, target)},
      {&phi::PreluAttrs::Def(), std::bind_front(ExpandPrelu, target)}};
  return {"expand-channel-ops", "Rewrites constant batch_norm and prelu as elementwise ops.",
          [patterns](ir::Program& program) { return ApplyPatterns(program, patterns); }};
}

}  // namespace proa::passes
