#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "absl/strings/str_join.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/resize_ops.h"
#include "proa/phi/ops/support/grad_op_shapes.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status CheckNearest(const NearestInterpAttrs& attrs, const ShapeContext& context) {
  if (attrs.interp_method != "nearest") {
    return Invalid("interp_method must be nearest, but is '", attrs.interp_method, "'");
  }
  if (context.input(NearestInterpAttrs::kX).has_rank(5)) {
    return Unsupported("resizing volumes, of rank 5, is not supported");
  }
  if (context.has(NearestInterpAttrs::kScaleTensor) &&
      !context.has(NearestInterpAttrs::kSizeTensor)) {
    return Unsupported(
        "a scale that is computed at run time is not supported: give a constant "
        "scale, or the output's size");
  }
  const auto is_valid = [](double scale) { return scale > 0 && std::isfinite(scale); };
  if (!attrs.scale.empty() && !context.has(NearestInterpAttrs::kSizeTensor) &&
      (attrs.scale.size() != 2 || !std::ranges::all_of(attrs.scale, is_valid))) {
    return Invalid("scale must be empty or 2 positive numbers, but is [",
                   absl::StrJoin(attrs.scale, ","), "]");
  }
  return CheckRank(context, NearestInterpAttrs::kX, 4);
}

// The output's height and width, not yet checked.
Dims NearestSize(const NearestInterpAttrs& attrs, const ShapeContext& context,
                 const Image<Dim>& image) {
  for (const int input : {NearestInterpAttrs::kSizeTensor, NearestInterpAttrs::kOutSize}) {
    if (context.has(input)) return context.ints(input).value_or(Dims(2, Dim::Unknown()));
  }
  if (attrs.scale.empty()) return {attrs.out_h, attrs.out_w};
  return {ScaledSize(image.height, attrs.scale[0], attrs.float32_scale),
          ScaledSize(image.width, attrs.scale[1], attrs.float32_scale)};
}

}  // namespace

absl::Status NearestInterpShape(const NearestInterpAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckNearest(attrs, context));
  PROA_ASSIGN_OR_RETURN(const Layout layout, ParseImageFormat(attrs.data_format));
  const TensorMeta& x = context.input(NearestInterpAttrs::kX);
  const Image<Dim> image = ImageOf(x, layout);
  if (image.height == 0 || image.width == 0) {
    return Invalid("the input, of shape ", x.ShapeString(), ", has no pixels to copy");
  }
  const Dims size = NearestSize(attrs, context, image);
  const auto is_bad = [](Dim dim) { return dim.is_number() && dim.number() < 1; };
  if (size.size() != 2 || std::ranges::any_of(size, is_bad)) {
    return Invalid("the output's size must be 2 positive numbers, but is ", ToString(size));
  }
  context.AddOutput(MetaOf(x.dtype, {image.batch, image.channels, size[0], size[1]}, layout));
  return absl::OkStatus();
}

absl::Status ResizeAxisShape(const ResizeAxisAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(ResizeAxisAttrs::kX);
  if (out.ranked) {
    if (out.rank() == 0) return Invalid("a tensor of rank 0 has no axis to resize");
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.axis, out.rank()));
    if (out.dims[axis] == 0) {
      return Invalid("the input, of shape ", out.ShapeString(), ", has nothing to interpolate");
    }
    Dim size = context.scalar(ResizeAxisAttrs::kSize);
    if (size == -1 && attrs.scale > 0 && std::isfinite(attrs.scale)) {
      size = ScaledSize(out.dims[axis], attrs.scale, attrs.float32_scale);
    }
    if (size.is_number() && size.number() < 1) {
      return Invalid("the output's size must be positive, but is ", size);
    }
    out.dims[axis] = size;
  }
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status NearestInterpGradShape(const NearestInterpGradAttrs& attrs, ShapeContext& context) {
  using A = NearestInterpGradAttrs;
  return AddGradients(NearestInterpAttrs::Def(), attrs, context,
                      {A::kX, A::kOutSize, A::kSizeTensor, A::kScaleTensor}, {A::kX});
}

}  // namespace proa::phi
