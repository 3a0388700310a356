#include "proa/phi/kernels/reference/kernels.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class NormTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterKernels};
};

TEST(BatchNorm, UsesTheRunningStatistics) {
  const OpRunner run(RegisterKernels);
  const auto normalize = [&](const char* format) {
    return run(BatchNormAttrs{.is_test = true, .epsilon = 1, .data_format = format},
               {Iota({1, 2, 1, 2}), F32({1, 2}), F32({3, 0}), F32({4, -1}), F32({0, 10})});
  };
  EXPECT_THAT(normalize("NCHW"), TensorNear(F32({-2, 0, 10, 9}, Shape{1, 2, 1, 2})));
  EXPECT_THAT(normalize("NHWC"), TensorNear(F32({-2, 11, 2, 9}, Shape{1, 2, 1, 2})));
  EXPECT_EQ(normalize("NHWC").layout(), Layout::kNhwc);
}

TEST(BatchNorm, UsesAndKeepsTheBatchStatisticsInTraining) {
  const OpRunner run(RegisterKernels);
  const TensorLists out = Ok(run.All(BatchNormAttrs{.momentum = 0.5, .epsilon = 3},
                                     {Iota({2, 2}, DType::kFloat64), F64({0, 0}), F64({1, 5})}));
  EXPECT_THAT(out[BatchNormAttrs::kOut][0], TensorNear(F64({-0.5, -0.5, 0.5, 0.5}, Shape{2, 2})));
  EXPECT_THAT(out[BatchNormAttrs::kMeanOut][0], TensorNear(F64({0.5, 1})));
  EXPECT_THAT(out[BatchNormAttrs::kVarianceOut][0], TensorNear(F64({1, 3})));
  EXPECT_THAT(out[BatchNormAttrs::kSavedMean][0], TensorNear(F64({1, 2})));
  EXPECT_THAT(out[BatchNormAttrs::kSavedVariance][0], TensorNear(F64({0.5, 0.5})));
}

TEST(BatchNorm, Shape) {
  EXPECT_EQ(InferText(BatchNormAttrs{}, "f32[n,c,h] f32[3] f32[*]"),
            "f32[n,c,h] f32[3] f32[3] f32[3] f32[3] u8[0]");
  EXPECT_THAT(InferText(BatchNormAttrs{}, "f32[n,4] f32[4] f32[3]"),
              HasSubstr("'variance' must have shape [4], but has [3]"));
  EXPECT_THAT(InferText(BatchNormAttrs{}, "f32[4] f32[4] f32[4]"), HasSubstr("rank 2 to 5"));
  EXPECT_THAT(InferText(BatchNormAttrs{.epsilon = -1}, "f32[*] f32[4] f32[4]"),
              HasSubstr("epsilon"));
  EXPECT_THAT(InferText(BatchNormAttrs{.data_format = "C"}, "f32[*] f32[4] f32[4]"),
              HasSubstr("but is 'C'"));
}

TEST(LayerNorm, NormalizesTheLastAxes) {
  const OpRunner run(RegisterKernels);
  const Tensor x = F32({1e6 + 1, 1e6 + 3, -2, 2}, Shape{2, 1, 2});
  const TensorLists out = Ok(run.All(LayerNormAttrs{.epsilon = 0}, {x, F32({2, 3}), F32({0, 1})}));
  EXPECT_THAT(out[LayerNormAttrs::kOut][0], TensorNear(F32({-2, 4, -2, 4}, Shape{2, 1, 2})));
  EXPECT_THAT(out[LayerNormAttrs::kMean][0], TensorNear(F32({1e6 + 2, 0})));
  EXPECT_THAT(out[LayerNormAttrs::kVariance][0], TensorNear(F32({1, 4})));
  EXPECT_THAT(run(LayerNormAttrs{.epsilon = 3, .begin_norm_axis = 0}, {F64({1, 3})}),
              TensorNear(F64({-0.5, 0.5})));
}

TEST(LayerNorm, Shape) {
  EXPECT_EQ(InferText(LayerNormAttrs{.begin_norm_axis = -1}, "f32[n,t,8] f32[8]"),
            "f32[n,t,8] f32[n,t] f32[n,t]");
  EXPECT_THAT(InferText(LayerNormAttrs{}, "f32[n,2,8] f32[8]"), HasSubstr("must have shape [16]"));
  EXPECT_THAT(InferText(LayerNormAttrs{}, "f32[8]"), HasSubstr("axis 1 is out of range"));
}

TEST(FusedLayerNorm, NormalizesTheSumAndGivesItToo) {
  const OpRunner run(RegisterKernels);
  const FusedBiasResidualLayernormAttrs op{.epsilon = 0, .residual_alpha = 0.5};
  const Tensor x = F64({0, 2, 4, -2}, Shape{2, 2});
  const Tensor residual = F64({2, 2, 0, 4}, Shape{2, 2});
  const Tensor sum = F64({2, 6, 5, 3}, Shape{2, 2});
  const TensorLists all = Ok(run.All(op, {x, F64({1, 3}), residual, F64({2, 3}), F64({0, 1})}));
  EXPECT_THAT(all[0][0], TensorNear(F64({-2, 4, 2, -2}, Shape{2, 2})));
  EXPECT_THAT(all[1][0], TensorEq(sum));
  EXPECT_THAT(all[2][0], TensorEq(F32({4, 4})));
  EXPECT_THAT(all[3][0], TensorEq(F32({4, 1})));
  EXPECT_THAT(run(op, {x, F64({1, 3}), residual, {}, {}}), TensorEq(sum));
  EXPECT_THAT(run.Error(op, {x, {}, F64({1, 3}), {}, {}}), HasSubstr("residual"));
  EXPECT_THAT(run.Error(FusedBiasResidualLayernormAttrs{.quant_scale = 1}, {x, {}, {}, {}, {}}),
              HasSubstr("quantized"));
}

TEST_F(NormTest, NormsHaveTwoDerivatives) {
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

TEST_F(NormTest, ShapeRulesKeepSymbolsAndCheckOutGrad) {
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
