#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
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

// 2 for an image and 3 for a volume, or 0 if nothing tells yet.
int SpatialAxes(const NearestInterpAttrs& attrs, const ShapeContext& context) {
  const auto axes = [](bool is_volume) { return is_volume ? 3 : 2; };
  const TensorMeta& x = context.input(NearestInterpAttrs::kX);
  if (x.ranked) return axes(x.rank() == 5);
  for (const int input : {NearestInterpAttrs::kSizeTensor, NearestInterpAttrs::kOutSize}) {
    if (!context.has(input)) continue;
    const std::optional<Dims> size = context.ints(input);
    return size ? axes(size->size() == 3) : 0;
  }
  if (!attrs.scale.empty()) return axes(attrs.scale.size() == 3);
  return attrs.out_d > 0 ? 0 : 2;  // An image ignores out_d.
}

absl::Status CheckNearest(const NearestInterpAttrs& attrs, const ShapeContext& context, int axes) {
  if (attrs.interp_method != "nearest") {
    return Invalid("interp_method must be nearest, but is '", attrs.interp_method, "'");
  }
  if (const TensorMeta& x = context.input(NearestInterpAttrs::kX);
      x.ranked && x.rank() != axes + 2) {
    return Invalid("input 'x' must have rank 4 or 5, but has shape ", x.ShapeString());
  }
  if (context.has(NearestInterpAttrs::kSizeTensor)) return absl::OkStatus();
  if (context.has(NearestInterpAttrs::kScaleTensor)) {
    return Unsupported(
        "a scale that is computed at run time is not supported: give a constant "
        "scale, or the output's size");
  }
  const auto is_valid = [](double scale) { return scale > 0 && std::isfinite(scale); };
  if (axes > 0 && !attrs.scale.empty() &&
      (std::ssize(attrs.scale) != axes || !std::ranges::all_of(attrs.scale, is_valid))) {
    return Invalid("scale must be empty or ", axes, " positive numbers, but is [",
                   absl::StrJoin(attrs.scale, ","), "]");
  }
  return absl::OkStatus();
}

// The output's spatial dims, not yet checked.
Dims NearestSize(const NearestInterpAttrs& attrs, const ShapeContext& context,
                 absl::Span<const Dim> own) {
  for (const int input : {NearestInterpAttrs::kSizeTensor, NearestInterpAttrs::kOutSize}) {
    if (context.has(input)) return context.ints(input).value_or(Dims(own.size(), Dim::Unknown()));
  }
  if (attrs.scale.empty()) {
    return own.size() == 3 ? Dims{attrs.out_d, attrs.out_h, attrs.out_w}
                           : Dims{attrs.out_h, attrs.out_w};
  }
  Dims size;
  for (size_t i = 0; i < own.size(); ++i) {
    size.push_back(ScaledSize(own[i], attrs.scale[i], attrs.float32_scale));
  }
  return size;
}

}  // namespace

absl::Status NearestInterpShape(const NearestInterpAttrs& attrs, ShapeContext& context) {
  const int axes = SpatialAxes(attrs, context);
  PROA_RETURN_IF_ERROR(CheckNearest(attrs, context, axes));
  PROA_ASSIGN_OR_RETURN(const Layout layout, ParseImageFormat(attrs.data_format));
  const TensorMeta& x = context.input(NearestInterpAttrs::kX);
  if (axes == 0) {
    context.AddOutput(TensorMeta::Unranked(x.dtype));
    return absl::OkStatus();
  }
  Dims dims = x.ranked ? x.dims : Dims(axes + 2, Dim::Unknown());
  const absl::Span<Dim> own = absl::MakeSpan(dims).subspan(layout == Layout::kNhwc ? 1 : 2, axes);
  if (std::ranges::any_of(own, [](Dim dim) { return dim == 0; })) {
    return Invalid("the input, of shape ", x.ShapeString(), ", has no pixels to copy");
  }
  const Dims size = NearestSize(attrs, context, own);
  const auto is_bad = [](Dim dim) { return dim.is_number() && dim.number() < 1; };
  if (std::ssize(size) != axes || std::ranges::any_of(size, is_bad)) {
    return Invalid("the output's size must be ", axes, " positive numbers, but is ",
                   ToString(size));
  }
  std::ranges::copy(size, own.begin());
  context.AddOutput(axes == 2 ? MetaOf(x.dtype, Image<Dim>::Of(dims, layout), layout)
                              : TensorMeta(x.dtype, std::move(dims)));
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
