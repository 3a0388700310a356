#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "proa/phi/ops/indexing_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using Axes = std::vector<int64_t>;

// `grad`, less the part that the op overwrote.
template <typename Attrs>
Operand Untouched(const Attrs& attrs, const GradientContext& context) {
  return math::SetValue(
      context.grad(0), context.inputs(Attrs::kStarts), context.inputs(Attrs::kEnds),
      context.inputs(Attrs::kSteps),
      {.axes = attrs.axes, .decrease_axes = attrs.decrease_axes, .shape = {1}, .values = {0}});
}

Axes SortedAxes(const Operand& x, Axes axes) {
  for (int64_t& axis : axes) axis = math::AxisOf(x, axis);
  std::ranges::sort(axes);
  return axes;
}

// On an axis that is dropped, -1:0 is the last position; to strided_slice it is none.
math::Ints Ends(const SetValueWithTensorAttrs& attrs, const Axes& dropped,
                const GradientContext& context) {
  using A = SetValueWithTensorAttrs;
  if (dropped.empty()) return context.inputs(A::kEnds);
  const Operand grad = context.grad(0);
  Axes is_dropped;
  for (const int64_t axis : attrs.axes) {
    is_dropped.push_back(std::ranges::count(dropped, math::AxisOf(grad, axis)));
  }
  const auto row = [&](int input) {
    return math::Joined(context.emitter(), context.inputs(input));
  };
  const Operand ends = row(A::kEnds);
  const Operand forward_index =
      math::LogicalAnd(math::Joined(context.emitter(), is_dropped) > 0, row(A::kSteps) > 0);
  const Operand last =
      math::LogicalAnd(forward_index, math::Equal(row(A::kStarts), math::Like(ends, -1)));
  return math::Where(last, math::Like(ends, std::numeric_limits<int64_t>::max()), ends);
}

// The part of `grad` that the op overwrote, in the shape that the values were broadcast to.
Operand Overwritten(const SetValueWithTensorAttrs& attrs, const GradientContext& context) {
  using A = SetValueWithTensorAttrs;
  const Operand grad = context.grad(0);
  const Axes dropped = SortedAxes(grad, attrs.decrease_axes);
  Operand part = math::StridedSlice(grad, context.inputs(A::kStarts), Ends(attrs, dropped, context),
                                    context.inputs(A::kSteps), {.axes = attrs.axes});
  // Unlike squeeze, this has a known rank when the sizes are unknown.
  if (!dropped.empty()) part = math::Sum(part, dropped);
  Axes added = attrs.none_axes;
  std::ranges::sort(added);
  for (int i = 0; i < std::ssize(added); ++i) {
    const int64_t before = std::min<int64_t>(added[i], grad.rank());
    added[i] = before + i - (std::ranges::lower_bound(dropped, before) - dropped.begin());
  }
  // The values may have more leading 1s.
  for (auto rank = part.rank() + std::ssize(added); rank < context.meta(A::kValues).rank();
       ++rank) {
    added.push_back(0);
  }
  return added.empty() ? part : math::Unsqueeze(part, added);
}

}  // namespace

void SliceGradient(const SliceAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(0);
  const Operand zeros = math::Fill(context.emitter(), context.shape(0), 0, grad.dtype());
  context.Set(
      0, math::SetValueWithTensor(zeros, grad, context.inputs(SliceAttrs::kStarts),
                                  context.inputs(SliceAttrs::kEnds), Axes(attrs.axes.size(), 1),
                                  {.axes = attrs.axes, .decrease_axes = attrs.decrease_axis}));
}

void SetValueGradient(const SetValueAttrs& attrs, GradientContext& context) {
  context.Set(0, Untouched(attrs, context));
}

void SetValueWithTensorGradient(const SetValueWithTensorAttrs& attrs, GradientContext& context) {
  using A = SetValueWithTensorAttrs;
  if (context.needs(A::kValues)) {
    context.Set(A::kValues, math::SumTo(Overwritten(attrs, context), context.shape(A::kValues)));
  }
  if (context.needs(A::kX)) context.Set(A::kX, Untouched(attrs, context));
}

void EmbeddingGradient(const EmbeddingAttrs& attrs, GradientContext& context) {
  context.Set(
      EmbeddingAttrs::kWeight,
      math::EmbeddingGrad(context.input(EmbeddingAttrs::kX), context.input(EmbeddingAttrs::kWeight),
                          context.grad(0), {.padding_idx = attrs.padding_idx}));
}

void TriuGradient(const TriuAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Triu(context.grad(0), attrs));
}

void TrilGradient(const TrilAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Tril(context.grad(0), attrs));
}

}  // namespace proa::phi
