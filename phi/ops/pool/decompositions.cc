#include <algorithm>
#include <cmath>
#include <cstdint>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/pool_rules.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/composite_images.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::Inputs;
using composite::MergeAxes;
using composite::Numbers;
using composite::Size;
using composite::ToFormat;
using composite::Volume;
using composite::VolumeNumbers;

// Elements, and optionally where each came from: in float64, where every place is exact.
struct Pooled {
  template <typename Function>
  Pooled Map(Function function) const {
    return {function(values), places ? function(places) : Operand()};
  }

  Operand values;
  Operand places;
};

// x, with the place of each element in its own channel.
Pooled WithPlaces(const Operand& x) {
  math::Ints channel = math::SizesOf(x);
  channel.parts.erase(channel.parts.begin(), channel.parts.begin() + 2);
  const Operand places = composite::Iota(x.emitter(), composite::SizeFrom(x, 2), DType::kFloat64);
  return {x, math::Expand(math::Reshape(places, channel), math::SizesOf(x))};
}

OperandLists OutAndMask(const Pooled& pooled) {
  return {{pooled.values}, {math::Cast(pooled.places, {.dtype = DType::kInt32})}};
}

Pooled PoolImages(const Pooled& x, const math::Ints& kernel, const Pool2dAttrs& pool) {
  const Operand values = math::Pool2d(x.values, kernel, pool);
  if (!x.places) return {values, {}};
  // This op takes from its second input wherever the first has a window's maximum.
  const Op pick = OrThrow(Op(pool).As(Pool2dDoubleGradAttrs::Def()));
  return {values, math::Pool2dDoubleGrad(math::Cast(x.values, {.dtype = DType::kFloat64}), x.places,
                                         kernel, pick.as<Pool2dDoubleGradAttrs>())};
}

// Each plane is pooled, and then the depth. The channels come first.
Pooled PoolVolumes(const Pooled& volumes, const Pool3dAttrs& attrs) {
  const Operand& x = volumes.values;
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
  const Pooled planes = PoolImages(
      volumes.Map([](const Operand& each) { return MergeAxes(each, 1, 2); }), kernel.plane, pool);
  const Size area = composite::SizeFrom(planes.values, 2);
  pool.strides = strides.WithDepth(1);
  pool.paddings = paddings.WithDepth(0);
  const Pooled columns = planes.Map([&](const Operand& each) {
    return math::Reshape(each, {Size(x, 0), Size(x, 1), Size(x, 2), area});
  });
  return PoolImages(columns, {kernel.depth[0], attrs.adaptive ? area : Size(1)}, pool)
      .Map([&](const Operand& each) {
        return math::Reshape(each, {Size(x, 0), Size(x, 1), Size(each, 2), Size(planes.values, 2),
                                    Size(planes.values, 3)});
      });
}

// The indices of each fractional window along an axis, as [windows, taps]. A window with fewer taps
// than the widest repeats its last. The arithmetic is in float32, so that it rounds as Paddle's.
Operand FractionalTaps(const Size& size, int64_t count, int64_t kernel, Operand u) {
  const auto real = [&](const Size& number) { return number.As(u); };
  const Operand step = real(size - kernel) / real(kernel > 0 && count > 1 ? count - 1 : count);
  if (kernel == 0) {
    // So that no window is more than one tap wider than another.
    const Size least = size / count;
    u = u * math::Minimum((real(least + 2) / step) - 1,
                          (real(size + 1 - least) / step) - real(count - 1));
  }
  Emitter& emitter = u.emitter();
  const Operand windows = math::Unsqueeze(composite::Iota(emitter, count, u.dtype()), {1});
  const auto start = [&](const Operand& window) {
    return math::Cast(math::Trunc((window + u) * step) - math::Trunc(u * step),
                      {.dtype = DType::kInt64});
  };
  const Operand taps =
      start(windows) + composite::Iota(emitter, kernel > 0 ? Size(kernel) : (size / count) + 2);
  const Operand end = kernel > 0 ? size.As(taps) : math::Minimum(start(windows + 1), size.As(taps));
  return math::Maximum(math::Minimum(taps, end - math::Like(taps, 1)), math::Like(taps, 0));
}

OperandLists FractionalMaxPool(const Operand& x, int axes, const Numbers& counts,
                               const Numbers& kernel, float random_u) {
  composite::RequireRank(x, "x", axes + 2, axes + 2);
  composite::RequireNumbers(counts, "output_size", axes, 1);
  composite::RequireNumbers(kernel, "kernel_size", axes, 0);
  composite::Require(random_u >= 0 && random_u < 1, "random_u must be from 0 to 1, but is ",
                     random_u);
  const Operand u = random_u == 0
                        ? math::Uniform(x.emitter(), math::Ints(), 0, 1, {.dtype = DType::kFloat32})
                        : x.emitter().Constant(math::Filled(random_u, DType::kFloat32));
  Pooled pooled = WithPlaces(x);
  // From the last axis, so that of equal elements the first in memory wins.
  for (int i = axes - 1; i >= 0; --i) {
    const int axis = i + 2;
    const Dim size = x.meta().dims[axis];
    composite::Require(
        !size.is_number() || counts[i] + std::max<int64_t>(kernel[i], 1) - 1 <= size.number(),
        counts[i], " windows of kernel_size ", kernel[i], " do not fit a size of ", size);
    const Operand taps = FractionalTaps(Size(x, axis), counts[i], kernel[i], u);
    const Pooled windows = pooled.Map([&](const Operand& each) {
      math::Ints shape = math::SizesOf(each);
      shape.parts[axis] = Size(taps, 1);
      shape.parts.insert(shape.parts.begin() + axis, counts[i]);
      return math::Reshape(math::Gather(each, composite::Flat(taps), axis), shape);
    });
    const Operand best = math::Argmax(windows.values, axis + 1, {.keepdims = true});
    pooled = windows.Map([&](const Operand& each) {
      return math::Squeeze(math::TakeAlongAxis(each, best, {.axis = axis + 1}), {axis + 1});
    });
  }
  return OutAndMask(pooled);
}

// Zeros of x's batch and channels and of those sizes, with each of x at its index in its channel.
Operand Unpooled(const Operand& x, const Operand& indices, const math::Ints& sizes) {
  composite::RequireShape(indices, "indices", x.meta().dims);
  math::Ints shape = {Size(x, 0), Size(x, 1)};
  shape.parts.insert(shape.parts.end(), sizes.parts.begin(), sizes.parts.end());
  const Operand zeros = math::Fill(x.emitter(), shape, 0, x.dtype());
  const int last = x.rank() - 1;
  const Operand rows = math::PutAlongAxis(MergeAxes(zeros, 2, last), MergeAxes(indices, 2, last),
                                          MergeAxes(x, 2, last), {.axis = 2});
  return math::Reshape(rows, math::SizesOf(zeros));
}

}  // namespace

OperandLists DecomposePool3d(const Pool3dAttrs& attrs, Inputs inputs) {
  const Pooled pooled = PoolVolumes({Volume(inputs[0], attrs.data_format), {}}, attrs);
  return {{ToFormat(pooled.values, attrs.data_format)}};
}

OperandLists DecomposeMaxPool2dWithIndex(const MaxPool2dWithIndexAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  composite::RequireRank(x, "x", 4, 4);
  return OutAndMask(PoolImages(WithPlaces(x), attrs.kernel_size,
                               {.strides = attrs.strides,
                                .paddings = attrs.paddings,
                                .ceil_mode = attrs.ceil_mode,
                                .pooling_type = "max",
                                .global_pooling = attrs.global_pooling,
                                .adaptive = attrs.adaptive}));
}

OperandLists DecomposeMaxPool3dWithIndex(const MaxPool3dWithIndexAttrs& attrs, Inputs inputs) {
  return OutAndMask(
      PoolVolumes(WithPlaces(Volume(inputs[0], "NCDHW")), {.kernel_size = attrs.kernel_size,
                                                           .strides = attrs.strides,
                                                           .paddings = attrs.paddings,
                                                           .ceil_mode = attrs.ceil_mode,
                                                           .pooling_type = "max",
                                                           .global_pooling = attrs.global_pooling,
                                                           .adaptive = attrs.adaptive}));
}

OperandLists DecomposeUnpool(const UnpoolAttrs& attrs, Inputs inputs) {
  composite::Require(attrs.data_format == "NCHW", "data_format must be NCHW, but is '",
                     attrs.data_format, "'");
  const Operand x = composite::Image(inputs[UnpoolAttrs::kX][0], attrs.data_format);
  const Operand sizes = math::Joined(x.emitter(), inputs[UnpoolAttrs::kOutputSize]);
  const Dim count = sizes.meta().dims[0];
  composite::Require(count == 2 || count == 4, "output_size must be 2 or 4 numbers, but is ",
                     count);
  const Operand plane = math::Slice(sizes, {-2}, {composite::kToTheEnd}, {.axes = {0}});
  return {{Unpooled(x, inputs[UnpoolAttrs::kIndices][0], plane)}};
}

OperandLists DecomposeUnpool3d(const Unpool3dAttrs& attrs, Inputs inputs) {
  composite::Require(attrs.data_format == "NCDHW", "data_format must be NCDHW, but is '",
                     attrs.data_format, "'");
  Numbers sizes = attrs.output_size;
  if (sizes.size() == 5) sizes.erase(sizes.begin(), sizes.begin() + 2);
  composite::RequireNumbers(sizes, "output_size", 3, 0);
  const Operand& x = inputs[Unpool3dAttrs::kX][0];
  composite::RequireRank(x, "x", 5, 5);
  return {{Unpooled(x, inputs[Unpool3dAttrs::kIndices][0], sizes)}};
}

OperandLists DecomposeLpPool2d(const LpPool2dAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[LpPool2dAttrs::kX]);
  const Numbers& kernel = attrs.kernel_size;
  composite::RequireNumbers(kernel, "kernel_size", 2, 1);
  composite::Require(attrs.norm_type != 0, "norm_type must not be 0");
  composite::Require(!attrs.adaptive && !attrs.global_pooling, "it cannot be adaptive or global");
  composite::RequireNumbers(attrs.strides, "strides", 2, 1);
  composite::RequireNumbers(attrs.paddings, "paddings", attrs.paddings.size() == 4 ? 4 : 2, 0);
  if (std::isinf(attrs.norm_type) && attrs.norm_type > 0) {
    return {{math::Pool2d(x, kernel,
                          {.strides = attrs.strides,
                           .paddings = attrs.paddings,
                           .ceil_mode = attrs.ceil_mode,
                           .data_format = attrs.data_format,
                           .pooling_type = "max",
                           .padding_algorithm = attrs.padding_algorithm})}};
  }
  Numbers sides = attrs.paddings;
  if (sides.size() == 2) sides = {sides[0], sides[0], sides[1], sides[1]};
  if (attrs.ceil_mode) {
    sides[1] += attrs.strides[0] - 1;
    sides[3] += attrs.strides[1] - 1;
  }
  // The sums are a convolution of each channel with ones: an average's divisor varies at the edges.
  const Operand image = composite::Image(x, attrs.data_format);
  const DType wide = x.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const Operand powers = math::Pow(math::Cast(image, {.dtype = wide}), {.y = attrs.norm_type});
  const math::Ints filter = {1, 1, kernel[0], kernel[1]};
  const Operand planes = math::Conv2d(
      math::Unsqueeze(MergeAxes(powers, 0, 1), {1}), math::Fill(x.emitter(), filter, 1, wide),
      {.strides = attrs.strides, .paddings = sides, .padding_algorithm = attrs.padding_algorithm});
  const Operand sums = ToFormat(
      math::Reshape(planes, {Size(image, 0), Size(image, 1), Size(planes, 2), Size(planes, 3)}),
      attrs.data_format);
  // The root has no slope at 0, which a window after a ReLU often gives.
  const Operand is_zero = math::LogicalNot(sums);
  const Operand roots =
      math::Pow(math::Where(is_zero, math::Like(sums, 1), sums), {.y = 1.0 / attrs.norm_type});
  return {{math::Cast(math::Where(is_zero, math::Like(sums, 0), roots), {.dtype = x.dtype()})}};
}

OperandLists DecomposeFractionalMaxPool2d(const FractionalMaxPool2dAttrs& attrs, Inputs inputs) {
  return FractionalMaxPool(Floats(inputs[0]), 2, attrs.output_size, attrs.kernel_size,
                           attrs.random_u);
}

OperandLists DecomposeFractionalMaxPool3d(const FractionalMaxPool3dAttrs& attrs, Inputs inputs) {
  return FractionalMaxPool(Floats(inputs[0]), 3, attrs.output_size, attrs.kernel_size,
                           attrs.random_u);
}

}  // namespace proa::phi
