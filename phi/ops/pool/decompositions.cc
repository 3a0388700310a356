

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

}  // namespace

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
  const Operand planes = math::Pool2d(MergeAxes(x, 1, 2), kernel.plane, pool);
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

}  // namespace proa::phi
