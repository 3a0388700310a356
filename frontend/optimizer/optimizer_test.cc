#include "proa/frontend/optimizer/optimizer.h"

#include <cmath>

#include "gmock/gmock.h"
#include "proa/frontend/nn/layers.h"
#include "proa/phi/core/generator.h"
#include "proa/phi/ops/math.h"

namespace proa::optimizer {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;

// The weight [3, 4] after two steps on half its squared norm, whose gradient is the weight itself.
std::vector<float> AfterTwoSteps(const phi::Op& rule) {
  const Tensor weight = Tensor::Of<float>({3, 4}, {2});
  weight.set_stop_gradient(false);
  Optimizer optimizer(rule, {weight});
  for (int step = 0; step < 2; ++step) {
    Tensor(math::Sum(weight * weight / 2, {})).Backward();
    optimizer.Step(0.5);
  }
  return weight.values<float>();
}

auto Near(double a, double b) {
  return ElementsAre(FloatNear(static_cast<float>(a), 1e-4),
                     FloatNear(static_cast<float>(b), 1e-4));
}

// Each step is too small for bfloat16 to hold.
TEST(Optimizer, AddsUpTheStepsOfAHalfInFloat32) {
  for (const phi::Op& rule : std::vector<phi::Op>{phi::SgdAttrs{}, phi::AdamAttrs{}}) {
    const Tensor weight = Tensor::Full({1}, 1, phi::DType::kBFloat16);
    weight.set_stop_gradient(false);
    Optimizer optimizer(rule, {weight});
    for (int step = 0; step < 256; ++step) {
      Tensor(math::Sum(weight, {})).Backward();
      optimizer.Step(0x1p-10);
    }
    EXPECT_EQ(static_cast<float>(weight.values<phi::BFloat16>()[0]), 0.75F) << rule.name();
  }
}

TEST(Optimizer, TakesTheStepsOfItsRule) {
  EXPECT_THAT(AfterTwoSteps(phi::SgdAttrs{}), Near(0.75, 1));
  EXPECT_THAT(AfterTwoSteps(phi::MomentumAttrs{.mu = 0.5}), Near(0, 0));
  // With no memory, Adam steps by the gradient's sign.
  EXPECT_THAT(AfterTwoSteps(phi::AdamAttrs{.beta1 = 0, .beta2 = 0}), Near(2, 3));
  EXPECT_THAT(AfterTwoSteps(phi::AdamwAttrs{.beta1 = 0, .beta2 = 0, .coeff = 1}), Near(0, 0.25));
  EXPECT_THAT(AfterTwoSteps(phi::AdamAttrs{.beta1 = 0, .beta2 = 0, .amsgrad = true}),
              Near(2.5 - 1.25 / 3, 3.5 - 1.75 / 4));
  EXPECT_THAT(AfterTwoSteps(phi::AdagradAttrs{}),
              Near(2.5 - 1.25 / std::hypot(3, 2.5), 3.5 - 1.75 / std::hypot(4, 3.5)));
  EXPECT_THAT(AfterTwoSteps(phi::AdadeltaAttrs{.rho = 1}), Near(0.75, 1));
  EXPECT_THAT(AfterTwoSteps(phi::RmspropAttrs{.decay = 0, .momentum = 1}), Near(1.5, 2.5));
  EXPECT_THAT(AfterTwoSteps(phi::RmspropAttrs{.epsilon = 1, .decay = 0, .centered = true}),
              Near(0.75, 1));
  EXPECT_THAT(AfterTwoSteps(phi::AdamaxAttrs{.beta1 = 0.5, .beta2 = 0}),
              Near(2.5 - 2 / 1.5 / 2.5, 3.5 - 2.75 / 1.5 / 3.5));
  const float first = 2.5F / std::sqrt(2.0F);
  const float both = first + std::hypot(3 - first, 4 - first) / 2 / std::sqrt(2.0F);
  EXPECT_THAT(AfterTwoSteps(
                  phi::LambAttrs{.weight_decay = 0, .beta1 = 0, .beta2 = 0, .always_adapt = true}),
              Near(3 - both, 4 - both));
  EXPECT_THROW(AfterTwoSteps(phi::ReluAttrs{}), Error);
}

TEST(Optimizer, TrainsAConvolutionalNetwork) {
  phi::Generator::Global().Seed(1);
  const nn::Conv2d conv(1, 4, 2);
  const nn::BatchNorm norm(4);
  const nn::Linear head(4, 2);
  const Tensor images = Tensor::Of<float>({1, 1, 0, 0, 1, 0, 1, 0}, {2, 1, 2, 2});
  const Tensor labels = Tensor::Of<int64_t>({0, 1}, {2});
  const auto loss = [&](bool training) {
    return nn::CrossEntropy(head(math::Reshape(norm(conv(images), training), {2, 4})), labels);
  };
  Optimizer optimizer(phi::AdamAttrs{}, {conv.weight, norm.weight, head.weight, head.bias});
  for (int step = 0; step < 100; ++step) {
    loss(true).Backward();
    optimizer.Step(0.02);
  }
  EXPECT_LT(loss(false).item().as<double>(), 0.01);
  EXPECT_NE(norm.variance.values<float>()[0], 1);
}

}  // namespace
}  // namespace proa::optimizer
