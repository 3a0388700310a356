#include "proa/frontend/nn/layers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/in_place.h"
#include "proa/phi/ops/math.h"

namespace proa::nn {
namespace {

Tensor Trainable(Tensor tensor) {
  tensor.set_stop_gradient(false);
  return tensor;
}

}  // namespace

Linear::Linear(int64_t in_features, int64_t out_features)
    : bias(Trainable(Tensor::Full({out_features}, 0))) {
  const double limit = std::sqrt(6 / static_cast<double>(in_features + out_features));
  weight =
      Trainable(math::Uniform(eager::Dispatcher(), {in_features, out_features}, -limit, limit));
}

Tensor Linear::operator()(const Tensor& x) const {
  return math::Add(math::Matmul(x, weight), bias);
}

Conv2d::Conv2d(int64_t in_channels, int64_t out_channels, int64_t kernel_size,
               phi::Conv2dAttrs attrs)
    : attrs(std::move(attrs)), bias(Trainable(Tensor::Full({out_channels}, 0))) {
  const double deviation =
      std::sqrt(2 / static_cast<double>(in_channels * kernel_size * kernel_size));
  const int64_t depth = in_channels / std::max(this->attrs.groups, 1);
  weight = Trainable(math::Gaussian(
      eager::Dispatcher(), {out_channels, depth, kernel_size, kernel_size}, {.std = deviation}));
}

Tensor Conv2d::operator()(const Tensor& x) const {
  return math::Add(math::Conv2d(x, weight, attrs), math::Reshape(bias, {1, -1, 1, 1}));
}

BatchNorm::BatchNorm(int64_t channels)
    : weight(Trainable(Tensor::Full({channels}, 1))),
      bias(Trainable(Tensor::Full({channels}, 0))),
      mean(Tensor::Full({channels}, 0)),
      variance(Tensor::Full({channels}, 1)) {}

Tensor BatchNorm::operator()(const Tensor& x, bool training) const {
  if (!training) return math::BatchNorm(x, mean, variance, weight, bias, {.is_test = true});
  std::array<phi::OperandList, 3> targets = {{{}, {mean}, {variance}}};
  return eager::EmitInto(phi::BatchNormAttrs{}, {{x}, {mean}, {variance}, {weight}, {bias}},
                         absl::MakeSpan(targets))[0][0];
}

Tensor CrossEntropy(const Tensor& logits, const Tensor& labels) {
  return math::Mean(math::CrossEntropyWithSoftmaxAll(logits, math::Unsqueeze(labels, {-1})).loss,
                    {});
}

}  // namespace proa::nn
