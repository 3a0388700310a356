// Trains a small network to tell two spirals apart, in C++ alone:
//
//   tools/bazel run //examples/train:spirals

#include <cmath>
#include <cstdio>
#include <vector>

#include "proa/frontend/nn/layers.h"
#include "proa/frontend/optimizer/optimizer.h"
#include "proa/phi/core/generator.h"
#include "proa/phi/ops/math.h"

int main() {
  using ::proa::Tensor;
  namespace math = ::proa::math;
  constexpr int64_t kPoints = 400;

  std::vector<float> coordinates;
  std::vector<int64_t> arms;
  for (int64_t i = 0; i < kPoints; ++i) {
    const float angle = 1 + 9 * static_cast<float>(i) / kPoints;
    const float radius = angle / (i % 2 == 0 ? 5.0F : -5.0F);
    coordinates.insert(coordinates.end(), {radius * std::cos(angle), radius * std::sin(angle)});
    arms.push_back(i % 2);
  }
  const Tensor points = Tensor::Of<float>(coordinates, {kPoints, 2});
  const Tensor labels = Tensor::Of<int64_t>(arms, {kPoints});

  proa::phi::Generator::Global().Seed(0);
  const proa::nn::Linear first(2, 32);
  const proa::nn::Linear second(32, 32);
  const proa::nn::Linear last(32, 2);
  proa::optimizer::Optimizer adam(proa::phi::AdamAttrs{}, {first.weight, first.bias, second.weight,
                                                           second.bias, last.weight, last.bias});

  double loss = 0;
  for (int step = 1; step <= 500; ++step) {
    const Tensor logits = last(math::Tanh(second(math::Tanh(first(points)))));
    const Tensor mean = proa::nn::CrossEntropy(logits, labels);
    mean.Backward();
    adam.Step(0.02);
    loss = mean.item().as<double>();
    if (step % 100 == 0) std::printf("step %d: loss %.4f\n", step, loss);
  }
  return loss < 0.05 ? 0 : 1;
}
