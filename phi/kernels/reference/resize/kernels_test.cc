#include "proa/phi/kernels/reference/kernels.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/resize_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

Tensor Row(const std::vector<float>& values) {
  return F32(values, Shape{1, 1, 1, std::ssize(values)});
}

class ResizeTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterResizeKernels};
};

TEST_F(ResizeTest, NearestResizingHasTwoDerivatives) {
  const Tensor x = Random({2, 2, 3, 2}, 1);
  CheckGradient(NearestInterpAttrs{.scale = {1.5, 2.5}}, {x, {}, {}, {}}, {.orders = 2});
  CheckGradient(NearestInterpAttrs{.data_format = "NHWC", .align_corners = true},
                {x, I32({5, 2}), {}, {}}, {.orders = 2});
}

TEST(NearestInterp, PicksThePixelsThatPaddleDoes) {
  const OpRunner run(RegisterResizeKernels);
  const Tensor x = Row({1, 2, 3, 4, 5});
  EXPECT_THAT(run(NearestInterpAttrs{.scale = {1, 1.5}}, {x}),
              TensorEq(Row({1, 1, 2, 3, 3, 4, 5})));
  EXPECT_THAT(run(NearestInterpAttrs{.out_h = 1, .out_w = 8, .align_corners = true}, {x}),
              TensorEq(Row({1, 2, 2, 3, 3, 4, 4, 5})));
  EXPECT_THAT(run(NearestInterpAttrs{}, {x, I32({1, 2})}), TensorEq(Row({1, 3})));
  EXPECT_THAT(run(NearestInterpAttrs{}, {x, I32({1, 2}), {I32({1}), I64({3})}}),
              TensorEq(Row({1, 2, 4})));
  EXPECT_THAT(run(NearestInterpAttrs{.scale = {1, 0.25}}, {x, I32({1, 3})}),
              TensorEq(Row({1, 5, 5})));
  EXPECT_THAT(run(NearestInterpAttrs{.data_format = "NHWC", .scale = {2, 1}},
                  {Iota({1, 1, 2, 2}, DType::kInt64)}),
              TensorEq(I64({0, 1, 2, 3, 0, 1, 2, 3}, Shape{1, 2, 2, 2})));
}

TEST_F(ResizeTest, NearestResizingOfVolumes) {
  EXPECT_THAT(run(NearestInterpAttrs{.out_d = 3, .out_h = 1, .out_w = 2}, {Iota({1, 2, 2, 2, 1})}),
              TensorEq(F32({0, 0, 0, 0, 2, 2, 4, 4, 4, 4, 6, 6}, Shape{1, 2, 3, 1, 2})));
  const NearestInterpAttrs last = {.data_format = "NHWC", .scale = {1.5, 1, 1}};
  EXPECT_THAT(run(last, {Iota({1, 2, 1, 1, 2})}),
              TensorEq(F32({0, 1, 0, 1, 2, 3}, Shape{1, 3, 1, 1, 2})));
  CheckGradient(last, {Random({2, 2, 3, 2, 2}, 1), {}, {}, {}}, {.orders = 2});
  EXPECT_THAT(run.Error(NearestInterpAttrs{.scale = {2, 2}}, {Iota({1, 1, 2, 2, 2})}),
              HasSubstr("3 positive numbers"));
}

TEST(NearestInterp, Shape) {
  NearestInterpAttrs attrs{.scale = {1, 0.7F}};
  EXPECT_EQ(InferText(attrs, "f32[n,3,h,10]"), "f32[n,3,h,6]");
  attrs.float32_scale = true;
  EXPECT_EQ(InferText(attrs, "f32[n,3,h,10]"), "f32[n,3,h,7]");
  EXPECT_EQ(InferText(NearestInterpAttrs{}, "f32[n,3,h,w] i32[2]{a,b}"), "f32[n,3,a,b]");
  EXPECT_THAT(InferText(NearestInterpAttrs{}, "f32[*]"), HasSubstr("but is [-1,-1]"));
  EXPECT_THAT(InferText(NearestInterpAttrs{}, "f32[*] _ _ f32[2]"),
              HasSubstr("computed at run time"));
  EXPECT_THAT(InferText(NearestInterpAttrs{.scale = {2, NAN}}, "f32[*]"),
              HasSubstr("2 positive numbers"));
  EXPECT_THAT(InferText(NearestInterpAttrs{.scale = {2, 1e30}}, "f32[1,1,2,2]"),
              HasSubstr("its output"));
  EXPECT_THAT(InferText(attrs, "f32[1,1,0,10]"), HasSubstr("no pixels"));
}

}  // namespace
}  // namespace proa::phi::reference
