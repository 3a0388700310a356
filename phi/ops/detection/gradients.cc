#include "proa/phi/core/status.h"
#include "proa/phi/ops/detection_rules.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {

void RoiAlignGradient(const RoiAlignAttrs& attrs, GradientContext& context) {
  using Attrs = RoiAlignAttrs;
  if (!context.needs(Attrs::kX)) return;
  if (attrs.data_format != "NCHW")
    throw Error(Unsupported("roi_align has a gradient only in NCHW"));
  context.Set(Attrs::kX,
              math::RoiAlignGrad(context.grad(Attrs::kOut), context.input(Attrs::kBoxes),
                                 context.input(Attrs::kBoxesNum), context.shape(Attrs::kX),
                                 {attrs.pooled_height, attrs.pooled_width, attrs.spatial_scale,
                                  attrs.sampling_ratio, attrs.aligned}));
}

void RoiPoolGradient(const RoiPoolAttrs& attrs, GradientContext& context) {
  using Attrs = RoiPoolAttrs;
  if (!context.needs(Attrs::kX)) return;
  context.Set(Attrs::kX,
              math::RoiPoolGrad(context.grad(Attrs::kOut), context.output(Attrs::kArgMax),
                                context.input(Attrs::kBoxesNum), context.shape(Attrs::kX)));
}

void RoiAlignGradGradient(const RoiAlignGradAttrs& attrs, GradientContext& context) {
  using Attrs = RoiAlignGradAttrs;
  if (!context.needs(Attrs::kOutGrad)) return;
  context.Set(Attrs::kOutGrad,
              math::RoiAlign(context.grad(Attrs::kXGrad), context.input(Attrs::kBoxes),
                             context.input(Attrs::kBoxesNum),
                             {attrs.pooled_height, attrs.pooled_width, attrs.spatial_scale,
                              attrs.sampling_ratio, attrs.aligned}));
}

void RoiPoolGradGradient(const RoiPoolGradAttrs& attrs, GradientContext& context) {
  throw Error(Unsupported("roi_pool has no gradient of the second order"));
}

}  // namespace proa::phi
