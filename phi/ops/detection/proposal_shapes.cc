// The shape rules of the ops that make and sort an R-CNN's proposals.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/detection/input_checks.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

using detection::CheckIndexable;
using detection::CheckIntegers;
using detection::CountImages;
using detection::Fit;
using detection::kAny;

// As in Paddle. It bounds the number of outputs.
constexpr int64_t kMaxLevels = 99;

// Both forms have their inputs in one order. `facts` is how many numbers describe an image.
absl::Status ProposalsShape(int64_t facts, ShapeContext& context) {
  using Attrs = GenerateProposalsAttrs;
  for (const int input :
       {Attrs::kBboxDeltas, Attrs::kImShape, Attrs::kAnchors, Attrs::kVariances}) {
    PROA_RETURN_IF_ERROR(CheckSameDType(context, input, Attrs::kScores));
  }
  PROA_ASSIGN_OR_RETURN(const Dims scores, Fit(context, Attrs::kScores, Dims(4, kAny)));
  PROA_RETURN_IF_ERROR(CheckIndexable(Product(scores)));
  PROA_RETURN_IF_ERROR(
      Fit(context, Attrs::kBboxDeltas, {scores[0], scores[1] * 4, scores[2], scores[3]}).status());
  PROA_ASSIGN_OR_RETURN(const Dims images, Fit(context, Attrs::kImShape, {scores[0], facts}));
  const Dim anchors = scores[1] * scores[2] * scores[3];
  for (const int input : {Attrs::kAnchors, Attrs::kVariances}) {
    if (!Differ(context.input(input).numel(), anchors * 4)) continue;
    return Invalid("input '", context.def().inputs[input].name,
                   "' must have 4 numbers for each of ", anchors, " anchors, but has shape ",
                   context.input(input).ShapeString());
  }
  const DType dtype = context.input(Attrs::kScores).dtype;
  context.AddOutput({dtype, {kAny, 4}});
  context.AddOutput({dtype, {kAny, 1}});
  context.AddOutput({DType::kInt32, {images[0]}});
  return absl::OkStatus();
}

}  // namespace

absl::Status GenerateProposalsShape(const GenerateProposalsAttrs& attrs, ShapeContext& context) {
  return ProposalsShape(2, context);
}

absl::Status LegacyGenerateProposalsShape(const LegacyGenerateProposalsAttrs& attrs,
                                          ShapeContext& context) {
  return ProposalsShape(3, context);
}

absl::Status DistributeFpnProposalsShape(const DistributeFpnProposalsAttrs& attrs,
                                         ShapeContext& context) {
  using Attrs = DistributeFpnProposalsAttrs;
  const int64_t levels = int64_t{attrs.max_level} - attrs.min_level + 1;
  if (levels < 1 || levels > kMaxLevels) {
    return Invalid("there must be 1 to ", kMaxLevels, " levels, but they go from ", attrs.min_level,
                   " to ", attrs.max_level);
  }
  if (attrs.refer_scale < 1) {
    return Invalid("refer_scale must be positive, but is ", attrs.refer_scale);
  }
  PROA_ASSIGN_OR_RETURN(const Dims boxes, Fit(context, Attrs::kFpnRois, {kAny, 4}));
  PROA_RETURN_IF_ERROR(CheckIndexable(boxes[0]));
  PROA_ASSIGN_OR_RETURN(const Dim images, CountImages(context, Attrs::kRoisNum, kAny));
  context.AddOutputList(
      std::vector(levels, TensorMeta(context.input(Attrs::kFpnRois).dtype, {kAny, 4})));
  context.AddOutputList(std::vector(levels, TensorMeta(DType::kInt32, {images})));
  context.AddOutput({DType::kInt32, {boxes[0], 1}});
  return absl::OkStatus();
}

absl::Status CollectFpnProposalsShape(const CollectFpnProposalsAttrs& attrs,
                                      ShapeContext& context) {
  using Attrs = CollectFpnProposalsAttrs;
  if (attrs.post_nms_topn < 0) {
    return Invalid("post_nms_topn must not be negative, but is ", attrs.post_nms_topn);
  }
  const absl::Span<const TensorInfo> boxes = context.list(Attrs::kMultiLevelRois);
  const absl::Span<const TensorInfo> scores = context.list(Attrs::kMultiLevelScores);
  const absl::Span<const TensorInfo> counts = context.list(Attrs::kMultiLevelRoisNum);
  if (scores.size() != boxes.size() || (!counts.empty() && counts.size() != boxes.size())) {
    return Invalid("there are ", boxes.size(), " levels of boxes, but ", scores.size(),
                   " of scores and ", counts.size(), " of counts");
  }
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kMultiLevelRois, Attrs::kMultiLevelRois));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kMultiLevelScores, Attrs::kMultiLevelRois));
  const DType dtype = boxes[0].meta.dtype;
  for (size_t i = 0; i < boxes.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(const TensorMeta level,
                          UnifyShapes({dtype, {kAny, 4}}, boxes[i].meta, "multi_level_rois"));
    PROA_RETURN_IF_ERROR(
        UnifyShapes({dtype, {level.dims[0], 1}}, scores[i].meta, "multi_level_scores").status());
  }
  TensorMeta images(DType::kInt32, {counts.empty() ? Dim(1) : kAny});
  if (!counts.empty()) {
    PROA_RETURN_IF_ERROR(CheckIntegers(context, Attrs::kMultiLevelRoisNum));
    PROA_RETURN_IF_ERROR(
        CheckSameDType(context, Attrs::kMultiLevelRoisNum, Attrs::kMultiLevelRoisNum));
  }
  for (const TensorInfo& level : counts) {
    PROA_ASSIGN_OR_RETURN(images, UnifyShapes(images, level.meta, "multi_level_rois_num"));
  }
  context.AddOutput({dtype, {kAny, 4}});
  context.AddOutput(images);
  return absl::OkStatus();
}

absl::Status AnchorGeneratorShape(const AnchorGeneratorAttrs& attrs, ShapeContext& context) {
  const auto are_positive = [](const std::vector<double>& numbers) {
    return !numbers.empty() &&
           std::ranges::all_of(numbers, [](double x) { return x > 0 && std::isfinite(x); });
  };
  if (!are_positive(attrs.anchor_sizes) || !are_positive(attrs.aspect_ratios)) {
    return Invalid("anchor_sizes and aspect_ratios must each be one or more positive numbers");
  }
  if (attrs.stride.size() != 2 || !are_positive(attrs.stride)) {
    return Invalid("stride must be 2 positive numbers");
  }
  if (attrs.variances.size() != 4) return Invalid("variances must be 4 numbers");
  PROA_ASSIGN_OR_RETURN(const Dims input,
                        Fit(context, AnchorGeneratorAttrs::kInput, Dims(4, kAny)));
  const TensorMeta out(
      context.input(AnchorGeneratorAttrs::kInput).dtype,
      {input[2], input[3], std::ssize(attrs.anchor_sizes) * std::ssize(attrs.aspect_ratios), 4});
  context.AddOutput(out);
  context.AddOutput(out);
  return absl::OkStatus();
}

}  // namespace proa::phi
