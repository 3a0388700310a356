#include "proa/phi/kernels/reference/kernels.h"

#include <cmath>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

constexpr float kInf = std::numeric_limits<float>::infinity();

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class ActivationTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterActivationKernels};
};

TEST_F(ActivationTest, PiecewiseLinearFunctions) {
  const Tensor x = F32({-4, -1, 0, 1, 7});
  EXPECT_THAT(run(ReluAttrs{}, {x}), TensorEq(F32({0, 0, 0, 1, 7})));
  EXPECT_THAT(run(Relu6Attrs{}, {x}), TensorEq(F32({0, 0, 0, 1, 6})));
  EXPECT_THAT(run(LeakyReluAttrs{.negative_slope = 0.5}, {x}), TensorEq(F32({-2, -0.5, 0, 1, 7})));
  EXPECT_THAT(run(HardsigmoidAttrs{.slope = 0.25, .offset = 0.375}, {x}),
              TensorEq(F32({0, 0.125, 0.375, 0.625, 1})));
  EXPECT_THAT(run(HardswishAttrs{}, {x}), TensorNear(F32({0, -1.0F / 3, 0, 2.0F / 3, 7})));
}

TEST_F(ActivationTest, SmoothFunctions) {
  const Tensor x = F64({-1, 0, 2});
  const auto near = [](const std::vector<double>& values) { return TensorNear(F64(values), 1e-9); };
  EXPECT_THAT(run(SigmoidAttrs{}, {x}), near({0.2689414214, 0.5, 0.8807970780}));
  EXPECT_THAT(run(TanhAttrs{}, {x}), near({-0.7615941560, 0, 0.9640275801}));
  EXPECT_THAT(run(SwishAttrs{}, {x}), near({-0.2689414214, 0, 1.7615941560}));
  EXPECT_THAT(run(SiluAttrs{}, {x}), near({-0.2689414214, 0, 1.7615941560}));
  EXPECT_THAT(run(GeluAttrs{}, {x}), near({-0.1586552539, 0, 1.9544997361}));
  EXPECT_THAT(run(GeluAttrs{.approximate = true}, {x}), near({-0.1588080094, 0, 1.9545976941}));
}

TEST_F(ActivationTest, SaturatesAtTheExtremes) {
  const Tensor x = F32({-kInf, -1e4, 1e4, kInf});
  EXPECT_THAT(run(SigmoidAttrs{}, {x}), TensorEq(F32({0, 0, 1, 1})));
  EXPECT_THAT(run(TanhAttrs{}, {x}), TensorEq(F32({-1, -1, 1, 1})));
  EXPECT_THAT(run(HardswishAttrs{}, {F32({3e38})}), TensorEq(F32({3e38})));
}

TEST_F(ActivationTest, EachPassesNanAndTakesEmptyAnd0dTensors) {
  for (const Op& op : std::vector<Op>{ReluAttrs{}, Relu6Attrs{}, LeakyReluAttrs{}, SigmoidAttrs{},
                                      TanhAttrs{}, HardsigmoidAttrs{}, HardswishAttrs{},
                                      SwishAttrs{}, SiluAttrs{}, GeluAttrs{}, SoftmaxAttrs{}}) {
    EXPECT_THAT(run(op, {F32({kNan}, Shape{})}), TensorEq(F32({kNan}, Shape{}))) << op.name();
    EXPECT_THAT(run(op, {Iota({2, 0})}), TensorEq(Iota({2, 0}))) << op.name();
    EXPECT_EQ(run.Error(op, {I32({1})}), "there is no kernel for int32");
  }
}

TEST_F(ActivationTest, PreluPicksItsSlopeByMode) {
  const Shape shape = {2, 2, 1, 2};
  const Tensor x = F32({-1, -1, -1, -1, -1, 5, kNan, -1}, shape);
  EXPECT_THAT(run(PreluAttrs{}, {x, F32({2})}),
              TensorEq(F32({-2, -2, -2, -2, -2, 5, kNan, -2}, shape)));
  EXPECT_THAT(run(PreluAttrs{.mode = "channel"}, {x, F32({2, 3})}),
              TensorEq(F32({-2, -2, -3, -3, -2, 5, kNan, -3}, shape)));
  EXPECT_THAT(run(PreluAttrs{.data_format = "NHWC", .mode = "channel"}, {x, F32({2, 3})}),
              TensorEq(F32({-2, -3, -2, -3, -2, 5, kNan, -3}, shape)));
  EXPECT_THAT(run(PreluAttrs{.mode = "element"}, {x, F32({2, 3, 4, 6}, Shape{1, 2, 1, 2})}),
              TensorEq(F32({-2, -3, -4, -6, -2, 5, kNan, -6}, shape)));
}

TEST_F(ActivationTest, PreluRefusesSlopesThatDoNotFit) {
  const PreluAttrs channel{.mode = "channel"};
  EXPECT_EQ(InferText(channel, "f32[n,3,h,w] f32[4]"),
            "alpha has shape [4], but mode channel needs 3 slopes for x of shape [?,3,?,?]");
  EXPECT_THAT(InferText(channel, "f32[3] f32[3]"), HasSubstr("needs rank 2 or more"));
  EXPECT_THAT(InferText(channel, "f32[1,3] f64[3]"), HasSubstr("'alpha' is float64"));
  EXPECT_THAT(InferText(PreluAttrs{.mode = "row"}, "f32[3] f32[3]"), HasSubstr("'row'"));
  EXPECT_THAT(InferText(PreluAttrs{.data_format = "CHW"}, "f32[3] f32[1]"), HasSubstr("'CHW'"));
}

TEST_F(ActivationTest, SoftmaxNormalizesAlongItsAxis) {
  const Tensor x = F32({0, std::log(3.0F), 0, 0}, Shape{1, 2, 2});
  EXPECT_THAT(run(SoftmaxAttrs{}, {x}), TensorNear(F32({0.25, 0.75, 0.5, 0.5}, Shape{1, 2, 2})));
  EXPECT_THAT(run(SoftmaxAttrs{.axis = 1}, {x}),
              TensorNear(F32({0.5, 0.75, 0.5, 0.25}, Shape{1, 2, 2})));
  EXPECT_THAT(run(SoftmaxAttrs{}, {F32({7}, Shape{})}), TensorEq(F32({1}, Shape{})));
  EXPECT_EQ(run.Error(SoftmaxAttrs{.axis = 3}, {x}),
            "axis 3 is out of range for a tensor of rank 3");
}

TEST_F(ActivationTest, SoftmaxTakesLargeAndMaskedValuesAndSpreadsNanOverItsRow) {
  EXPECT_THAT(run(SoftmaxAttrs{}, {F32({1000, 1000, -kInf, 3, 1, kNan}, Shape{3, 2})}),
              TensorEq(F32({0.5, 0.5, 0, 1, kNan, kNan}, Shape{3, 2})));
}

TEST_F(ActivationTest, KeepsTheLayout) {
  const Tensor x = Iota({4}).Reshaped({1, 1, 2, 2}, Layout::kNhwc);
  EXPECT_EQ(run(ReluAttrs{}, {x}).layout(), Layout::kNhwc);
  EXPECT_EQ(run(SoftmaxAttrs{}, {x}).layout(), Layout::kNhwc);
  EXPECT_EQ(run(PreluAttrs{}, {x, F32({1})}).layout(), Layout::kNhwc);
}

TEST_F(ActivationTest, ActivationGradientsHaveDerivatives) {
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

TEST_F(ActivationTest, ActivationsHoldUpAtTheExtremes) {
  const Tensor x = F32({-1000, -1, 1000, kNan});
  EXPECT_THAT(run(EluAttrs{2}, {x}), TensorNear(F32({-2, -1.2642411F, 1000, kNan})));
  EXPECT_THAT(run(SoftplusAttrs{2, 5000}, {x}), TensorNear(F32({0, 0.063464F, 1000, kNan})));
  EXPECT_THAT(run(MishAttrs{}, {x}), TensorNear(F32({0, -0.3034015F, 1000, kNan})));
  EXPECT_THAT(run(SoftplusAttrs{2, 1}, {F32({0.75F})}), TensorEq(F32({0.75F})));
  for (const Op& op : {Op(EluAttrs{2}), Op(SoftplusAttrs{2, 1}), Op(MishAttrs{1})}) {
    CheckGradient(op, {F32({-2, -0.3F, 0.2F, 0.7F, 3})}, {.orders = 2});
    EXPECT_THAT(GradientsOf(op, {F32({-1000, 1000})})[0][0], TensorNear(F32({0, 1})));
  }
}

TEST_F(ActivationTest, LogSoftmax) {
  EXPECT_THAT(run(LogSoftmaxAttrs{0}, {F32({1000, 3, 0, 3}, Shape{2, 2})}),
              TensorNear(F32({0, -0.6931472F, -1000, -0.6931472F}, Shape{2, 2})));
  EXPECT_THAT(run(LogSoftmaxAttrs{}, {F32({4}, Shape{})}), TensorEq(F32({0}, Shape{})));
  EXPECT_THAT(InferText(LogSoftmaxAttrs{2}, "f32[2,3]"), HasSubstr("axis 2 is out of range"));
  CheckGradient(LogSoftmaxAttrs{1}, {Random({2, 3, 2}, 1)}, {.orders = 2});
}

}  // namespace
}  // namespace proa::phi::reference
