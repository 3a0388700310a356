// Layers for C++ programs. Each is a struct of its weights and a call; one with no weights is just
// a function of proa::math. Copies share their weights. Errors are thrown, as Error.

#ifndef PROA_FRONTEND_NN_LAYERS_H_
#define PROA_FRONTEND_NN_LAYERS_H_

#include <cstdint>
#include <vector>

#include "proa/frontend/api/tensor.h"
#include "proa/phi/ops/conv_ops.h"

namespace proa::nn {

// Weights start as in Paddle, from phi::Generator::Global().

struct Linear {
  Linear(int64_t in_features, int64_t out_features);
  Tensor operator()(const Tensor& x) const;
  std::vector<Tensor> parameters() const { return {weight, bias}; }

  Tensor weight;  // [in, out]
  Tensor bias;
};

// For NCHW images.
struct Conv2d {
  Conv2d(int64_t in_channels, int64_t out_channels, int64_t kernel_size,
         phi::Conv2dAttrs attrs = {});
  Tensor operator()(const Tensor& x) const;
  std::vector<Tensor> parameters() const { return {weight, bias}; }

  phi::Conv2dAttrs attrs;
  Tensor weight;
  Tensor bias;
};

struct BatchNorm {
  explicit BatchNorm(int64_t channels);
  // In training it updates the running statistics.
  Tensor operator()(const Tensor& x, bool training) const;
  std::vector<Tensor> parameters() const { return {weight, bias}; }

  Tensor weight;
  Tensor bias;
  Tensor mean;
  Tensor variance;
};

// The mean loss of logits of [batch, classes], for integer labels of [batch].
Tensor CrossEntropy(const Tensor& logits, const Tensor& labels);

}  // namespace proa::nn

#endif  // PROA_FRONTEND_NN_LAYERS_H_
