#include <array>
#include <cstdint>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/composite/geometry.h"
#include "proa/phi/ops/composite/sampling.h"
#include "proa/phi/ops/deformable_rules.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {
namespace {

using composite::At;
using composite::Sample;
using composite::Size;
using composite::SizeFrom;

// Where each tap of each window lies along one axis, before its offset: [taps, windows].
Operand TapPlaces(const DeformableIm2colAttrs& attrs, int axis, const Operand& filter,
                  const Operand& offset) {
  const auto steps = [&](const Operand& like, int64_t step) {
    return composite::Iota(like.emitter(), Size(like, 2 + axis), like.dtype()) *
           static_cast<double>(step);
  };
  return math::Unsqueeze(steps(filter, attrs.dilations[axis]), {1}) +
         (steps(offset, attrs.strides[axis]) - static_cast<double>(attrs.paddings[axis]));
}

}  // namespace

OperandLists DecomposeDeformableIm2col(const DeformableIm2colAttrs& attrs,
                                       absl::Span<const OperandList> inputs) {
  using Attrs = DeformableIm2colAttrs;
  const Operand& x = inputs[Attrs::kX][0];
  const Operand& offset = inputs[Attrs::kOffset][0];
  const Operand& filter = inputs[Attrs::kFilter][0];
  const Operand mask = math::First(inputs[Attrs::kMask]);
  const Size batch = Size(x, 0) * attrs.deformable_groups;
  const Size points = SizeFrom(filter, 2) * SizeFrom(offset, 2);
  const Operand moves = math::Reshape(
      offset, {batch, Size(filter, 2), Size(filter, 3), 2, Size(offset, 2), Size(offset, 3)});
  const auto coordinate = [&](int axis, const math::Ints& other_axes) {
    const Operand fixed = math::Unsqueeze(TapPlaces(attrs, axis, filter, offset), other_axes);
    return math::Reshape(At(moves, 3, axis) + fixed, {batch, points});
  };
  Operand samples = Sample(
      math::Reshape(x, {batch, Size(x, 1) / attrs.deformable_groups, Size(x, 2), Size(x, 3)}),
      {coordinate(0, {1, 3}), coordinate(1, {0, 2})}, false);
  if (mask) samples = samples * math::Reshape(mask, {batch, 1, points});
  return {{math::Reshape(
      samples, {Size(x, 0), attrs.groups, SizeFrom(filter, 1), Size(offset, 2), Size(offset, 3)})}};
}

void DeformableIm2colGradient(const DeformableIm2colAttrs& attrs, GradientContext& context) {
  using Attrs = DeformableIm2colAttrs;
  // In the order of the outputs that hold their gradients.
  constexpr std::array kVariables = {Attrs::kX, Attrs::kOffset, Attrs::kMask};
  OutputSet wanted = 0;
  for (size_t i = 0; i < kVariables.size(); ++i) {
    if (context.count(kVariables[i]) > 0 && context.needs(kVariables[i])) wanted |= 1U << i;
  }
  if (wanted == 0) return;
  const auto [x, offset, mask] = math::DeformableIm2colGradAll(
      context.input(Attrs::kX), context.input(Attrs::kOffset), context.input(Attrs::kFilter),
      context.input(Attrs::kMask), context.grad(Attrs::kColumns),
      {attrs.strides, attrs.paddings, attrs.dilations, attrs.deformable_groups, attrs.groups},
      wanted);
  const std::array gradients = {x, offset, mask};
  for (size_t i = 0; i < kVariables.size(); ++i) {
    if (((wanted >> i) & 1U) != 0) context.Set(kVariables[i], gradients[i]);
  }
}

void DeformableIm2colGradGradient(const DeformableIm2colGradAttrs& attrs,
                                  GradientContext& context) {
  throw Error(Unsupported("deformable_conv has no gradient of the second order"));
}

}  // namespace proa::phi
