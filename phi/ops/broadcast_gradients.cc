#include <cstdint>
#include <limits>

#include "proa/phi/ops/adjoint.h"
#include "proa/phi/ops/broadcast_rules.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {
namespace {

constexpr int64_t kToTheEnd = std::numeric_limits<int64_t>::max();

// `ints`, after as many ones as make them `rank`.
Operand WithLeadingOnes(Emitter& emitter, math::Ints ints, int rank) {
  ints.parts.insert(ints.parts.begin(), rank, 1);
  return math::Slice(adjoint::Joined(emitter, ints), {-rank}, {kToTheEnd}, {.axes = {0}});
}

Operand InsideOfBorder(const Pad3dAttrs& attrs, const GradientContext& context) {
  const Operand grad = context.grad(Pad3dAttrs::kOut);
  Emitter& emitter = context.emitter();
  const Operand widths = adjoint::Joined(emitter, context.inputs(Pad3dAttrs::kPaddings));
  const Operand starts = math::Gather(widths, adjoint::Joined(emitter, {4, 2, 0}), 0);
  const int64_t first = attrs.data_format == "NCDHW" ? 2 : 1;
  const Operand sizes = math::Slice(adjoint::Joined(emitter, context.shape(Pad3dAttrs::kX)),
                                    {first}, {first + 3}, {.axes = {0}});
  return math::Slice(grad, starts, starts + sizes, {.axes = {first, first + 1, first + 2}});
}

}  // namespace

void ExpandGradient(const ExpandAttrs& attrs, GradientContext& context) {
  adjoint::SetSummed(context, ExpandAttrs::kX, context.grad(ExpandAttrs::kOut));
}

void ExpandAsGradient(const ExpandAsAttrs& attrs, GradientContext& context) {
  if (!context.needs(ExpandAsAttrs::kX)) return;
  adjoint::SetSummed(context, ExpandAsAttrs::kX, context.grad(ExpandAsAttrs::kOut));
}

OperandLists DecomposeExpandAs(const ExpandAsAttrs& attrs, absl::Span<const OperandList> inputs) {
  const Operand y = math::First(inputs[ExpandAsAttrs::kY]);
  const math::Ints shape = y ? math::Ints(math::Shape64(y)) : math::Ints(attrs.target_shape);
  return {{math::Expand(math::First(inputs[ExpandAsAttrs::kX]), shape)}};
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

void SumToGradient(const SumToAttrs& attrs, GradientContext& context) {
  context.Set(SumToAttrs::kX,
              math::Expand(context.grad(SumToAttrs::kOut), context.shape(SumToAttrs::kX)));
}

OperandLists DecomposeFullLike(const FullLikeAttrs& attrs, absl::Span<const OperandList> inputs) {
  const Operand x = math::First(inputs[FullLikeAttrs::kX]);
  const DType dtype = attrs.dtype == DType::kUndefined ? x.dtype() : attrs.dtype;
  return {{math::FullWithTensor(x.emitter(), math::First(inputs[FullLikeAttrs::kValue]),
                                math::Shape64(x), {.dtype = dtype})}};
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
    context.Set(Pad3dAttrs::kX, InsideOfBorder(attrs, context));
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

void CumsumGradient(const CumsumAttrs& attrs, GradientContext& context) {
  CumsumAttrs backward = attrs;
  backward.reverse = !attrs.reverse;
  const Operand sums =
      math::Cumsum(context.grad(CumsumAttrs::kOut), context.input(CumsumAttrs::kAxis), backward);
  context.Set(CumsumAttrs::kX,
              attrs.flatten ? math::Reshape(sums, context.shape(CumsumAttrs::kX)) : sums);
}

void ProdGradient(const ProdAttrs& attrs, GradientContext& context) {
  const math::Ints axes = attrs.reduce_all ? math::Ints() : context.inputs(ProdAttrs::kAxis);
  const auto factors = adjoint::Factors::Of(context.input(ProdAttrs::kX));
  const adjoint::Factors product{math::Prod(factors.nonzero, axes, {.keepdim = true}),
                                 math::Sum(factors.zeros, axes, {.keepdim = true})};
  const Operand grad = math::Reshape(context.grad(ProdAttrs::kOut), math::Shape64(product.nonzero));
  context.Set(ProdAttrs::kX, grad * product.Without(factors));
}

}  // namespace proa::phi
