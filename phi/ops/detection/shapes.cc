#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/detection/input_checks.h"
#include "proa/phi/ops/detection/prior_sizes.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

using detection::CheckIndexable;
using detection::CheckIntegers;
using detection::CountImages;
using detection::Fit;
using detection::kAny;

constexpr std::array<int64_t, 5> kBoxNumbers = {4, 8, 16, 24, 32};

// What roi_align or roi_pool makes of an `x` of rank 4.
template <typename Attrs>
absl::StatusOr<Dims> PooledDims(const Attrs& attrs, const Dims& x, const ShapeContext& context) {
  if (attrs.pooled_height < 1 || attrs.pooled_width < 1) {
    return Invalid("the pooled size must be positive, but is ", attrs.pooled_height, " x ",
                   attrs.pooled_width);
  }
  if (!std::isfinite(attrs.spatial_scale) || attrs.spatial_scale <= 0) {
    return Invalid("spatial_scale must be positive and finite, but is ", attrs.spatial_scale);
  }
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kBoxes, 0));
  PROA_ASSIGN_OR_RETURN(const Dims boxes, Fit(context, Attrs::kBoxes, {kAny, 4}));
  PROA_RETURN_IF_ERROR(CountImages(context, Attrs::kBoxesNum, x[0]).status());
  return Dims{boxes[0], x[1], attrs.pooled_height, attrs.pooled_width};
}

template <typename Attrs>
absl::StatusOr<TensorMeta> PooledMeta(const Attrs& attrs, const ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Dims x, Fit(context, Attrs::kX, Dims(4, kAny)));
  PROA_ASSIGN_OR_RETURN(Dims pooled, PooledDims(attrs, x, context));
  return TensorMeta(context.input(Attrs::kX).dtype, std::move(pooled));
}

absl::StatusOr<Dims> ImageDims(const ShapeContext& context, int x_shape) {
  Dims dims = context.ints(x_shape).value_or(Dims(4, kAny));
  if (dims.size() != 4) return Invalid("x_shape must be 4 numbers, but is ", ToString(dims));
  return dims;
}

}  // namespace

absl::Status NmsShape(const NmsAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(Fit(context, NmsAttrs::kX, {kAny, 4}).status());
  context.AddOutput({DType::kInt64, {kAny}});
  return absl::OkStatus();
}

absl::Status MulticlassNms3Shape(const MulticlassNms3Attrs& attrs, ShapeContext& context) {
  using Attrs = MulticlassNms3Attrs;
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kScores, Attrs::kBboxes));
  PROA_ASSIGN_OR_RETURN(const Dims boxes, Fit(context, Attrs::kBboxes, Dims(3, kAny)));
  const Dim numbers = boxes[2];
  if (std::ranges::all_of(kBoxNumbers, [&](int64_t valid) { return Differ(numbers, valid); })) {
    return Invalid("a box must be 4 numbers, or a polygon of 8, 16, 24 or 32, but is ", numbers);
  }
  const TensorMeta& scores = context.input(Attrs::kScores);
  Dim images = kAny;
  if (scores.has_rank(2)) {
    PROA_RETURN_IF_ERROR(Fit(context, Attrs::kScores, {boxes[0], boxes[1]}).status());
    PROA_ASSIGN_OR_RETURN(images, CountImages(context, Attrs::kRoisNum, kAny));
  } else if (scores.ranked) {
    PROA_ASSIGN_OR_RETURN(const Dims dims,
                          Fit(context, Attrs::kScores, {boxes[0], kAny, boxes[1]}));
    images = dims[0];
  }
  PROA_RETURN_IF_ERROR(CheckIndexable(scores.numel()));
  PROA_RETURN_IF_ERROR(CheckIndexable(boxes[0] * boxes[1]));
  context.AddOutput({scores.dtype, {kAny, numbers + 2}});
  context.AddOutput({DType::kInt32, {kAny, 1}});
  context.AddOutput({DType::kInt32, {images}});
  return absl::OkStatus();
}

absl::Status MatrixNmsShape(const MatrixNmsAttrs& attrs, ShapeContext& context) {
  using Attrs = MatrixNmsAttrs;
  if (attrs.use_gaussian && (!std::isfinite(attrs.gaussian_sigma) || attrs.gaussian_sigma < 0)) {
    return Invalid("gaussian_sigma must be finite and not negative, but is ", attrs.gaussian_sigma);
  }
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kScores, Attrs::kBboxes));
  PROA_ASSIGN_OR_RETURN(const Dims boxes, Fit(context, Attrs::kBboxes, {kAny, kAny, 4}));
  PROA_ASSIGN_OR_RETURN(const Dims scores,
                        Fit(context, Attrs::kScores, {boxes[0], kAny, boxes[1]}));
  PROA_RETURN_IF_ERROR(CheckIndexable(Product(scores)));
  context.AddOutput({context.input(Attrs::kScores).dtype, {kAny, 6}});
  context.AddOutput({DType::kInt32, {kAny, 1}});
  context.AddOutput({DType::kInt32, {scores[0]}});
  return absl::OkStatus();
}

absl::Status RoiAlignShape(const RoiAlignAttrs& attrs, ShapeContext& context) {
  if (attrs.data_format != "NCHW" && attrs.data_format != "NHWC") {
    return Invalid("data_format must be NCHW or NHWC, but is '", attrs.data_format, "'");
  }
  PROA_ASSIGN_OR_RETURN(TensorMeta out, PooledMeta(attrs, context));
  if (attrs.data_format == "NHWC") {
    const Dim channels = context.input(RoiAlignAttrs::kX).dim(3);
    out = {out.dtype, {out.dims[0], out.dims[2], out.dims[3], channels}, Layout::kNhwc};
  }
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status RoiPoolShape(const RoiPoolAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const TensorMeta out, PooledMeta(attrs, context));
  context.AddOutput(out);
  context.AddOutput({DType::kInt64, out.dims});
  return absl::OkStatus();
}

absl::Status YoloBoxShape(const YoloBoxAttrs& attrs, ShapeContext& context) {
  using Attrs = YoloBoxAttrs;
  if (attrs.anchors.empty() || attrs.anchors.size() % 2 != 0) {
    return Invalid("anchors must be pairs of a width and a height, but is ",
                   ToString(attrs.anchors));
  }
  if (attrs.class_num < 1) return Invalid("class_num must be positive, but is ", attrs.class_num);
  if (attrs.downsample_ratio < 1) {
    return Invalid("downsample_ratio must be positive, but is ", attrs.downsample_ratio);
  }
  const float factor = attrs.iou_aware_factor;
  if (attrs.iou_aware && (std::isnan(factor) || factor < 0 || factor > 1)) {
    return Invalid("iou_aware_factor must be from 0 to 1, but is ", factor);
  }
  const Dim anchors = std::ssize(attrs.anchors) / 2;
  const Dim channels = anchors * (Dim(attrs.class_num) + (attrs.iou_aware ? 6 : 5));
  PROA_ASSIGN_OR_RETURN(const Dims x, Fit(context, Attrs::kX, {kAny, channels, kAny, kAny}));
  PROA_RETURN_IF_ERROR(CheckIntegers(context, Attrs::kImgSize));
  PROA_ASSIGN_OR_RETURN(const Dims sizes, Fit(context, Attrs::kImgSize, {x[0], 2}));
  const DType dtype = context.input(Attrs::kX).dtype;
  const Dim boxes = anchors * x[2] * x[3];
  context.AddOutput({dtype, {sizes[0], boxes, 4}});
  context.AddOutput({dtype, {sizes[0], boxes, attrs.class_num}});
  return absl::OkStatus();
}

absl::Status PriorBoxShape(const PriorBoxAttrs& attrs, ShapeContext& context) {
  using Attrs = PriorBoxAttrs;
  PROA_ASSIGN_OR_RETURN(const std::vector<PriorSize> sizes, PriorSizes(attrs));
  const auto is_positive = [](double variance) { return variance > 0; };
  if (attrs.variances.size() != 4 || !std::ranges::all_of(attrs.variances, is_positive)) {
    return Invalid("variances must be 4 positive numbers");
  }
  if (attrs.step_w < 0 || attrs.step_h < 0) {
    return Invalid("the steps must not be negative, but are ", attrs.step_w, " and ", attrs.step_h);
  }
  PROA_ASSIGN_OR_RETURN(const Dims input, Fit(context, Attrs::kInput, Dims(4, kAny)));
  PROA_ASSIGN_OR_RETURN(const Dims image, Fit(context, Attrs::kImage, Dims(4, kAny)));
  if (image[2] == 0 || image[3] == 0) {
    return Invalid("the image, of shape ", ToString(image), ", has no pixels");
  }
  const TensorMeta out(context.input(Attrs::kInput).dtype,
                       {input[2], input[3], std::ssize(sizes), 4});
  context.AddOutput(out);
  context.AddOutput(out);
  return absl::OkStatus();
}

absl::Status RoiAlignGradShape(const RoiAlignGradAttrs& attrs, ShapeContext& context) {
  using Attrs = RoiAlignGradAttrs;
  PROA_ASSIGN_OR_RETURN(const Dims x, ImageDims(context, Attrs::kXShape));
  PROA_ASSIGN_OR_RETURN(const Dims pooled, PooledDims(attrs, x, context));
  PROA_RETURN_IF_ERROR(Fit(context, Attrs::kOutGrad, pooled).status());
  context.AddOutput({context.input(Attrs::kOutGrad).dtype, x});
  return absl::OkStatus();
}

absl::Status RoiPoolGradShape(const RoiPoolGradAttrs& attrs, ShapeContext& context) {
  using Attrs = RoiPoolGradAttrs;
  PROA_ASSIGN_OR_RETURN(const Dims x, ImageDims(context, Attrs::kXShape));
  PROA_ASSIGN_OR_RETURN(const Dims pooled, Fit(context, Attrs::kOutGrad, {kAny, x[1], kAny, kAny}));
  PROA_RETURN_IF_ERROR(Fit(context, Attrs::kArgMax, pooled).status());
  if (const DType dtype = context.input(Attrs::kArgMax).dtype; dtype != DType::kInt64) {
    return Invalid("input 'arg_max' must be int64, but is ", dtype);
  }
  PROA_RETURN_IF_ERROR(CountImages(context, Attrs::kBoxesNum, x[0]).status());
  context.AddOutput({context.input(Attrs::kOutGrad).dtype, x});
  return absl::OkStatus();
}

}  // namespace proa::phi
