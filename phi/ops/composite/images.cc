// Normalization, resizing, pooling and convolution, from their two-dimensional or per-axis forms.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "proa/phi/ops/composite/checks.h"
#include "proa/phi/ops/composite/geometry.h"
#include "proa/phi/ops/composite_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::FromFormat;
using composite::Inputs;
using composite::MoveAxis;
using composite::Require;
using composite::RequireNumbers;
using composite::RequireRank;
using composite::Size;
using composite::ToFormat;
using Numbers = std::vector<int64_t>;

Operand Joined(const Operand& x, int first, int last) {
  return math::Flatten(x, {.start_axis = first, .stop_axis = last});
}

// x has its channels first. The statistics are [batch, groups].
math::LayerNormOutputs NormalizeGroups(const Operand& x, const Size& groups, float epsilon,
                                       Inputs inputs) {
  math::LayerNormOutputs result =
      math::LayerNormAll(math::Reshape(x, {Size(x, 0), groups, composite::SizeFrom(x, 1) / groups}),
                         {}, {}, {.epsilon = epsilon, .begin_norm_axis = 2});
  const Operand scale = math::First(inputs[GroupNormAttrs::kScale]);
  const Operand bias = math::First(inputs[GroupNormAttrs::kBias]);
  composite::RequireShape(scale, "scale", {x.meta().dims[1]});
  composite::RequireShape(bias, "bias", {x.meta().dims[1]});
  result.out = math::Reshape(result.out, math::SizesOf(x));
  if (scale) result.out = result.out * math::AlongChannels(scale, x);
  if (bias) result.out = result.out + math::AlongChannels(bias, x);
  return result;
}

// The size of each spatial axis, or -1 where the scale decides it.
template <typename Attrs>
std::vector<math::Number> ResizedSizes(const Attrs& attrs, Inputs inputs, int count) {
  const bool listed = !inputs[Attrs::kSizeTensor].empty();
  if (!listed && !inputs[Attrs::kScaleTensor].empty()) {
    throw Error(
        Unsupported("a scale that is computed at run time is not supported: give a "
                    "constant scale, or the output's size"));
  }
  const OperandList& given = inputs[listed ? Attrs::kSizeTensor : Attrs::kOutSize];
  std::vector<math::Number> sizes;
  if (!given.empty()) {
    const Operand row = math::Joined(given[0].emitter(), given);
    composite::RequireShape(row, "size", {count});
    for (int i = 0; i < count; ++i) sizes.emplace_back(composite::At(row, 0, i));
    return sizes;
  }
  const std::array<int64_t, 3> all = {attrs.out_d, attrs.out_h, attrs.out_w};
  for (const int64_t size : absl::MakeConstSpan(all).last(count)) {
    sizes.emplace_back(attrs.scale.empty() ? size : -1);
  }
  return sizes;
}

template <typename Attrs>
OperandLists Resize(const Attrs& attrs, Inputs inputs, int count, std::string_view method) {
  Require(attrs.interp_method == method, "interp_method must be ", method, ", but is '",
          attrs.interp_method, "'");
  Operand x = Floats(inputs[Attrs::kX]);
  RequireRank(x, "x", count + 2, count + 2);
  const bool scaled = inputs[Attrs::kSizeTensor].empty() && !attrs.scale.empty();
  Require(!scaled || (std::ssize(attrs.scale) == count &&
                      std::ranges::all_of(attrs.scale, [](double scale) { return scale > 0; })),
          "scale must be empty or ", count, " positive numbers");
  const std::vector<math::Number> sizes = ResizedSizes(attrs, inputs, count);
  const int first = composite::ChannelsLast(attrs.data_format) ? 1 : 2;
  const bool cubic = method == "bicubic";
  // The last axis is the slowest to resize, and images are mostly enlarged, so it goes first.
  for (int i = count - 1; i >= 0; --i) {
    x = math::ResizeAxis(x, sizes[i],
                         {.axis = first + i,
                          .scale = scaled ? attrs.scale[i] : 0,
                          .float32_scale = attrs.float32_scale,
                          .cubic = cubic,
                          .align_corners = attrs.align_corners,
                          .half_pixel = cubic || attrs.align_mode == 0});
  }
  return {{x}};
}

// Attributes that have one number for each axis of a volume, or two, or none.
struct VolumeNumbers {
  VolumeNumbers(const Numbers& all, std::string_view name, int64_t least, int64_t per_axis = 1) {
    if (per_axis > 0) RequireNumbers(all, name, 3 * per_axis, least);
    depth.assign(all.begin(), all.begin() + per_axis);
    plane.assign(all.begin() + per_axis, all.end());
  }

  static VolumeNumbers Paddings(const Numbers& all) {
    return {all, "paddings", 0, all.size() == 6 ? 2 : 1};
  }

  // For a two-dimensional op over the depth and an axis that it leaves alone.
  Numbers WithDepth(int64_t other) const {
    Numbers numbers = depth;
    numbers.insert(numbers.end(), depth.size(), other);
    return numbers;
  }

  Numbers depth;
  Numbers plane;
};

Operand Volume(const OperandList& input, std::string_view data_format) {
  RequireRank(input[0], "x", 5, 5);
  return FromFormat(Floats(input), data_format);
}

int64_t FilterDepth(const Operand& filter) {
  RequireRank(filter, "filter", 5, 5);
  const Dim depth = filter.meta().dims[2];
  if (!depth.is_number()) throw Error(Unsupported("the filter's depth must be known"));
  return depth.number();
}

}  // namespace

OperandLists DecomposeGroupNorm(const GroupNormAttrs& attrs, Inputs inputs) {
  RequireRank(inputs[0][0], "x", 2, kMaxRank);
  const Operand x = FromFormat(Floats(inputs[0]), attrs.data_format);
  const Dim channels = x.meta().dims[1];
  Require(attrs.groups > 0 && (!channels.is_number() || channels.number() % attrs.groups == 0),
          "groups = ", attrs.groups, " must divide the number of channels, ", channels);
  const auto [y, mean, variance] = NormalizeGroups(x, attrs.groups, attrs.epsilon, inputs);
  return {{ToFormat(y, attrs.data_format)}, {mean}, {variance}};
}

OperandLists DecomposeInstanceNorm(const InstanceNormAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  RequireRank(x, "x", 2, kMaxRank);
  const auto [y, mean, variance] = NormalizeGroups(x, Size(x, 1), attrs.epsilon, inputs);
  return {{y}, {Joined(mean, 0, 1)}, {math::Rsqrt(Joined(variance, 0, 1) + attrs.epsilon)}};
}

OperandLists DecomposeLinearInterp(const LinearInterpAttrs& attrs, Inputs inputs) {
  return Resize(attrs, inputs, 1, "linear");
}

OperandLists DecomposeBilinearInterp(const BilinearInterpAttrs& attrs, Inputs inputs) {
  return Resize(attrs, inputs, 2, "bilinear");
}

OperandLists DecomposeTrilinearInterp(const TrilinearInterpAttrs& attrs, Inputs inputs) {
  return Resize(attrs, inputs, 3, "trilinear");
}

OperandLists DecomposeBicubicInterp(const BicubicInterpAttrs& attrs, Inputs inputs) {
  return Resize(attrs, inputs, 2, "bicubic");
}

OperandLists DecomposeMaxPool2dWithIndex(const MaxPool2dWithIndexAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  const Pool2dAttrs pool{.strides = attrs.strides,
                         .paddings = attrs.paddings,
                         .ceil_mode = attrs.ceil_mode,
                         .pooling_type = "max",
                         .global_pooling = attrs.global_pooling,
                         .adaptive = attrs.adaptive};
  const Operand out = math::Pool2d(x, attrs.kernel_size, pool);
  // In float64, where every place is exact.
  const Operand places =
      math::Reshape(composite::Iota(x.emitter(), composite::SizeFrom(x, 2), DType::kFloat64),
                    {Size(x, 2), Size(x, 3)});
  const Op pick = OrThrow(Op(pool).As(Pool2dDoubleGradAttrs::Def()));
  const Operand mask = math::Pool2dDoubleGrad(math::Cast(x, {.dtype = DType::kFloat64}),
                                              math::Expand(places, math::SizesOf(x)),
                                              attrs.kernel_size, pick.as<Pool2dDoubleGradAttrs>());
  return {{out}, {math::Cast(mask, {.dtype = DType::kInt32})}};
}

// Each plane is pooled, and then the depth.
OperandLists DecomposePool3d(const Pool3dAttrs& attrs, Inputs inputs) {
  const Operand x = Volume(inputs[0], attrs.data_format);
  const VolumeNumbers kernel(attrs.global_pooling ? Numbers{1, 1, 1} : attrs.kernel_size,
                             "kernel_size", 1);
  const VolumeNumbers strides(attrs.strides, "strides", 1);
  const auto paddings = VolumeNumbers::Paddings(attrs.paddings);
  Pool2dAttrs pool{.strides = strides.plane,
                   .paddings = paddings.plane,
                   .ceil_mode = attrs.ceil_mode,
                   .exclusive = attrs.exclusive,
                   .pooling_type = attrs.pooling_type,
                   .global_pooling = attrs.global_pooling,
                   .adaptive = attrs.adaptive,
                   .padding_algorithm = attrs.padding_algorithm};
  const Operand planes = math::Pool2d(Joined(x, 1, 2), kernel.plane, pool);
  const Size area = composite::SizeFrom(planes, 2);
  pool.strides = strides.WithDepth(1);
  pool.paddings = paddings.WithDepth(0);
  const Operand out =
      math::Pool2d(math::Reshape(planes, {Size(x, 0), Size(x, 1), Size(x, 2), area}),
                   {kernel.depth[0], attrs.adaptive ? area : Size(1)}, pool);
  return {{ToFormat(
      math::Reshape(out, {Size(x, 0), Size(x, 1), Size(out, 2), Size(planes, 2), Size(planes, 3)}),
      attrs.data_format)}};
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
      math::Conv2d(Joined(Joined(MoveAxis(taps, 3, 1), 2, 3), 0, 1), Joined(filter, 1, 2),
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
      math::Conv2dTranspose(Joined(MoveAxis(x, 2, 1), 0, 1), Joined(filter, 1, 2), size.plane,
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
      math::Conv2dTranspose(Joined(MoveAxis(spread, 1, 3), 0, 1), identity,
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

OperandLists DecomposeDepthwiseConv2dTranspose(const DepthwiseConv2dTransposeAttrs& attrs,
                                               Inputs inputs) {
  return inputs[0][0].emitter().Emit(OrThrow(Op(attrs).As(Conv2dTransposeAttrs::Def())), inputs, 1);
}

}  // namespace proa::phi
