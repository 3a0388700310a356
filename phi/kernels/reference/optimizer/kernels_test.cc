#include "proa/phi/kernels/reference/kernels.h"

#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/optimizer_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

auto Is(const Tensor& wanted) { return ElementsAre(TensorNear(wanted, 1e-12)); }
auto IsEmpty() { return Is(F64({})); }

class OptimizerTest : public ::testing::Test {
 protected:
  // Lamb's inputs. With both betas at 0.5 the moments become {3, -1.5} and {12, 3}, and with an
  // epsilon of 1 the direction is {4 / 5, -2 / 3}.
  static std::vector<TestOperand> LambStep(const Tensor& param) {
    return {param,       F64({4, -2}), F32({0.5}), F64({2, -1}), F64({8, 2}), F64({0.25}),
            F64({0.25}), {},           {}};
  }
  // The same for Adam.
  static std::vector<TestOperand> SecondStep(const Tensor& param) {
    std::vector<TestOperand> inputs = LambStep(param);
    inputs.emplace(inputs.begin() + AdamAttrs::kMoment2Max);
    inputs.resize(AdamAttrs::Def().inputs.size());
    return inputs;
  }

  const OpRunner run{RegisterOptimizerKernels};
};

TEST_F(OptimizerTest, Sgd) {
  EXPECT_THAT(run(SgdAttrs{}, {F32({1, 2}), F64({0.5}), F32({4, -2}), {}}), TensorEq(F32({-1, 3})));
}

TEST_F(OptimizerTest, AHalfParameterIsRoundedFromItsMaster) {
  const auto half = [](float x) { return Tensor::Of<BFloat16>({BFloat16(x)}, {1}); };
  const MomentumAttrs attrs{.mu = 1, .multi_precision = true};
  // A step of 0.5 is less than half of the gap below 512, and a second one passes the middle.
  EXPECT_THAT(Ok(run.All(attrs, {half(512), half(1), F32({1}), F32({0.25}), F32({512})})),
              ElementsAre(Is(half(512)), Is(F32({2})), Is(F32({511.5}))));
  EXPECT_THAT(Ok(run.All(attrs, {half(512), half(1), F32({2}), F32({0.25}), F32({511.5})})),
              ElementsAre(Is(half(510)), Is(F32({3})), Is(F32({510.75}))));
  EXPECT_THAT(InferText(SgdAttrs{}, "f16[2] f32[] f16[2] _"),
              HasSubstr("only through a float32 master_param"));
  EXPECT_THAT(InferText(SgdAttrs{}, "f32[2] f32[] f32[2] f32[2]"),
              HasSubstr("'master_param' must be given if and only if the parameter is float16"));
}

TEST_F(OptimizerTest, Momentum) {
  const std::vector<TestOperand> inputs = {F64({8}), F64({4}), F64({2}), F64({0.25}), {}};
  EXPECT_THAT(Ok(run.All(MomentumAttrs{.mu = 0.5, .regularization_coeff = 9}, inputs)),
              ElementsAre(Is(F64({6.75})), Is(F64({5})), IsEmpty()));
  const MomentumAttrs all{.mu = 0.5,
                          .use_nesterov = true,
                          .regularization_method = "l2_decay",
                          .regularization_coeff = 0.125,
                          .rescale_grad = 0.5};
  EXPECT_THAT(Ok(run.All(all, inputs)), ElementsAre(Is(F64({6.75})), Is(F64({4})), IsEmpty()));
}

TEST_F(OptimizerTest, AdagradAddsEpsilonToTheRoot) {
  EXPECT_THAT(
      Ok(run.All(AdagradAttrs{.epsilon = 3}, {F64({1}), F64({4}), F64({9}), F64({0.5}), {}})),
      ElementsAre(Is(F64({0.75})), Is(F64({25})), IsEmpty()));
}

TEST_F(OptimizerTest, AdadeltaAveragesTheUpdateBeforeTheRate) {
  EXPECT_THAT(Ok(run.All(AdadeltaAttrs{.rho = 0.75, .epsilon = 3},
                         {F64({1}), F64({4}), F64({12}), F64({1}), F64({0.25}), {}})),
              ElementsAre(Is(F64({0.5})), Is(F64({13})), Is(F64({1.75})), IsEmpty()));
}

TEST_F(OptimizerTest, AsgdReplacesTheOldestGradient) {
  std::vector<TestOperand> inputs = {F64({1}), F64({4}), F64({0.5}), F64({3}),
                                     F64({1}), F64({2}), {}};
  EXPECT_THAT(Ok(run.All(AsgdAttrs{}, inputs)),
              ElementsAre(Is(F64({-0.5})), Is(F64({6})), Is(F64({4})), IsEmpty()));
  inputs[AsgdAttrs::kN] = F64({0});
  EXPECT_THAT(run.Error(AsgdAttrs{}, inputs), HasSubstr("n must be positive"));
}

TEST_F(OptimizerTest, RpropGrowsShrinksAndLimitsEachRate) {
  EXPECT_THAT(Ok(run.All(RpropAttrs{}, {F64({0, 0, 0, 0}),
                                        F64({3, 3, -3, 3}),
                                        F64({1, -1, 0, 1}),
                                        F64({1, 1, 1, 3}),
                                        {},
                                        F64({0.25, 4}),
                                        F64({0.5, 2})})),
              ElementsAre(Is(F64({-2, 0, 1, -4})), Is(F64({3, 0, -3, 3})), Is(F64({2, 0.5, 1, 4})),
                          IsEmpty()));
  EXPECT_THAT(InferText(RpropAttrs{}, "f32[2] f32[2] f32[2] f32[2] _ f32[2] f32[1]"),
              HasSubstr("'etas' must be two floats"));
}

TEST_F(OptimizerTest, RadamStartsAsMomentum) {
  const Tensor one = F64({1});
  EXPECT_THAT(Ok(run.All(RadamAttrs{.beta1 = 0.5, .beta2 = 0.75},
                         {one, F64({4}), F64({0.5}), one, one, one, F64({0}), F64({0}), {}})),
              ElementsAre(Is(F64({-1})), Is(F64({0.5})), Is(F64({0.75})), Is(F64({3})),
                          Is(F64({2})), Is(F64({4})), IsEmpty()));
}

TEST_F(OptimizerTest, NadamLooksAhead) {
  const Tensor one = F64({1});
  const NadamAttrs attrs{.beta1 = 0.5, .beta2 = 0.75, .epsilon = 0, .momentum_decay = 0};
  EXPECT_THAT(run(attrs, {one, F64({4}), F64({15}), one, one, one, F64({0}), F64({0}), {}}),
              TensorNear(F64({-16}), 1e-12));
}

TEST_F(OptimizerTest, AverageAccumulatesClosesAFullWindow) {
  const std::vector<TestOperand> inputs = {F64({1}), F64({2}), F64({4}), F64({8}),
                                           I64({2}), I64({5}), I64({7})};
  AverageAccumulatesAttrs attrs{.average_window = 0.5, .min_average_window = 1};
  EXPECT_THAT(Ok(run.All(attrs, inputs)), ElementsAre(Is(F64({3})), Is(F64({4})), Is(F64({8})),
                                                      Is(I64({3})), Is(I64({5})), Is(I64({8}))));
  attrs.max_average_window = 3;
  EXPECT_THAT(Ok(run.All(attrs, inputs)), ElementsAre(Is(F64({0})), Is(F64({0})), Is(F64({7})),
                                                      Is(I64({0})), Is(I64({3})), Is(I64({8}))));
}

TEST_F(OptimizerTest, Rmsprop) {
  const std::vector<TestOperand> inputs = {F64({1}),   F64({24}), F64({4}), F64({2}),
                                           F64({0.5}), F64({4}),  {}};
  RmspropAttrs attrs{.epsilon = 3, .decay = 0.75, .momentum = 0.25};
  EXPECT_THAT(Ok(run.All(attrs, inputs)),
              ElementsAre(Is(F64({0.1})), Is(F64({0.9})), Is(F64({22})), Is(F64({4})), IsEmpty()));
  attrs.centered = true;
  EXPECT_THAT(run(attrs, inputs), TensorNear(F64({-1.0 / 6}), 1e-12));
  EXPECT_THAT(InferText(attrs, "f32[2] f32[2] f32[2] f32[2] f32[] _ _"),
              HasSubstr("input 'mean_grad' must be given"));
}

TEST_F(OptimizerTest, AdamaxAddsEpsilonInsideTheMaximum) {
  EXPECT_THAT(
      Ok(run.All(
          AdamaxAttrs{.beta1 = 0.5, .beta2 = 0.25, .epsilon = 1},
          {F64({1, 2}), F64({-4, 2}), F64({0.75}), F64({2, 4}), F64({8, 8}), F64({0.25}), {}})),
      ElementsAre(Is(F64({1.25, 1})), Is(F64({-1, 3})), Is(F64({4, 3})), IsEmpty()));
}

TEST_F(OptimizerTest, AdamAddsEpsilonAfterCorrectingTheBias) {
  EXPECT_THAT(
      Ok(run.All(AdamAttrs{.beta1 = 0.5, .beta2 = 0.5, .epsilon = 1}, SecondStep(F64({1, 2})))),
      ElementsAre(Is(F64({0.6, 7.0 / 3})), Is(F64({3, -1.5})), Is(F64({12, 3})), IsEmpty(),
                  Is(F64({0.125})), Is(F64({0.125})), IsEmpty()));
}

TEST_F(OptimizerTest, AmsgradDividesByTheLargestMoment) {
  std::vector<TestOperand> inputs = SecondStep(F64({1, 2}));
  const AdamAttrs attrs{.beta1 = 0.5, .beta2 = 0.5, .epsilon = 1, .amsgrad = true};
  EXPECT_THAT(run.Error(attrs, inputs), HasSubstr("if and only if amsgrad is set"));
  inputs[AdamAttrs::kMoment2Max] = F64({9, 12});
  const TensorLists outputs = Ok(run.All(attrs, inputs));
  EXPECT_THAT(outputs[AdamAttrs::kParamOut], Is(F64({0.6, 2.2})));
  EXPECT_THAT(outputs[AdamAttrs::kMoment2MaxOut], Is(F64({12, 12})));
}

TEST_F(OptimizerTest, AdamTakesSettingsFromTensors) {
  std::vector<TestOperand> inputs = SecondStep(F64({1, 2}));
  inputs[AdamAttrs::kBeta1Tensor] = inputs[AdamAttrs::kBeta2Tensor] = F32({0.5});
  inputs[AdamAttrs::kEpsilonTensor] = I64({1});
  const TensorLists outputs = Ok(run.All(AdamAttrs{.use_global_beta_pow = true}, inputs));
  EXPECT_THAT(outputs[AdamAttrs::kParamOut], Is(F64({0.6, 7.0 / 3})));
  EXPECT_THAT(outputs[AdamAttrs::kBeta1PowOut], Is(F64({0.25})));
  inputs[AdamAttrs::kBeta2Tensor] = F32({1});
  EXPECT_THAT(run.Error(AdamAttrs{}, inputs), HasSubstr("beta2 must be from 0 to below 1"));
}

TEST_F(OptimizerTest, ASkippedUpdateChangesNothing) {
  std::vector<TestOperand> inputs = SecondStep(F64({1, 2}));
  inputs[AdamAttrs::kSkipUpdate] = Bool({true});
  EXPECT_THAT(Ok(run.All(AdamwAttrs{}, inputs)),
              ElementsAre(Is(F64({1, 2})), Is(F64({2, -1})), Is(F64({8, 2})), IsEmpty(),
                          Is(F64({0.25})), Is(F64({0.25})), IsEmpty()));
}

TEST_F(OptimizerTest, AdamwDecaysAtItsOwnRate) {
  AdamwAttrs attrs{.beta1 = 0.5, .beta2 = 0.5, .epsilon = 1, .lr_ratio = 2, .coeff = 0.25};
  EXPECT_THAT(run(attrs, SecondStep(F64({4, 8}))), TensorNear(F64({2.2, 20.0 / 3}), 1e-12));
  attrs.with_decay = false;
  EXPECT_THAT(run(attrs, SecondStep(F64({4, 8}))), TensorNear(F64({3.2, 26.0 / 3}), 1e-12));
}

TEST_F(OptimizerTest, LambAdaptsOnlyWhatDecays) {
  const auto step = [&](double decay, bool always, const Tensor& param) {
    return run(LambAttrs{decay, 0.5, 0.5, 1, always}, LambStep(param));
  };
  const auto adapted = [](double x, double y) {
    const double factor = 0.5 * 5 / std::hypot(x, y);
    return TensorNear(F64({3 - factor * x, 4 - factor * y}), 1e-12);
  };
  EXPECT_THAT(step(1, false, F64({3, 4})), adapted(3.8, 10.0 / 3));
  EXPECT_THAT(step(0, true, F64({3, 4})), adapted(0.8, -2.0 / 3));
  EXPECT_THAT(step(0, false, F64({3, 4})), TensorNear(F64({2.6, 13.0 / 3}), 1e-12));
  EXPECT_THAT(step(1, false, F64({0, 0})), TensorNear(F64({-0.4, 1.0 / 3}), 1e-12));
}

TEST_F(OptimizerTest, FusedLambIsLambOnEachParameter) {
  const std::vector<Tensor> params = {Random({2, 3}, 1), Random({4}, 2)};
  const std::vector<Tensor> grads = {Random({2, 3}, 3), Random({4}, 4)};
  const FusedLambAttrs attrs{.weight_decay = {0.1, 0}};
  const Tensor rate = F32({0.1F});
  const TensorLists first = Ok(run.All(FusedLambInitAttrs{}, {params}));
  EXPECT_THAT(first[FusedLambInitAttrs::kOffsets], Is(I64({0, 6, 10})));
  std::vector<TestOperand> inputs = {params, grads, rate};
  inputs.insert(inputs.end(), first.begin(), first.end());
  TensorLists fused;
  for (int step = 0; step < 2; ++step) {
    fused = Ok(run.All(attrs, inputs));
    inputs[0] = fused[0];
    std::copy(fused.begin() + 1, fused.end(), inputs.begin() + FusedLambAttrs::kMoment1);
  }
  EXPECT_THAT(fused[FusedLambAttrs::kStepOut], Is(I64({2})));
  for (size_t i = 0; i < params.size(); ++i) {
    const Tensor zeros = F32(std::vector<float>(params[i].numel())).Reshaped(params[i].shape());
    TensorLists state = {{params[i]}, {zeros}, {zeros}, {F32({0.9F})}, {F32({0.999F})}};
    for (int step = 0; step < 2; ++step) {
      state =
          Ok(run.All(LambAttrs{.weight_decay = attrs.weight_decay[i]},
                     {state[0], grads[i], rate, state[1], state[2], state[3], state[4], {}, {}}));
    }
    EXPECT_THAT(fused[0][i], TensorEq(state[0][0]));
  }
  inputs.back() = I64({0, 7, 10});
  EXPECT_THAT(run.Error(attrs, inputs),
              HasSubstr("offsets[1] is 7, but the parameters before it have 6 elements"));
}

TEST_F(OptimizerTest, FusedLambInitTellsEachOutputsTypeBeforeItRuns) {
  EXPECT_EQ(InferText(FusedLambInitAttrs{}, "f64[2,3]+f64[4]"),
            "f64[10] f64[10] f64[1] f64[1] i64[1] i64[3]");
  EXPECT_THAT(InferText(FusedLambInitAttrs{}, "f64[2]+f32[4]"), HasSubstr("float32"));
}

TEST_F(OptimizerTest, SquaredL2Norm) {
  EXPECT_THAT(run(SquaredL2NormAttrs{}, {Iota({2, 2})}), TensorEq(F32({14})));
  EXPECT_THAT(run(SquaredL2NormAttrs{}, {Iota({0})}), TensorEq(F32({0})));
  CheckGradient(SquaredL2NormAttrs{}, {Random({2, 3}, 1)}, {.orders = 2});
  CheckGradient(SquaredL2NormAttrs{}, {Random({}, 1)});
}

TEST_F(OptimizerTest, RefusesStateAndSettingsThatDoNotFit) {
  EXPECT_THAT(InferText(SgdAttrs{}, "f32[2] f32[] f32[3] _"),
              HasSubstr("'grad' must be float32 of shape [2], but is float32 of shape [3]"));
  EXPECT_THAT(InferText(SgdAttrs{}, "f32[2] i64[] f32[2] _"), HasSubstr("must be a float"));
  EXPECT_THAT(
      InferText(MomentumAttrs{.regularization_method = "l1"}, "f32[2] f32[2] f32[2] f32[] _"),
      HasSubstr("must be empty or l2_decay, but is 'l1'"));
  EXPECT_THAT(InferText(AdamAttrs{}, "f32[2] f32[2] f32[] f32[2] f32[2] _ f32[1] f32[0] _ _ _ _ _"),
              HasSubstr("'beta2_pow' must have one element"));
  EXPECT_THAT(run.Error(AdamAttrs{.beta1 = 1}, SecondStep(F64({1, 2}))),
              HasSubstr("must be from 0 to below 1"));
  EXPECT_THAT(InferText(FusedLambAttrs{.weight_decay = {0, 0}},
                        "f32[2] f32[2] f32[] f32[2] f32[2] f32[1] f32[1] i64[1] i64[2]"),
              HasSubstr("needs a grad and a weight_decay, but there are 1 and 2"));
}

}  // namespace
}  // namespace proa::phi::reference
