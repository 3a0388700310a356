#include <cstdint>
#include <cstdlib>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/conv_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/composite_images.h"
#include "proa/phi/ops/support/sampling.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::At;
using composite::Divided;
using composite::Floats;
using composite::Image;
using composite::Inputs;
using composite::MergeAxes;
using composite::MoveAxis;
using composite::RequireNumbers;
using composite::RequireRank;
using composite::Sample;
using composite::Size;
using composite::SizeFrom;
using composite::ToFormat;
using composite::Volume;
using composite::VolumeNumbers;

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

int64_t FilterDepth(const Operand& filter) {
  RequireRank(filter, "filter", 5, 5);
  const Dim depth = filter.meta().dims[2];
  if (!depth.is_number()) throw Error(Unsupported("the filter's depth must be known"));
  return depth.number();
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

// `Plain` is the op without its last input, the bias.
template <typename Plain, typename Attrs>
OperandLists ConvolveAndAddBias(const Attrs& attrs, Inputs inputs) {
  const Op plain = OrThrow(Op(attrs).As(Plain::Def()));
  const Operand out = inputs[0][0].emitter().Emit(plain, inputs.first(2), 1)[0][0];
  const Operand bias = math::First(inputs[Attrs::kBias]);
  if (!bias) return {{out}};
  composite::RequireShape(bias, "bias", {inputs[Attrs::kFilter][0].meta().dim(0)});
  const bool last = composite::ChannelsLast(attrs.data_format);
  return {{out + (last ? bias : math::AlongChannels(bias, out))}};
}

}  // namespace

OperandLists DecomposeDepthwiseConv2dBias(const DepthwiseConv2dBiasAttrs& attrs, Inputs inputs) {
  return ConvolveAndAddBias<DepthwiseConv2dAttrs>(attrs, inputs);
}

OperandLists DecomposeDepthwiseConv3dBias(const DepthwiseConv3dBiasAttrs& attrs, Inputs inputs) {
  return ConvolveAndAddBias<Conv3dAttrs>(attrs, inputs);
}

OperandLists DecomposeDepthwiseConv2dTranspose(const DepthwiseConv2dTransposeAttrs& attrs,
                                               Inputs inputs) {
  return inputs[0][0].emitter().Emit(OrThrow(Op(attrs).As(Conv2dTransposeAttrs::Def())), inputs, 1);
}

// The taps along the depth become channels, and the places along it become the batch.
OperandLists DecomposeConv3d(const Conv3dAttrs& attrs, Inputs inputs) {
  const Operand x = Volume(inputs[Conv3dAttrs::kInput], attrs.data_format);
  const Operand& filter = inputs[Conv3dAttrs::kFilter][0];
  const VolumeNumbers strides(attrs.strides, "strides", 1);
  const VolumeNumbers dilations(attrs.dilations, "dilations", 1);
  const auto paddings = VolumeNumbers::Paddings(attrs.paddings);
  composite::Window window{FilterDepth(filter), strides.depth[0], dilations.depth[0]};
  Size front = 0;
  Size back = 0;
  if (attrs.padding_algorithm == "EXPLICIT") {
    front = paddings.depth.front();
    back = paddings.depth.back();
  } else if (attrs.padding_algorithm == "SAME") {
    window.dilation = 1;
    const Size depth(x, 2);
    const Size spanned = ((depth - 1) / window.stride * window.stride) + window.size;
    const Size total = spanned - Least(spanned, depth);
    front = total / 2;
    back = total - front;
  }
  const Operand taps = Windows(math::Pad3d(x, {0, 0, 0, 0, front, back}), 2, window, 2);
  const Operand planes =
      math::Conv2d(MergeAxes(MergeAxes(MoveAxis(taps, 3, 1), 2, 3), 0, 1), MergeAxes(filter, 1, 2),
                   {.strides = strides.plane,
                    .paddings = paddings.plane,
                    .padding_algorithm = attrs.padding_algorithm,
                    .dilations = dilations.plane,
                    .groups = attrs.groups});
  const Operand out = math::Reshape(
      planes, {Size(x, 0), Size(taps, 3), Size(planes, 1), Size(planes, 2), Size(planes, 3)});
  return {{MoveAxis(out, 2, composite::ChannelsLast(attrs.data_format) ? 4 : 1)}};
}

// Each plane gives one for each tap along the depth, and an identity filter adds those up.
OperandLists DecomposeConv3dTranspose(const Conv3dTransposeAttrs& attrs, Inputs inputs) {
  const Operand x = Volume(inputs[Conv3dTransposeAttrs::kX], attrs.data_format);
  const Operand& filter = inputs[Conv3dTransposeAttrs::kFilter][0];
  const int64_t taps = FilterDepth(filter);
  const VolumeNumbers strides(attrs.strides, "strides", 1);
  const VolumeNumbers dilations(attrs.dilations, "dilations", 1);
  const auto paddings = VolumeNumbers::Paddings(attrs.paddings);
  const VolumeNumbers extra(attrs.output_padding, "output_padding", 0,
                            attrs.output_padding.empty() ? 0 : 1);
  const VolumeNumbers size(attrs.output_size, "output_size", 1, attrs.output_size.empty() ? 0 : 1);
  const Operand planes =
      math::Conv2dTranspose(MergeAxes(MoveAxis(x, 2, 1), 0, 1), MergeAxes(filter, 1, 2), size.plane,
                            {.strides = strides.plane,
                             .paddings = paddings.plane,
                             .output_padding = extra.plane,
                             .padding_algorithm = attrs.padding_algorithm,
                             .groups = attrs.groups,
                             .dilations = dilations.plane});
  const Size channels = Size(filter, 1) * attrs.groups;
  const Size area = composite::SizeFrom(planes, 2);
  const Operand spread = math::Reshape(planes, {Size(x, 0), Size(x, 2), channels, taps, area});
  const Operand identity =
      math::Reshape(math::Eye(x.emitter(), taps, taps, {.dtype = x.dtype()}), {taps, 1, taps, 1});
  const Operand out =
      math::Conv2dTranspose(MergeAxes(MoveAxis(spread, 1, 3), 0, 1), identity,
                            size.depth.empty() ? math::Ints() : math::Ints{size.depth[0], area},
                            {.strides = strides.WithDepth(1),
                             .paddings = paddings.WithDepth(0),
                             .output_padding = extra.WithDepth(0),
                             .padding_algorithm = attrs.padding_algorithm,
                             .dilations = dilations.WithDepth(1)});
  return {{ToFormat(
      math::Reshape(out, {Size(x, 0), channels, Size(out, 2), Size(planes, 2), Size(planes, 3)}),
      attrs.data_format)}};
}

OperandLists DecomposeDeformableConv(const DeformableConvAttrs& attrs, Inputs inputs) {
  using A = DeformableConvAttrs;
  const Operand& filter = inputs[A::kFilter][0];
  const Operand columns = math::DeformableIm2col(
      Floats(inputs[A::kX]), inputs[A::kOffset][0], filter, math::First(inputs[A::kMask]),
      {attrs.strides, attrs.paddings, attrs.dilations, attrs.deformable_groups, attrs.groups});
  const Operand product = math::Matmul(math::Reshape(filter, {attrs.groups, -1, Size(columns, 2)}),
                                       math::Flatten(columns, {.start_axis = 3, .stop_axis = 4}));
  return {{math::Reshape(
      product, {Size(columns, 0), math::SizeOf(filter, 0), Size(columns, 3), Size(columns, 4)})}};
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

}  // namespace proa::phi
