// Ops that move, repeat or pick elements.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "proa/phi/ops/composite/checks.h"
#include "proa/phi/ops/composite/geometry.h"
#include "proa/phi/ops/composite_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using composite::FromFormat;
using composite::Inputs;
using composite::kToTheEnd;
using composite::Require;
using composite::RequireNumbers;
using composite::RequireRank;
using composite::Size;
using composite::ToFormat;

// x's size along `axis`, which must be a multiple of `divisor`, divided by it.
Size Divided(const Operand& x, int axis, int64_t divisor) {
  Require(divisor > 0, "the factor must be positive, but is ", divisor);
  const Dim size = x.meta().dim(axis);
  Require(!size.is_number() || size.number() % divisor == 0, "a size of ", size,
          " is not a multiple of ", divisor);
  return Size(x, axis) / divisor;
}

Operand Image(const Operand& x, std::string_view data_format) {
  RequireRank(x, "x", 4, 4);
  return FromFormat(x, data_format);
}

// The windows of a padded image, as [batch, channels, tap row, tap column, row, column].
template <typename Attrs>
Operand Patches(const Attrs& attrs, const Operand& padded) {
  const auto window = [&](int i) {
    return composite::Window{attrs.kernel_sizes[i], attrs.strides[i], attrs.dilations[i]};
  };
  return Windows(Windows(padded, 2, window(0), 2), 4, window(1), 3);
}

template <typename Attrs>
void RequireWindows(const Attrs& attrs) {
  RequireNumbers(attrs.kernel_sizes, "kernel_sizes", 2, 1);
  RequireNumbers(attrs.strides, "strides", 2, 1);
  RequireNumbers(attrs.paddings, "paddings", 4, 0);
  RequireNumbers(attrs.dilations, "dilations", 2, 1);
}

}  // namespace

OperandLists DecomposeDiagonal(const DiagonalAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 2, kMaxRank);
  const int rows = math::AxisOf(x, attrs.axis1);
  const int columns = math::AxisOf(x, attrs.axis2);
  Require(rows != columns, "axis1 and axis2 must differ, but both are ", rows);
  Operand matrices =
      composite::MoveAxis(composite::MoveAxis(x, rows, -1), columns - (columns > rows ? 1 : 0), -1);
  if (attrs.offset != 0) {
    matrices = math::Slice(matrices, {std::abs(int64_t{attrs.offset})}, {kToTheEnd},
                           {.axes = {x.rank() - (attrs.offset > 0 ? 1 : 2)}, .infer_flags = {1}});
  }
  const Size width(matrices, -1);
  const Size step = width + 1;
  return {{math::StridedSlice(math::Flatten(matrices, {.start_axis = -2, .stop_axis = -1}), {0},
                              {Least(Size(matrices, -2), width) * step}, {step},
                              {.axes = {x.rank() - 2}})}};
}

OperandLists DecomposeDiag(const DiagAttrs& attrs, Inputs inputs) {
  RequireRank(inputs[0][0], "x", 0, 2);
  if (inputs[0][0].rank() == 2) return DecomposeDiagonal({.offset = attrs.offset}, inputs);
  const Operand x = math::Pad(math::Flatten(inputs[0][0], {.start_axis = 0, .stop_axis = -1}), 0,
                              {.paddings = {0, std::abs(int64_t{attrs.offset})}});
  const Operand column = composite::Iota(x.emitter(), Size(x, 0));
  const Operand wanted = math::Unsqueeze(column, {1}) + math::Like(column, attrs.offset);
  return {{math::Where(math::Equal(column, wanted), attrs.offset > 0 ? math::Unsqueeze(x, {1}) : x,
                       math::Like(x, attrs.padding_value))}};
}

OperandLists DecomposeIndexAdd(const IndexAddAttrs& attrs, Inputs inputs) {
  using A = IndexAddAttrs;
  return {{math::ScatterAxisAdd(inputs[A::kX][0], inputs[A::kIndex][0], inputs[A::kAddValue][0],
                                attrs.axis)}};
}

OperandLists DecomposeIndexSample(const IndexSampleAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[IndexSampleAttrs::kX][0];
  const Operand& index = inputs[IndexSampleAttrs::kIndex][0];
  RequireRank(x, "x", 2, 2);
  composite::RequireShape(index, "index", {x.meta().dim(0), Dim::Unknown()});
  return {{math::TakeAlongAxis(x, index, {.axis = 1})}};
}

OperandLists DecomposeUnstack(const UnstackAttrs& attrs, Inputs inputs) {
  Operand x = inputs[0][0];
  RequireRank(x, "x", 1, kMaxRank);
  const int axis = math::AxisOf(x, attrs.axis);
  const Dim size = x.meta().dims[axis];
  Require(attrs.num <= 0 || !Differ(size, attrs.num), "num is ", attrs.num, ", but axis ", axis,
          " has size ", size);
  if (attrs.num > 0 && !size.is_number()) {
    math::Ints shape = math::SizesOf(x);
    shape.parts[axis] = attrs.num;
    x = math::Reshape(x, shape);
  }
  return {math::Unbind(x, {.axis = axis})};
}

OperandLists DecomposeMeshgrid(const MeshgridAttrs& attrs, Inputs inputs) {
  math::Ints shape;
  for (const Operand& x : inputs[0]) {
    RequireRank(x, "inputs", 0, 1);
    shape.parts.push_back(composite::SizeFrom(x, 0));
  }
  OperandList grids;
  for (const Operand& x : inputs[0]) {
    math::Ints own(std::vector<math::Number>(shape.parts.size(), 1));
    own.parts[grids.size()] = shape.parts[grids.size()];
    grids.push_back(math::Expand(math::Reshape(x, own), shape));
  }
  return {grids};
}

OperandLists DecomposeBroadcastTensors(const BroadcastTensorsAttrs& attrs, Inputs inputs) {
  Operand common;  // Only its shape matters.
  for (const Operand& x : inputs[0]) {
    const Operand own = math::Fill(x.emitter(), math::SizesOf(x), false, DType::kBool);
    common = common ? math::LogicalOr(common, own) : own;
  }
  const math::Ints shape = math::SizesOf(common);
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
  return {{out}};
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

OperandLists DecomposeUnfold(const UnfoldAttrs& attrs, Inputs inputs) {
  RequireWindows(attrs);
  const std::vector<int64_t>& pad = attrs.paddings;
  const Operand patches =
      Patches(attrs, math::Pad(Image(inputs[0][0], "NCHW"), 0,
                               {.paddings = {0, 0, 0, 0, pad[0], pad[2], pad[1], pad[3]}}));
  return {{math::Flatten(math::Flatten(patches, {.start_axis = 4, .stop_axis = 5}),
                         {.start_axis = 1, .stop_axis = 3})}};
}

// Unfolding the positions of an image tells where each element goes.
OperandLists DecomposeFold(const FoldAttrs& attrs, Inputs inputs) {
  RequireWindows(attrs);
  RequireNumbers(attrs.output_sizes, "output_sizes", 2, 1);
  const Operand& x = inputs[0][0];
  RequireRank(x, "x", 3, 3);
  const std::vector<int64_t>& pad = attrs.paddings;
  const int64_t bottom = pad[0] + attrs.output_sizes[0];
  const int64_t right = pad[1] + attrs.output_sizes[1];
  const Size height = bottom + pad[2];
  const Size width = right + pad[3];
  const Operand places = Patches(
      attrs, math::Reshape(composite::Iota(x.emitter(), height * width), {1, 1, height, width}));
  const Dims dims = places.meta().dims;
  composite::RequireShape(x, "x", {Dim::Unknown(), Dim::Unknown(), dims[4] * dims[5]});

  const Size batch(x, 0);
  const Size channels = Divided(x, 1, attrs.kernel_sizes[0] * attrs.kernel_sizes[1]);
  const Operand sums =
      math::ScatterAxisAdd(math::Fill(x.emitter(), {batch, channels, height * width}, 0, x.dtype()),
                           math::Reshape(places, {-1}),
                           math::Reshape(x, {batch, channels, composite::SizeFrom(places, 0)}), 2);
  return {{math::Slice(math::Reshape(sums, {batch, channels, height, width}), {pad[0], pad[1]},
                       {bottom, right}, {.axes = {2, 3}, .infer_flags = {1, 1}})}};
}

}  // namespace proa::phi
