#include "proa/phi/kernels/reference/detection/roi.h"

#include <cmath>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

constexpr float kInf = std::numeric_limits<float>::infinity();

Tensor Box(float left, float top, float right, float bottom) {
  return F32({left, top, right, bottom}, Shape{1, 4});
}

class RoiTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterRoiKernels};
  const Tensor ramp = Iota({1, 1, 4, 4});
  const Tensor boxes = F32({0.3F, 1, 5, 6.2F, -3, -2, 2.5F, 4, 4, 2, 12, 9}, Shape{3, 4});

  float Aligned(const Tensor& box, int sampling_ratio = -1, bool aligned = true) const {
    return run(RoiAlignAttrs{1, 1, 1, sampling_ratio, aligned}, {ramp, box}).values<float>()[0];
  }
};

TEST_F(RoiTest, AlignAveragesEachBin) {
  EXPECT_THAT(run(RoiAlignAttrs{2, 2, 0.5F, -1, true}, {ramp, Box(0, 0, 8, 8)}),
              TensorNear(F32({2.5F, 4.5F, 10.5F, 12.5F}, Shape{1, 1, 2, 2})));
  EXPECT_THAT(run(RoiAlignAttrs{},
                  {Iota({3, 2, 1, 1}), F32({0, 0, 1, 1, 0, 0, 1, 1}, Shape{2, 4}), I64({1, 0, 1})}),
              TensorEq(F32({0, 1, 4, 5}, Shape{2, 2, 1, 1})));
  EXPECT_EQ(InferText(RoiAlignAttrs{7, 5}, "f32[n,c,?,?] f32[r,4] i32[n]"), "f32[r,c,7,5]");
}

TEST_F(RoiTest, AlignAtBordersAndOnOddBoxes) {
  EXPECT_FLOAT_EQ(Aligned(Box(3, 3, 5, 4)), 15);
  EXPECT_FLOAT_EQ(Aligned(Box(3, 3, 7, 4)), 7.5);
  EXPECT_FLOAT_EQ(Aligned(Box(1, 1, 1, 3)), 0);
  EXPECT_FLOAT_EQ(Aligned(Box(1, 1, 1, 1), -1, false), 7.5);
  EXPECT_FLOAT_EQ(Aligned(Box(4, 4, 0, 0), 8), 7.5);
  EXPECT_FLOAT_EQ(Aligned(Box(-1e30F, 0, 1e30F, 1), 2), 0);
  EXPECT_THAT(run(RoiAlignAttrs{}, {Iota({1, 1, 0, 4}), Box(0, 0, 1, 1)}),
              TensorEq(Iota({1, 1, 1, 1})));
}

TEST_F(RoiTest, AlignWithChannelsLast) {
  const RoiAlignAttrs last{1, 2, 1, 1, true, "NHWC"};
  EXPECT_THAT(run(last, {Iota({1, 2, 2, 3}), Box(0, 0, 2, 2)}),
              TensorNear(F32({3, 4, 5, 6, 7, 8}, Shape{1, 1, 2, 3})));
  EXPECT_EQ(InferText(last, "f32[n,?,?,c] f32[r,4] i32[n]"), "f32[r,1,2,c]");
}

TEST_F(RoiTest, AlignRefusesUnboundedWork) {
  EXPECT_THAT(run.Error(RoiAlignAttrs{}, {ramp, Box(0, 0, 1e30F, 1)}), HasSubstr("past the limit"));
  EXPECT_THAT(run.Error(RoiAlignAttrs{.sampling_ratio = 1 << 30}, {ramp, Box(0, 0, 1, 1)}),
              HasSubstr("past the limit"));
}

TEST_F(RoiTest, PoolTakesTheGreatest) {
  const TensorLists out = Ok(run.All(RoiPoolAttrs{2, 2, 0.5F}, {ramp, Box(5, 0, 12, 4)}));
  EXPECT_THAT(out[0][0], TensorEq(F32({7, 0, 11, 0}, Shape{1, 1, 2, 2})));
  EXPECT_THAT(out[1][0], TensorEq(I64({7, -1, 11, -1}, Shape{1, 1, 2, 2})));
  EXPECT_EQ(run(RoiPoolAttrs{}, {ramp, Box(0, 0, 1e30F, 1e30F)}).values<float>()[0], 15);
  EXPECT_EQ(run(RoiPoolAttrs{}, {ramp, Box(1, 1, 0, 0)}).values<float>()[0], 5);
}

TEST_F(RoiTest, ChecksBoxesAndTheirCounts) {
  const Tensor x = Iota({2, 1, 2, 2});
  for (const Op& op : {Op(RoiAlignAttrs{}), Op(RoiPoolAttrs{})}) {
    for (const Tensor& box :
         {Box(std::nanf(""), 0, 1, 1), Box(0, 0, 1, kInf), Box(-3e38F, 0, 3e38F, 1)}) {
      EXPECT_THAT(run.Error(op, {ramp, box}), HasSubstr("box 0: its size must be finite"));
    }
    EXPECT_THAT(run.Error(op, {x, boxes, I32({-1, 4})}), HasSubstr("gives image 0 -1 boxes"));
    EXPECT_THAT(run.Error(op, {x, boxes, I32({2, 2})}), HasSubstr("1 of 3 are left"));
    EXPECT_THAT(run.Error(op, {x, boxes, I32({1, 1})}), HasSubstr("adds up to 2"));
    EXPECT_THAT(run.Error(op, {x, boxes, I32({3})}), HasSubstr("must have shape [2]"));
    EXPECT_THAT(run.Error(op, {x, boxes, F32({1, 2})}), HasSubstr("must hold integers"));
    EXPECT_THAT(run.Error(op, {x, boxes}), HasSubstr("needed for 2 images"));
    EXPECT_THAT(run(op, {x, Iota({0, 4}), I32({0, 0})}), TensorEq(Iota({0, 1, 1, 1})));
  }
  EXPECT_THAT(run.Error(RoiAlignAttrs{0, 1}, {ramp, boxes}), HasSubstr("must be positive"));
  EXPECT_THAT(run.Error(RoiPoolAttrs{1, 1, kInf}, {ramp, boxes}), HasSubstr("spatial_scale"));
  EXPECT_THAT(run.Error(RoiPoolGradAttrs{},
                        {Iota({1, 1, 1, 1}), I64({4}, Shape{1, 1, 1, 1}), {}, I64({1, 1, 2, 2})}),
              HasSubstr("arg_max 4"));
}

TEST_F(RoiTest, Gradients) {
  const std::vector<TestOperand> inputs = {Random({2, 2, 4, 3}, 1), boxes, I32({1, 2})};
  for (const RoiAlignAttrs& attrs :
       {RoiAlignAttrs{2, 3, 0.5F, -1, true}, RoiAlignAttrs{2, 1, 1, 2, false}}) {
    CheckGradient(attrs, inputs, {.constant = {RoiAlignAttrs::kBoxes}, .orders = 2});
  }
  CheckGradient(RoiPoolAttrs{2, 3, 0.5F}, inputs, {.constant = {RoiPoolAttrs::kBoxes}});
  EXPECT_THAT(GradientsOf(RoiPoolAttrs{}, {Iota({1, 1, 1, 2}), Iota({0, 4})})[0][0],
              TensorEq(F32({0, 0}, Shape{1, 1, 1, 2})));
}

}  // namespace
}  // namespace proa::phi::reference
