#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/ops/manipulation_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

constexpr int64_t kToTheEnd = std::numeric_limits<int64_t>::max();

// `ints`, after as many ones as make them `rank`.
Operand WithLeadingOnes(Emitter& emitter, math::Ints ints, int rank) {
  ints.parts.insert(ints.parts.begin(), rank, 1);
  return math::Slice(adjoint::Joined(emitter, ints), {-rank}, {kToTheEnd}, {.axes = {0}});
}

void ViewGradient(GradientContext& context) {
  context.Set(0, math::Reshape(context.grad(0), context.shape(0)));
}

void SetAll(GradientContext& context, const OperandList& gradients) {
  for (int i = 0; i < std::ssize(gradients); ++i) context.Set(0, gradients[i], i);
}

// The size of each input along the axis. The axis is an operand, which a rule cannot read, but the
// shapes nearly always show it.
math::Ints Sections(const GradientContext& context) {
  const TensorMeta whole = context.grad(0).meta();
  std::optional<int> axis;
  for (int i = 0; i < whole.rank(); ++i) {
    if (Differ(whole.dims[i], context.meta(0).dim(i))) axis = i;
  }
  math::Ints sections;
  for (int member = 0; member < context.count(0); ++member) {
    const math::Ints shape = context.shape(0, member);
    if (axis && context.meta(0, member).ranked) {
      sections.parts.push_back(shape.parts[*axis]);
    } else {
      const Operand index = math::Joined(context.emitter(), context.input(ConcatAttrs::kAxis));
      sections.parts.emplace_back(math::Gather(math::Joined(context.emitter(), shape), index, 0));
    }
  }
  return sections;
}

math::Number Total(Emitter& emitter, const math::Ints& sizes) {
  int64_t total = 0;
  for (const math::Number& size : sizes.parts) {
    if (size.tensor) return math::Sum(math::Joined(emitter, sizes), {0}, {.keepdim = true});
    total += size.literal.as<int64_t>();
  }
  return total;
}

// One split takes only so many sections, so more are cut in groups.
OperandList SplitInGroups(const Operand& x, const math::Ints& sections, const Operand& axis) {
  const int64_t count = std::ssize(sections.parts);
  if (count <= kMaxIntArray) return math::Split(x, sections, axis);
  std::vector<math::Ints> groups;
  math::Ints totals;
  for (int64_t first = 0; first < count; first += kMaxIntArray) {
    groups.emplace_back().parts.assign(
        sections.parts.begin() + first,
        sections.parts.begin() + std::min(first + kMaxIntArray, count));
    totals.parts.push_back(Total(x.emitter(), groups.back()));
  }
  const OperandList coarse = SplitInGroups(x, totals, axis);
  OperandList pieces;
  for (size_t i = 0; i < groups.size(); ++i) {
    for (Operand& piece : math::Split(coarse[i], groups[i], axis))
      pieces.push_back(std::move(piece));
  }
  return pieces;
}

}  // namespace

void AssignGradient(const AssignAttrs& attrs, GradientContext& context) {
  context.Set(0, context.grad(0));
}

// The tape moves each gradient to the device of its tensor.
void CopyToGradient(const CopyToAttrs& attrs, GradientContext& context) {
  context.Set(0, context.grad(0));
}

void ReshapeGradient(const ReshapeAttrs& attrs, GradientContext& context) { ViewGradient(context); }

void FlattenGradient(const FlattenAttrs& attrs, GradientContext& context) { ViewGradient(context); }

void SqueezeGradient(const SqueezeAttrs& attrs, GradientContext& context) { ViewGradient(context); }

void UnsqueezeGradient(const UnsqueezeAttrs& attrs, GradientContext& context) {
  ViewGradient(context);
}

void TransposeGradient(const TransposeAttrs& attrs, GradientContext& context) {
  const int64_t rank = std::ssize(attrs.perm);
  std::vector<int64_t> inverse(rank);
  for (int64_t i = 0; i < rank; ++i) inverse[(attrs.perm[i] + rank) % rank] = i;
  context.Set(0, math::Transpose(context.grad(0), {.perm = std::move(inverse)}));
}

void TransferLayoutGradient(const TransferLayoutAttrs& attrs, GradientContext& context) {
  const auto own =
      static_cast<int32_t>(context.meta(0).layout == Layout::kNhwc ? Layout::kNhwc : Layout::kNchw);
  const int32_t from = attrs.src_layout > 0 ? attrs.src_layout : own;
  const int32_t to = attrs.dst_layout > 0 ? attrs.dst_layout : from;
  context.Set(0, math::TransferLayout(context.grad(0), {.src_layout = to, .dst_layout = from}));
}

void ConcatGradient(const ConcatAttrs& attrs, GradientContext& context) {
  SetAll(context,
         SplitInGroups(context.grad(0), Sections(context), context.input(ConcatAttrs::kAxis)));
}

void StackGradient(const StackAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(0);
  if (grad.meta().ranked && grad.meta().dims[math::AxisOf(grad, attrs.axis)].is_number()) {
    SetAll(context, math::Unbind(grad, {.axis = attrs.axis}));
    return;
  }
  const OperandList pieces = math::SplitWithNum(grad, attrs.axis, {.num = context.count(0)});
  for (int i = 0; i < context.count(0); ++i) {
    if (context.needs(0, i)) context.Set(0, math::Reshape(pieces[i], context.shape(0, i)), i);
  }
}

void SplitGradient(const SplitAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Concat(context.grads(0), context.input(SplitAttrs::kAxis)));
}

void SplitWithNumGradient(const SplitWithNumAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Concat(context.grads(0), context.input(SplitWithNumAttrs::kAxis)));
}

void UnbindGradient(const UnbindAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Stack(context.grads(0), {.axis = attrs.axis}));
}

void ExpandGradient(const ExpandAttrs& attrs, GradientContext& context) {
  adjoint::SetSummed(context, ExpandAttrs::kX, context.grad(ExpandAttrs::kOut));
}

void ExpandAsGradient(const ExpandAsAttrs& attrs, GradientContext& context) {
  if (!context.needs(ExpandAsAttrs::kX)) return;
  adjoint::SetSummed(context, ExpandAsAttrs::kX, context.grad(ExpandAsAttrs::kOut));
}

// Each axis of the gradient is cut in two, the repeats and x's own, and the former are summed.
void TileGradient(const TileAttrs& attrs, GradientContext& context) {
  Operand grad = context.grad(TileAttrs::kOut);
  if (const int rank = grad.rank(); rank > 0) {
    Emitter& emitter = context.emitter();
    const Operand pairs =
        math::Stack({WithLeadingOnes(emitter, context.inputs(TileAttrs::kRepeatTimes), rank),
                     WithLeadingOnes(emitter, context.shape(TileAttrs::kX), rank)},
                    {.axis = 1});
    Shape repeat_axes;
    for (int64_t i = 0; i < rank; ++i) repeat_axes.push_back(2 * i);
    grad = math::Sum(math::Reshape(grad, math::Reshape(pairs, {-1})), repeat_axes);
  }
  context.Set(TileAttrs::kX, math::Reshape(grad, context.shape(TileAttrs::kX)));
}

void RepeatInterleaveWithTensorIndexGradient(const RepeatInterleaveWithTensorIndexAttrs& attrs,
                                             GradientContext& context) {
  using A = RepeatInterleaveWithTensorIndexAttrs;
  const Operand grad = context.grad(A::kOut);
  const int axis = math::AxisOf(grad, attrs.axis);
  const Operand zeros = math::Fill(context.emitter(), context.shape(A::kX), 0, grad.dtype());
  const Operand slices =
      math::Cumsum(math::Fill(context.emitter(), {math::SizeOf(zeros, axis)}, 1, DType::kInt64),
                   0) -
      1;
  const Operand sources = math::RepeatInterleaveWithTensorIndex(slices, context.input(A::kRepeats));
  context.Set(A::kX, math::ScatterAxisAdd(zeros, sources, grad, axis));
}

void PadGradient(const PadAttrs& attrs, GradientContext& context) {
  SliceAttrs slice;
  Shape starts;
  Shape ends;
  for (size_t i = 0; i < attrs.paddings.size(); i += 2) {
    const int64_t after = attrs.paddings[i + 1];
    if (attrs.paddings[i] == 0 && after == 0) continue;
    slice.axes.push_back(static_cast<int64_t>(i / 2));
    starts.push_back(attrs.paddings[i]);
    ends.push_back(after == 0 ? kToTheEnd : -after);
  }
  context.Set(PadAttrs::kX, math::Slice(context.grad(PadAttrs::kOut), starts, ends, slice));
}

void Pad3dGradient(const Pad3dAttrs& attrs, GradientContext& context) {
  if (attrs.mode == "constant") {
    // It cuts off what was added, and adds zeros for what was cut off.
    const Operand widths = math::Joined(context.emitter(), context.inputs(Pad3dAttrs::kPaddings));
    context.Set(Pad3dAttrs::kX,
                math::Pad3d(context.grad(Pad3dAttrs::kOut), widths * math::Like(widths, -1),
                            {.data_format = attrs.data_format}));
    return;
  }
  // Padding x's positions tells where each element of the output came from.
  const math::Ints shape = context.shape(Pad3dAttrs::kX);
  const Operand sources = math::Pad3d(adjoint::Positions(context.emitter(), shape),
                                      context.inputs(Pad3dAttrs::kPaddings), attrs);
  const auto flat = [](const Operand& x) { return math::Reshape(x, {-1}); };
  const Operand sums = math::ScatterAxisAdd(flat(adjoint::Zeros(context, Pad3dAttrs::kX)),
                                            flat(sources), flat(context.grad(Pad3dAttrs::kOut)), 0);
  context.Set(Pad3dAttrs::kX, math::Reshape(sums, shape));
}

void FlipGradient(const FlipAttrs& attrs, GradientContext& context) {
  context.Set(FlipAttrs::kX, math::Flip(context.grad(FlipAttrs::kOut), attrs));
}

void RollGradient(const RollAttrs& attrs, GradientContext& context) {
  const Operand shifts = adjoint::Joined(context.emitter(), context.inputs(RollAttrs::kShifts));
  context.Set(RollAttrs::kX, math::Roll(context.grad(RollAttrs::kOut), -shifts, attrs));
}

}  // namespace proa::phi
