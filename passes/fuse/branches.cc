#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/linear.h"
#include "proa/passes/fuse/numbers.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::passes {
namespace {

// A convolution with constant weights and no epilogue.
struct Branch {
  static std::optional<Branch> Of(ir::Value value, const ir::Operation* user) {
    std::optional<Linear> linear = Linear::Of(value);
    if (!linear || !linear->op.is<phi::FusedConv2dAttrs>() || !ir::OnlyFeeds(value, user) ||
        linear->is_narrow() || !linear->epilogue.chain.steps.empty() ||
        linear->epilogue.inputs.size() > 1 ||
        (linear->bias && ir::ConstantOf(linear->bias) == nullptr)) {
      return std::nullopt;
    }
    const phi::Tensor* filter = ir::ConstantOf(linear->weights());
    const auto spec = phi::ConvSpec::Of(linear->op.as<phi::FusedConv2dAttrs>());
    if (filter == nullptr || !spec.ok()) return std::nullopt;
    return Branch{*std::move(linear), *spec, filter};
  }

  Linear linear;
  phi::ConvSpec spec;
  const phi::Tensor* filter;
};

// The tap of `outer` that the first of `inner` lies on, if all of its windows lie within the
// other's.
std::optional<std::array<int64_t, 2>> PlaceWithin(const Branch& inner, const Branch& outer) {
  if (inner.linear.operands[0] != outer.linear.operands[0] ||
      inner.spec.layout != outer.spec.layout || inner.spec.groups != outer.spec.groups ||
      inner.filter->dim(0) != outer.filter->dim(0)) {
    return std::nullopt;
  }
  std::array<int64_t, 2> place{};
  for (int i = 0; i < 2; ++i) {
    const phi::AxisSpec& own = inner.spec.axes[i];
    const phi::AxisSpec& other = outer.spec.axes[i];
    const int64_t taps = inner.filter->dim(2 + i);
    place[i] = (other.pad_begin - own.pad_begin) / other.dilation;
    const int64_t after = outer.filter->dim(2 + i) - taps - place[i];
    if (own.algorithm != phi::PaddingAlgorithm::kExplicit || other.algorithm != own.algorithm ||
        own.stride != other.stride || (own.dilation != other.dilation && taps > 1) ||
        place[i] < 0 || after < 0 || other.pad_begin != own.pad_begin + place[i] * other.dilation ||
        other.pad_end != own.pad_end + after * other.dilation) {
      return std::nullopt;
    }
  }
  return place;
}

absl::StatusOr<ir::Value> Constant(const std::vector<float>& numbers, const phi::Tensor& like,
                                   ir::Rewriter& rewriter) {
  PROA_ASSIGN_OR_RETURN(phi::Tensor tensor, TensorOf(numbers, like.dtype(),
                                                     {like.shape().begin(), like.shape().end()}));
  return rewriter.Apply(ir::ConstantAttrs{std::move(tensor)}, {});
}

absl::StatusOr<ir::Value> Merged(const Branch& inner, std::array<int64_t, 2> place,
                                 const Branch& outer, ir::Rewriter& rewriter) {
  Linear merged = outer.linear;
  std::vector<float> taps = NumbersOf(*outer.filter);
  const std::vector<float> more = NumbersOf(*inner.filter);
  const int64_t height = inner.filter->dim(2);
  const int64_t width = inner.filter->dim(3);
  for (int64_t i = 0; i < std::ssize(more); ++i) {
    const int64_t row = i / width / height * outer.filter->dim(2) + place[0] + i / width % height;
    taps[row * outer.filter->dim(3) + place[1] + i % width] += more[i];
  }
  PROA_ASSIGN_OR_RETURN(merged.weights(), Constant(taps, *outer.filter, rewriter));
  if (merged.bias && inner.linear.bias) {
    std::vector<float> bias = NumbersOf(*ir::ConstantOf(merged.bias));
    std::ranges::transform(bias, NumbersOf(*ir::ConstantOf(inner.linear.bias)), bias.begin(),
                           std::plus());
    PROA_ASSIGN_OR_RETURN(merged.bias, Constant(bias, *ir::ConstantOf(merged.bias), rewriter));
  } else if (inner.linear.bias) {
    merged.bias = inner.linear.bias;
  }
  return merged.Build(rewriter);
}

absl::StatusOr<bool> Merge(const Target& target, ir::Operation* add, ir::Rewriter& rewriter) {
  std::optional<Branch> inner = Branch::Of(add->operand(0), add);
  std::optional<Branch> outer = Branch::Of(add->operand(1), add);
  if (!inner || !outer) return false;
  if (inner->filter->numel() > outer->filter->numel()) std::swap(inner, outer);
  const auto place = PlaceWithin(*inner, *outer);
  if (!place || !outer->linear.IsAcceptedBy(target)) return false;
  PROA_ASSIGN_OR_RETURN(const ir::Value merged, Merged(*inner, *place, *outer, rewriter));
  return rewriter.Replace(add, {merged});
}

}  // namespace

Pass MergeBranches(const Target& target) {
  const ir::Pattern merge(&phi::AddAttrs::Def(), std::bind_front(Merge, target));
  return {"merge-branches", "Makes one convolution of two that read one image and are added.",
          [merge](ir::Program& program) { return ApplyPatterns(program, {merge}); }};
}

}  // namespace proa::passes
