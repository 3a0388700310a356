#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/expression.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/linear.h"
#include "proa/passes/fuse/numbers.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/support/reciprocal.h"

namespace proa::passes {
namespace {

using Opcode = phi::Chain::Opcode;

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
  if (weights == nullptr || weights->numel() == 0 || result.rank() < 1) return std::nullopt;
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

// A constant's number for each channel, if it varies along no other axis and enlarges nothing.
std::optional<std::vector<float>> PerChannel(ir::Value value, const Channels& channels, int rank) {
  const phi::Tensor* tensor = ir::ConstantOf(value);
  if (tensor == nullptr || tensor->rank() > rank) return std::nullopt;
  if (tensor->numel() == 1) return std::vector<float>(channels.count(), NumbersOf(*tensor)[0]);
  const int axis = channels.axis - (rank - tensor->rank());
  if (axis < 0 || tensor->dim(axis) != channels.count() || tensor->numel() != channels.count())
    return std::nullopt;
  return NumbersOf(*tensor);
}

struct Affine {
  std::vector<float> scale;
  std::vector<float> shift;
};

std::optional<Affine> AffineOf(const Expression& expression, ir::Value x,
                               const Channels& channels) {
  if (expression.chain.steps.size() != 1) return std::nullopt;
  const phi::Chain::Step step = expression.chain.steps[0];
  const auto all = [&](float number) { return std::vector<float>(channels.count(), number); };
  if (step.opcode == Opcode::kAffine && expression.inputs.size() == 1)
    return Affine{all(step.alpha), all(step.beta)};
  if (!step.binary() || expression.inputs.size() != 2 || step.a == step.b) return std::nullopt;

  const bool x_first = expression.inputs[step.a] == x;
  std::optional<std::vector<float>> other =
      PerChannel(expression.inputs[x_first ? step.b : step.a], channels, x.meta().rank());
  if (!other) return std::nullopt;
  if (step.opcode == Opcode::kAdd) return Affine{all(1), *other};
  if (step.opcode == Opcode::kMultiply) return Affine{*other, all(0)};
  if (step.opcode == Opcode::kSubtract && !x_first) return Affine{all(-1), *other};
  if (!x_first || (step.opcode != Opcode::kSubtract && step.opcode != Opcode::kDivide))
    return std::nullopt;
  if (step.opcode == Opcode::kDivide && !std::ranges::all_of(*other, phi::HasExactReciprocal))
    return std::nullopt;
  for (float& number : *other) number = step.opcode == Opcode::kDivide ? 1 / number : -number;
  return step.opcode == Opcode::kDivide ? Affine{*other, all(0)} : Affine{all(1), *other};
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
  if (!expression) return false;
  for (const ir::Value x : expression->inputs) {
    const std::optional<Linear> linear = Linear::Of(x);
    if (!linear || !OnlyFeeds(x, user) || !linear->epilogue.chain.steps.empty() ||
        linear->epilogue.inputs.size() > 1 ||
        (linear->bias && ir::ConstantOf(linear->bias) == nullptr)) {
      continue;
    }
    const std::optional<Channels> channels = ChannelsOf(*linear, x.meta());
    const std::optional<Affine> affine =
        channels ? AffineOf(*expression, x, *channels) : std::nullopt;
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
