#include "proa/phi/kernels/reference/kernels.h"

#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class DetectionTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterDetectionKernels};
};

TEST_F(DetectionTest, AnchorGenerator) {
  const AnchorGeneratorAttrs attrs{{32}, {1, 4}, {1, 2, 3, 4}};
  const TensorLists out = Ok(run.All(attrs, {Iota({1, 1, 1, 2})}));
  EXPECT_THAT(out[0][0],
              TensorEq(F32({-8, -8, 23, 23, 0, -24, 15, 39, 8, -8, 39, 23, 16, -24, 31, 39},
                           Shape{1, 2, 2, 4})));
  EXPECT_THAT(out[1][0],
              TensorEq(F32({1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4}, Shape{1, 2, 2, 4})));
  EXPECT_THAT(run.Error(AnchorGeneratorAttrs{{32}, {0}, {1, 1, 1, 1}}, {Iota({1, 1, 1, 1})}),
              HasSubstr("positive"));
}

TEST_F(DetectionTest, BoxClip) {
  const Tensor boxes = F32({-1, 2, 30, 30}, Shape{1, 1, 4});
  EXPECT_THAT(run(BoxClipAttrs{}, {boxes, F32({21, 40, 2}, Shape{1, 3})}),
              TensorEq(F32({0, 2, 19, 10}, Shape{1, 1, 4})));
  EXPECT_THAT(run.Error(BoxClipAttrs{}, {boxes, Iota({2, 3})}), HasSubstr("im_info"));
}

TEST_F(DetectionTest, AffineChannel) {
  const std::vector<TestOperand> inputs = {Iota({1, 2, 1, 2}), F32({2, 3}), F32({10, 20})};
  EXPECT_THAT(run(AffineChannelAttrs{"NCHW"}, inputs),
              TensorEq(F32({10, 12, 26, 29}, Shape{1, 2, 1, 2})));
  EXPECT_THAT(run(AffineChannelAttrs{"NHWC"}, inputs),
              TensorEq(F32({10, 23, 14, 29}, Shape{1, 2, 1, 2})));
}

TEST_F(DetectionTest, YoloBox) {
  // Two cells side by side, of which the second is not confident.
  const Tensor x = F32({0, 0, 0, 0, std::log(3.0F), 0, 0, 0, 0, -9, 0, 0}, Shape{1, 6, 1, 2});
  const Tensor size = I32({10, 40}, Shape{1, 2});
  YoloBoxAttrs attrs{.anchors = {2, 4}, .downsample_ratio = 4};
  const TensorLists out = Ok(run.All(attrs, {x, size}));
  EXPECT_THAT(out[0][0], TensorNear(F32({0, 0, 25, 9, 0, 0, 0, 0}, Shape{1, 2, 4})));
  EXPECT_THAT(out[1][0], TensorNear(F32({0.25F, 0}, Shape{1, 2, 1})));
  attrs.clip_bbox = false;
  EXPECT_THAT(run(attrs, {x, size}), TensorNear(F32({-5, 0, 25, 10, 0, 0, 0, 0}, Shape{1, 2, 4})));
  EXPECT_EQ(InferText(attrs, "f32[n,?,3,5] i32[?,2]"), "f32[n,15,4] f32[n,15,1]");
}

TEST_F(DetectionTest, YoloBoxChecksItsChannelsAndAttributes) {
  const std::vector<TestOperand> inputs = {Iota({1, 6, 1, 1}), I32({1, 1}, Shape{1, 2})};
  const auto error = [&](const YoloBoxAttrs& attrs) { return run.Error(attrs, inputs); };
  EXPECT_THAT(error({.anchors = {1, 1, 1}}), HasSubstr("pairs"));
  EXPECT_THAT(error({.anchors = {1, 1}, .class_num = 0}), HasSubstr("class_num"));
  EXPECT_THAT(error({.anchors = {1, 1}, .downsample_ratio = 0}), HasSubstr("downsample_ratio"));
  EXPECT_THAT(error({.anchors = {1, 1}, .iou_aware = true}), HasSubstr("shape [?,7,?,?]"));
  EXPECT_THAT(error({.anchors = {1, 1}, .iou_aware = true, .iou_aware_factor = 2}),
              HasSubstr("from 0 to 1"));
  EXPECT_THAT(run.Error(YoloBoxAttrs{{1, 1}}, {inputs[0], I32({}, Shape{0, 2})}),
              HasSubstr("shape [1,2]"));
}

TEST_F(DetectionTest, PriorBox) {
  const std::vector<TestOperand> inputs = {Iota({1, 1, 1, 1}), Iota({1, 1, 1, 1})};
  PriorBoxAttrs attrs{{0.5}, {2}, {1, 16, 0.0625}, {1, 2, 3, 4}};
  const TensorLists out = Ok(run.All(attrs, inputs));
  EXPECT_THAT(out[0][0], TensorNear(F32({0.25, 0.25, 0.75, 0.75, 0, 0.4375, 1, 0.5625, 0.4375, 0,
                                         0.5625, 1, 0, 0, 1, 1},
                                        Shape{1, 1, 4, 4})));
  EXPECT_THAT(out[1][0],
              TensorEq(F32({1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4}, Shape{1, 1, 4, 4})));
  attrs.flip = false;
  attrs.aspect_ratios = {2};
  EXPECT_EQ(InferText(attrs, "f32[?,8,h,w] f32[*]"), "f32[h,w,3,4] f32[h,w,3,4]");
  EXPECT_THAT(run.Error(attrs, {inputs[0], Iota({1, 1, 0, 1})}), HasSubstr("no pixels"));
}

TEST_F(DetectionTest, PriorBoxChecksItsAttributes) {
  const auto error = [](const PriorBoxAttrs& attrs) { return InferText(attrs, "f32[*] f32[*]"); };
  EXPECT_THAT(error({}), HasSubstr("min_sizes is empty"));
  EXPECT_THAT(error({{1, 2}, {3}}), HasSubstr("empty or 2 numbers"));
  EXPECT_THAT(error({{2}, {1}}), HasSubstr("above min_sizes"));
  EXPECT_THAT(error({{1}, {}, {0}}), HasSubstr("aspect_ratios must be positive"));
  EXPECT_THAT(error({std::vector<double>(300, 1)}), HasSubstr("past the limit"));
  EXPECT_THAT(error({{1}, {}, {}, {1, 1, 1, 1, 1}}), HasSubstr("4 positive numbers"));
}

}  // namespace
}  // namespace proa::phi::reference
