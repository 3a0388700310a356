#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using Inputs = absl::Span<const OperandList>;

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

// `view` of `x` as a reshape, for a view that only drops or adds axes of size 1.
OperandLists AsReshape(const Operand& x, const Operand& view) {
  const Dims dims = x.meta().dims;
  math::Ints shape;
  int next = 0;
  for (int i = 0; i < view.rank(); ++i) {
    const Dim dim = view.meta().dims[i];
    if (dim.is_number()) {
      shape.parts.emplace_back(dim.number());
      continue;
    }
    while (next < std::ssize(dims) && dims[next] != dim) ++next;
    if (next == std::ssize(dims)) throw Error(Unsupported("the axes must be known"));
    shape.parts.push_back(math::SizeOf(x, next++));
  }
  return {{math::Reshape(x, shape)}};
}

}  // namespace

void AssignGradient(const AssignAttrs& attrs, GradientContext& context) {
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

OperandLists DecomposeFlatten(const FlattenAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  if (x.rank() == 0) return {{math::Reshape(x, {1})}};
  const int start = math::AxisOf(x, attrs.start_axis);
  const int stop = math::AxisOf(x, attrs.stop_axis);
  const Dim known = Product(absl::MakeConstSpan(x.meta().dims).subspan(start, stop + 1 - start));
  math::Ints shape = math::SizesOf(x);
  // A -1 would be ambiguous when another axis is empty.
  math::Number& joined = shape.parts[start];
  if (known.is_number()) joined = known.number();
  for (int axis = start + 1; axis <= stop && !known.is_number(); ++axis) {
    joined = math::Joined(x.emitter(), {joined}) * math::Joined(x.emitter(), {shape.parts[axis]});
  }
  shape.parts.erase(shape.parts.begin() + start + 1, shape.parts.begin() + stop + 1);
  return {{math::Reshape(x, shape)}};
}

// These two emit their own op, which is left unused, to learn from its type where the axes are.
OperandLists DecomposeSqueeze(const SqueezeAttrs& attrs, Inputs inputs) {
  return AsReshape(inputs[0][0], math::Squeeze(inputs[0][0], inputs[SqueezeAttrs::kAxis]));
}

OperandLists DecomposeUnsqueeze(const UnsqueezeAttrs& attrs, Inputs inputs) {
  return AsReshape(inputs[0][0], math::Unsqueeze(inputs[0][0], inputs[UnsqueezeAttrs::kAxis]));
}

OperandLists DecomposeStack(const StackAttrs& attrs, Inputs inputs) {
  OperandList slices;
  for (const Operand& x : inputs[0]) slices.push_back(math::Unsqueeze(x, {attrs.axis}));
  return {{math::Concat(slices, attrs.axis)}};
}

}  // namespace proa::phi
