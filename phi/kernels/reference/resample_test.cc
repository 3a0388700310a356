#include <cmath>
#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/resize_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

Tensor Row(const std::vector<float>& values) {
  return F32(values, Shape{1, 1, 1, std::ssize(values)});
}

TEST(Pool2d, FollowsPaddleAtTheEdges) {
  const OpRunner run(RegisterResampleKernels);
  const Tensor x = Row({1, 2, 3, 4, 5});
  EXPECT_THAT(run(Pool2dAttrs{.paddings = {0, 1}, .exclusive = false, .pooling_type = "avg"},
                  {x, I64({1, 3})}),
              TensorNear(Row({1, 2, 3, 4, 3})));
  EXPECT_THAT(run(Pool2dAttrs{.paddings = {0, 0, 0, 2}, .exclusive = false, .pooling_type = "avg"},
                  {x, I64({1, 3})}),
              TensorNear(Row({2, 3, 4, 4.5, 5})));
  EXPECT_THAT(run(Pool2dAttrs{.strides = {2, 2}, .pooling_type = "avg"}, {x, I64({2, 2})}),
              TensorNear(Row({1.5, 3.5})));
  Pool2dAttrs ceil{.strides = {1, 2}, .paddings = {0, 1}, .ceil_mode = true, .pooling_type = "avg"};
  EXPECT_THAT(run(ceil, {x, I64({1, 2})}), TensorNear(Row({1, 2.5, 4.5, NAN})));
  ceil.pooling_type = "max";
  EXPECT_THAT(run(ceil, {x, I64({1, 2})}),
              TensorEq(Row({1, 3, 5, std::numeric_limits<float>::lowest()})));
  EXPECT_THAT(run(Pool2dAttrs{.pooling_type = "max"}, {Row({1, NAN, 3, 2}), I64({1, 2})}),
              TensorEq(Row({NAN, NAN, 3})));
}

TEST(Pool2d, AdaptsItsWindows) {
  const OpRunner run(RegisterResampleKernels);
  const Pool2dAttrs adaptive{.pooling_type = "avg", .adaptive = true};
  EXPECT_THAT(run(adaptive, {Row({1, 2, 3, 4, 5}), I64({1, 3})}), TensorNear(Row({1.5, 3, 4.5})));
  EXPECT_THAT(run(adaptive, {Row({1, 2, 3, 4}), I64({1, 2})}), TensorNear(Row({1.5, 3.5})));
  const Tensor out =
      run(Pool2dAttrs{.data_format = "NHWC", .pooling_type = "max", .global_pooling = true},
          {Iota({2, 2, 2, 2}, DType::kFloat64), I64({0, 0})});
  EXPECT_THAT(out, TensorEq(F64({6, 7, 14, 15}, Shape{2, 1, 1, 2})));
  EXPECT_EQ(out.layout(), Layout::kNhwc);
}

TEST(Pool2d, Shape) {
  const Pool2dAttrs same{.paddings = {1, 1}, .pooling_type = "max"};
  EXPECT_EQ(InferText(same, "f32[n,c,h,w] i64[2]{3,3}"), "f32[n,c,h,w]");
  EXPECT_EQ(InferText(Pool2dAttrs{.pooling_type = "avg", .adaptive = true}, "f32[*] i64[2]{1,k}"),
            "f32[?,?,1,k]");
  EXPECT_THAT(InferText(same, "f32[n,c,h,w] i64[2]{3,0}"), HasSubstr("kernel_size must be 2"));
  EXPECT_THAT(InferText(same, "f32[n,c,2,2] i64[2]{3,9}"), HasSubstr("width of 2 is too small"));
  EXPECT_THAT(InferText(Pool2dAttrs{.pooling_type = "lp"}, "f32[*] i64[2]"),
              HasSubstr("max or avg"));
}

TEST(NearestInterp, PicksThePixelsThatPaddleDoes) {
  const OpRunner run(RegisterResampleKernels);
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
