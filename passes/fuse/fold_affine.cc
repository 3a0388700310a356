#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/affine.h"
#include "proa/passes/fuse/expression.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/linear.h"
#include "proa/passes/fuse/numbers.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

// The weights as [groups, outer, channels in a group, inner], and the channels' axis in the result.
struct Channels {
  int64_t count() const { return groups * per_group; }

  int axis = 0;
  int64_t groups = 1;
  int64_t outer = 1;
  int64_t per_group = 0;
  int64_t inner = 1;
};

std::optional<Channels> ChannelsOf(const Linear& linear, const phi::TensorMeta& result) {
  const phi::Tensor* weights = ir::ConstantOf(linear.weights());
  if (weights == nullptr || weights->numel() == 0 || result.rank() < 1 || linear.is_narrow())
    return std::nullopt;
  const absl::Span<const int64_t> dims = weights->shape();
  const auto axis = [](const auto& attrs) { return attrs.data_format == "NHWC" ? 3 : 1; };
  if (linear.op.is<phi::FusedConv2dAttrs>()) {
    return Channels{axis(linear.op.as<phi::FusedConv2dAttrs>()), 1, 1, dims[0],
                    phi::Product(dims.subspan(1))};
  }
  if (linear.op.is<phi::FusedConv2dTransposeAttrs>()) {
    const auto& attrs = linear.op.as<phi::FusedConv2dTransposeAttrs>();
    return Channels{axis(attrs), attrs.groups, dims[0] / attrs.groups, dims[1], dims[2] * dims[3]};
  }
  if (dims.size() != 2) return std::nullopt;
  if (linear.op.as<phi::FusedMatmulAttrs>().transpose_y)
    return Channels{result.rank() - 1, 1, 1, dims[0], dims[1]};
  return Channels{result.rank() - 1, 1, dims[0], dims[1], 1};
}

absl::StatusOr<phi::Tensor> Scaled(ir::Value weights, const Channels& channels,
                                   const std::vector<float>& scale) {
  const phi::Tensor& old = *ir::ConstantOf(weights);
  // The only user is about to go, and a second copy of every weight would double a model's memory.
  const bool reuse = weights.has_one_use() && old.unique();
  PROA_ASSIGN_OR_RETURN(phi::Tensor scaled, reuse ? old : phi::Tensor::CopyOf(old.view()));
  VisitDType(scaled.dtype(), [&]<typename T>() {
    T* next = scaled.data<T>();
    for (int64_t row = 0; row < channels.groups * channels.outer; ++row) {
      for (const float factor : absl::MakeConstSpan(scale).subspan(
               row / channels.outer * channels.per_group, channels.per_group)) {
        for (int64_t i = 0; i < channels.inner; ++i, ++next)
          *next = phi::Convert<T>(phi::Convert<float>(*next) * factor);
      }
    }
  });
  return scaled;
}

// Infinite factors would turn a sum of finite terms into NaN.
bool IsFinite(const std::vector<float>& numbers) {
  return std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); });
}

absl::StatusOr<bool> FoldInto(Linear linear, const Channels& channels, Affine affine,
                              ir::Operation* user, ir::Rewriter& rewriter) {
  if (linear.bias) {
    const std::vector<float> bias = NumbersOf(*ir::ConstantOf(linear.bias));
    for (int64_t c = 0; c < channels.count(); ++c) affine.shift[c] += bias[c] * affine.scale[c];
  }
  if (std::ranges::count(affine.scale, 1.0F) < channels.count()) {
    PROA_ASSIGN_OR_RETURN(phi::Tensor weights, Scaled(linear.weights(), channels, affine.scale));
    PROA_ASSIGN_OR_RETURN(linear.weights(),
                          rewriter.Apply(ir::ConstantAttrs{std::move(weights)}, {}));
  }
  PROA_ASSIGN_OR_RETURN(phi::Tensor bias,
                        TensorOf(affine.shift, linear.weights().meta().dtype, {channels.count()}));
  PROA_ASSIGN_OR_RETURN(linear.bias, rewriter.Apply(ir::ConstantAttrs{std::move(bias)}, {}));
  PROA_ASSIGN_OR_RETURN(const ir::Value folded, linear.Build(rewriter));
  return rewriter.Replace(user, {folded});
}

absl::StatusOr<bool> Fold(const Target& target, ir::Operation* user, ir::Rewriter& rewriter) {
  const std::optional<Expression> expression = ExpressionOf(*user);
  if (!expression || expression->chain.steps.size() != 1) return false;
  for (const ir::Value x : expression->inputs) {
    const std::optional<Linear> linear = Linear::Of(x);
    if (!linear || !OnlyFeeds(x, user) || !linear->epilogue.chain.steps.empty() ||
        linear->epilogue.inputs.size() > 1 ||
        (linear->bias && ir::ConstantOf(linear->bias) == nullptr)) {
      continue;
    }
    const std::optional<Channels> channels = ChannelsOf(*linear, x.meta());
    const std::optional<Affine> affine =
        channels ? AffineOf(*expression, x, channels->axis, channels->count()) : std::nullopt;
    if (channels && affine && IsFinite(affine->scale) && linear->IsAcceptedBy(target))
      return FoldInto(*linear, *channels, *affine, user, rewriter);
  }
  return false;
}

}  // namespace

Pass FoldAffine(const Target& target) {
  const ir::Pattern pattern(nullptr, std::bind_front(Fold, target));
  return {"fold-affine", "Folds constant scales and shifts into weights and biases.",
          [pattern](ir::Program& program) { return ApplyPatterns(program, {pattern}); }};
}

}  // namespace proa::passes
