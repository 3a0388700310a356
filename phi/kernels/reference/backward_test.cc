// The forward ops' gradient rules call these kernels, so differences of a forward op test them.

#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/resize_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class BackwardTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterBackwardKernels};
};

TEST_F(BackwardTest, ConvolutionsHaveTwoDerivatives) {
  CheckGradient(
      Conv2dAttrs{.strides = {2, 1}, .paddings = {1, 0, 2, 1}, .dilations = {1, 2}, .groups = 2},
      {Random({2, 4, 4, 3}, 1), Random({2, 2, 2, 3}, 2)}, {.orders = 2});
  CheckGradient(Conv2dAttrs{.strides = {2, 2}, .padding_algorithm = "SAME", .data_format = "NHWC"},
                {Random({1, 4, 3, 2}, 1), Random({3, 2, 3, 2}, 2)}, {.orders = 2});
  CheckGradient(Conv2dTransposeAttrs{.strides = {2, 1},
                                     .paddings = {1, 0},
                                     .output_padding = {1, 1},
                                     .groups = 2,
                                     .dilations = {1, 2}},
                {Random({2, 2, 3, 2}, 1), Random({2, 2, 3, 2}, 2), {}}, {.orders = 2});
  CheckGradient(Conv2dTransposeAttrs{.strides = {2, 2}, .data_format = "NHWC"},
                {Random({1, 2, 2, 2}, 1), Random({2, 3, 2, 2}, 2), I64({5, 4})}, {.orders = 2});
}

TEST_F(BackwardTest, PoolingHasEveryDerivative) {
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

TEST_F(BackwardTest, MaxPoolingFavoursTheFirstOfATieAndAnyNan) {
  const Pool2dGradAttrs max{.strides = {2, 2}, .pooling_type = "max"};
  EXPECT_THAT(run(max, {F32({1, 3, 9, 0, 3, 3, NAN, 0}, Shape{1, 1, 2, 4}),
                        F32({5, 7}, Shape{1, 1, 1, 2}), I64({2, 2})}),
              TensorEq(F32({0, 5, 0, 0, 0, 0, 7, 0}, Shape{1, 1, 2, 4})));
}

TEST_F(BackwardTest, NormsHaveTwoDerivatives) {
  const GradientCheck options{.constant = {BatchNormAttrs::kMean, BatchNormAttrs::kVariance},
                              .orders = 2};
  const Tensor mean = Random({3}, 2);
  const Tensor variance = Random({3}, 3, 0.5, 2);
  const Tensor x = Random({2, 3, 2, 3}, 1);
  for (const bool global : {false, true}) {
    for (const std::string format : {"NCHW", "NHWC"}) {
      const BatchNormAttrs attrs{.data_format = format, .use_global_stats = global};
      CheckGradient(attrs, {x, mean, variance, Random({3}, 4), Random({3}, 5)}, options);
      CheckGradient(attrs, {Random({4, 3}, 1), mean, variance, {}, {}}, options);
    }
  }
  CheckGradient(LayerNormAttrs{.begin_norm_axis = 2}, {x, Random({6}, 2), Random({6}, 3)},
                {.orders = 2});
  CheckGradient(LayerNormAttrs{.begin_norm_axis = 0}, {Random({5}, 1), {}, {}}, {.orders = 2});
}

TEST_F(BackwardTest, ActivationGradientsHaveDerivatives) {
  const Tensor x = Random({2, 3, 4}, 1, -3, 3);
  const Tensor out_grad = Random({2, 3, 4}, 2);
  CheckGradient(SoftmaxGradAttrs{.axis = 1}, {x, out_grad}, {.orders = 2});
  CheckGradient(SoftmaxAttrs{.axis = -2}, {x}, {.orders = 2});
  CheckGradient(ReluGradAttrs{}, {x, out_grad});
  for (const bool approximate : {false, true}) {
    CheckGradient(GeluAttrs{.approximate = approximate}, {x});
    CheckGradient(GeluGradAttrs{.approximate = approximate}, {x, out_grad}, {.orders = 2});
  }
  EXPECT_THAT(run(ReluGradAttrs{}, {F32({0, 2}), F32({INFINITY, 3})}), TensorEq(F32({0, 3})));
}

TEST_F(BackwardTest, EmbeddingSumsRepeatedRowsAndSkipsPadding) {
  const std::vector<TestOperand> inputs = {I64({2, 0, 2, 1}), Iota({3, 2}), Iota({4, 2})};
  EXPECT_THAT(run(EmbeddingGradAttrs{.padding_idx = 1}, inputs),
              TensorEq(F32({2, 3, 0, 0, 4, 6}, Shape{3, 2})));
  CheckGradient(EmbeddingGradAttrs{.padding_idx = 1}, inputs);
  EXPECT_THAT(run.Error(EmbeddingGradAttrs{}, {I64({3}), Iota({3, 2}), Iota({1, 2})}),
              HasSubstr("index 3 (element 0 of x) is out of range for a table of 3 rows"));
}

TEST_F(BackwardTest, NearestResizingHasTwoDerivatives) {
  const Tensor x = Random({2, 2, 3, 2}, 1);
  CheckGradient(NearestInterpAttrs{.scale = {1.5, 2.5}}, {x, {}, {}, {}}, {.orders = 2});
  CheckGradient(NearestInterpAttrs{.data_format = "NHWC", .align_corners = true},
                {x, I32({5, 2}), {}, {}}, {.orders = 2});
}

TEST_F(BackwardTest, EmptyBatchesGiveZeroGradients) {
  EXPECT_THAT(Ok(run.All(Conv2dGradAttrs{},
                         {Iota({0, 1, 2, 2}), Iota({2, 1, 1, 1}), Iota({0, 2, 2, 2})}))[1][0],
              TensorEq(F32({0, 0}, Shape{2, 1, 1, 1})));
  EXPECT_THAT(Ok(run.All(LayerNormGradAttrs{},
                         {Iota({0, 2}), {}, Iota({0}), Iota({0}), Iota({0, 2})}))[2][0],
              TensorEq(F32({0, 0})));
}

TEST_F(BackwardTest, ShapeRulesKeepSymbolsAndCheckOutGrad) {
  EXPECT_EQ(InferText(Conv2dGradAttrs{}, "f32[n,3,h,w] f32[4,3,3,3] f32[n,4,?,?]"),
            "f32[n,3,h,w] f32[4,3,3,3]");
  EXPECT_EQ(InferText(LayerNormGradAttrs{}, "f32[n,2,3] _ f32[n] f32[n] f32[n,2,3]"),
            "f32[n,2,3] f32[6] f32[6]");
  EXPECT_THAT(
      InferText(Conv2dGradAttrs{}, "f32[1,3,5,5] f32[4,3,3,3] f32[1,4,5,5]"),
      HasSubstr(
          "'out_grad' must be float32 of shape [1,4,3,3], but is float32 of shape [1,4,5,5]"));
  EXPECT_THAT(InferText(ReluGradAttrs{}, "f32[2] f64[2]"), HasSubstr("but is float64"));
  EXPECT_THAT(InferText(LayerNormGradAttrs{}, "f32[2,3] _ f32[3] f32[2] f32[2,3]"),
              HasSubstr("'mean' must be float32 of shape [2]"));
  EXPECT_THAT(InferText(BatchNormGradAttrs{}, "f32[2,3] f32[2] f32[3] f32[3] f32[2,3]"),
              HasSubstr("'scale' must have shape [3]"));
}

}  // namespace
}  // namespace proa::phi::reference
