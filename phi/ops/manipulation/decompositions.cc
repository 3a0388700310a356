#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/composite_images.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Divided;
using composite::Image;
using composite::Inputs;
using composite::Require;
using composite::RequireRank;
using composite::Size;
using composite::ToFormat;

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

// The shape that the tensors broadcast to.
math::Ints BroadcastShape(const OperandList& tensors) {
  TensorMeta meta = math::First(tensors).meta();
  for (const Operand& x : tensors) meta = OrThrow(Broadcast(meta, x.meta()));
  if (const std::optional<Shape> known = meta.shape()) return *known;
  Operand common;  // Only its shape matters.
  for (const Operand& x : tensors) {
    const Operand own = math::Fill(x.emitter(), math::SizesOf(x), false, DType::kBool);
    common = common ? math::LogicalOr(common, own) : own;
  }
  return math::SizesOf(common);
}

}  // namespace

// A saved model runs wherever it is loaded.
OperandLists DecomposeCopyTo(const CopyToAttrs& attrs, Inputs inputs) { return {inputs[0]}; }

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

OperandLists DecomposeUnstack(const UnstackAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 1, kMaxRank);
  const int axis = math::AxisOf(x, attrs.axis);
  return {
      math::Unbind(attrs.num > 0 ? composite::WithSize(x, axis, attrs.num) : x, {.axis = axis})};
}

OperandLists DecomposeExpandAs(const ExpandAsAttrs& attrs, absl::Span<const OperandList> inputs) {
  const Operand y = math::First(inputs[ExpandAsAttrs::kY]);
  const math::Ints shape = y ? math::Ints(math::Shape64(y)) : math::Ints(attrs.target_shape);
  return {{math::Expand(math::First(inputs[ExpandAsAttrs::kX]), shape)}};
}

OperandLists DecomposeBroadcastTensors(const BroadcastTensorsAttrs& attrs, Inputs inputs) {
  const math::Ints shape = BroadcastShape(inputs[0]);
  OperandList outputs;
  for (const Operand& x : inputs[0]) outputs.push_back(math::Expand(x, shape));
  return {outputs};
}

OperandLists DecomposeRepeatInterleave(const RepeatInterleaveAttrs& attrs, Inputs inputs) {
  Require(attrs.repeats >= 0, "repeats must not be negative, but is ", attrs.repeats);
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 1, kMaxRank);
  const int axis = math::AxisOf(x, attrs.axis);
  Shape times(x.rank() + 1, 1);
  times[axis + 1] = attrs.repeats;
  const Operand out = math::Flatten(math::Tile(math::Unsqueeze(x, {axis + 1}), times),
                                    {.start_axis = axis, .stop_axis = axis + 1});
  Require(attrs.output_size < 0 || !Differ(out.meta().dims[axis], attrs.output_size),
          "output_size is ", attrs.output_size, ", but the repeats make ", out.meta().dims[axis]);
  return {{attrs.output_size < 0 ? out : composite::WithSize(out, axis, attrs.output_size)}};
}

OperandLists DecomposePixelShuffle(const PixelShuffleAttrs& attrs, Inputs inputs) {
  const Operand x = Image(inputs[0][0], attrs.data_format);
  const int64_t factor = attrs.upscale_factor;
  const Size channels = Divided(x, 1, factor * std::abs(factor));
  const Operand cut = math::Transpose(
      math::Reshape(x, {Size(x, 0), channels, factor, factor, Size(x, 2), Size(x, 3)}),
      {.perm = {0, 1, 4, 2, 5, 3}});
  return {{ToFormat(
      math::Reshape(cut, {Size(x, 0), channels, Size(x, 2) * factor, Size(x, 3) * factor}),
      attrs.data_format)}};
}

OperandLists DecomposePixelUnshuffle(const PixelUnshuffleAttrs& attrs, Inputs inputs) {
  const Operand x = Image(inputs[0][0], attrs.data_format);
  const int64_t factor = attrs.downscale_factor;
  const Operand cut = math::Reshape(
      x, {Size(x, 0), Size(x, 1), Divided(x, 2, factor), factor, Divided(x, 3, factor), factor});
  return {{ToFormat(math::Flatten(math::Transpose(cut, {.perm = {0, 1, 3, 5, 2, 4}}),
                                  {.start_axis = 1, .stop_axis = 3}),
                    attrs.data_format)}};
}

OperandLists DecomposeChannelShuffle(const ChannelShuffleAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 4, 4);
  const int axis = composite::ChannelsLast(attrs.data_format) ? 3 : 1;
  const math::Ints shape = math::SizesOf(x);
  math::Ints grouped = shape;
  grouped.parts[axis] = Divided(x, axis, attrs.groups);
  grouped.parts.insert(grouped.parts.begin() + axis, attrs.groups);
  return {{math::Reshape(composite::MoveAxis(math::Reshape(x, grouped), axis, axis + 1), shape)}};
}

OperandLists DecomposeTemporalShift(const TemporalShiftAttrs& attrs, Inputs inputs) {
  Require(attrs.seg_num > 0, "seg_num must be positive, but is ", attrs.seg_num);
  Require(attrs.shift_ratio > 0 && attrs.shift_ratio <= 0.5,
          "shift_ratio must be over 0 and at most 0.5, but is ", attrs.shift_ratio);
  const Operand x = Image(inputs[0][0], attrs.data_format);
  const Operand clips = math::Reshape(
      x, {Divided(x, 0, attrs.seg_num), attrs.seg_num, Size(x, 1), Size(x, 2), Size(x, 3)});
  const Operand padded = math::Pad(clips, 0, {.paddings = {0, 0, 1, 1, 0, 0, 0, 0, 0, 0}});
  const auto frames = [&](int64_t first) {
    return math::Slice(padded, {first}, {first + attrs.seg_num}, {.axes = {1}});
  };
  // Channel c is among the first floor(n) if c + 1 <= n, where Paddle works out n in float32.
  const Operand ends =
      math::Unsqueeze(composite::Iota(x.emitter(), Size(x, 1), DType::kFloat32) + 1, {1, 2});
  const Operand share = Size(x, 1).As(ends) * attrs.shift_ratio;
  const Operand shifted =
      math::Where(ends <= share, frames(0), math::Where(ends <= share * 2, frames(2), clips));
  return {{ToFormat(math::Reshape(shifted, math::SizesOf(x)), attrs.data_format)}};
}

}  // namespace proa::phi
