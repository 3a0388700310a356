#include "proa/phi/kernels/reference/kernels.h"

#include <limits>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

Tensor Row(const std::vector<float>& values) {
  return F32(values, Shape{1, 1, 1, std::ssize(values)});
}

class PoolTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterPoolKernels};
};

TEST_F(PoolTest, PoolingHasEveryDerivative) {
  for (const std::string type : {"max", "avg"}) {
    for (const std::string format : {"NCHW", "NHWC"}) {
      const Tensor x = Random({2, 3, 5, 3}, 1);
      CheckGradient(Pool2dAttrs{.strides = {2, 1},
                                .paddings = {1, 1},
                                .exclusive = format == "NCHW",
                                .data_format = format,
                                .pooling_type = type},
                    {x, I64({3, 2})}, {.orders = 2});
      CheckGradient(Pool2dAttrs{.data_format = format, .pooling_type = type, .adaptive = true},
                    {x, I64({2, 2})}, {.orders = 2});
      CheckGradient(Pool2dDoubleGradAttrs{.data_format = format, .pooling_type = type},
                    {x, Random({2, 3, 5, 3}, 2), I64({2, 2})});
    }
  }
}

TEST_F(PoolTest, MaxPoolingFavoursTheFirstOfATieAndAnyNan) {
  const Pool2dGradAttrs max{.strides = {2, 2}, .pooling_type = "max"};
  EXPECT_THAT(run(max, {F32({1, 3, 9, 0, 3, 3, NAN, 0}, Shape{1, 1, 2, 4}),
                        F32({5, 7}, Shape{1, 1, 1, 2}), I64({2, 2})}),
              TensorEq(F32({0, 5, 0, 0, 0, 0, 7, 0}, Shape{1, 1, 2, 4})));
}

TEST(Pool2d, FollowsPaddleAtTheEdges) {
  const OpRunner run(RegisterPoolKernels);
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
  const OpRunner run(RegisterPoolKernels);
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

}  // namespace
}  // namespace proa::phi::reference
