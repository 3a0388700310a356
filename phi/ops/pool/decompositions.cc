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
  const Operand x = composite::Image(Floats(inputs[UnpoolAttrs::kX]), attrs.data_format);
  const Operand& indices = inputs[UnpoolAttrs::kIndices][0];
  composite::RequireShape(indices, "indices", x.meta().dims);
  const Operand sizes = math::Joined(x.emitter(), inputs[UnpoolAttrs::kOutputSize]);
  const Dim count = sizes.meta().dims[0];
  composite::Require(count == 2 || count == 4, "output_size must be 2 or 4 numbers, but is ",
                     count);
  const Operand plane = math::Slice(sizes, {-2}, {composite::kToTheEnd}, {.axes = {0}});
  const Operand zeros = math::Fill(x.emitter(), {Size(x, 0), Size(x, 1), plane}, 0, x.dtype());
  const Operand rows = math::PutAlongAxis(MergeAxes(zeros, 2, 3), MergeAxes(indices, 2, 3),
                                          MergeAxes(x, 2, 3), {.axis = 2});
  return {{math::Reshape(rows, math::SizesOf(zeros))}};
}

}  // namespace proa::phi
