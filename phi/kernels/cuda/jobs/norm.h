// Batch norm and layer norm. An output that nothing reads is null.

#ifndef PROA_PHI_KERNELS_CUDA_JOBS_NORM_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_NORM_H_

#include "proa/phi/kernels/cuda/jobs/job.h"

namespace proa::phi::cuda {

// A tensor as [outer, channels, inner].
struct Channels {
  // Element `i` of those in `channel`.
  PROA_DEVICE int64_t At(int64_t channel, int64_t i) const {
    return (i / inner * count + channel) * inner + i % inner;
  }
  PROA_DEVICE int64_t Of(int64_t index) const { return index / inner % count; }

  int64_t count, inner;
};

struct Moments {
  template <typename Group, typename Term>
  PROA_DEVICE static Moments Of(const Group& group, int64_t count, const Term& term) {
    const float mean = Sum(group, count, term) / static_cast<float>(count);
    const float squares = Sum(group, count, [&](int64_t i) {
      const float difference = term(i) - mean;
      return difference * difference;
    });
    return {mean, squares / static_cast<float>(count)};
  }

  float mean, variance;
};

PROA_DEVICE inline float Affine(float normal, Floats scale, Floats bias, int64_t i) {
  return normal * (scale ? scale[i] : 1) + (bias ? bias[i] : 0);
}

// Finds the statistics that a BatchNormJob then uses.
struct BatchStatisticsJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t c, const Group& group) const {
    const Moments batch =
        Moments::Of(group, frozen ? 0 : width, [&](int64_t i) { return x[channels.At(c, i)]; });
    group.Once([&] {
      const Moments running{mean[c], variance[c]};
      const Moments used = frozen ? running : batch;
      const float kept = frozen ? 1 : momentum;
      if (mean_out) mean_out[c] = running.mean * kept + used.mean * (1 - kept);
      if (variance_out) variance_out[c] = running.variance * kept + used.variance * (1 - kept);
      used_mean[c] = used.mean;
      inverse[c] = 1 / sqrtf(used.variance + epsilon);
    });
  }

  int64_t groups, width;
  Channels channels;
  bool frozen;
  float momentum, epsilon;
  Floats x, mean, variance, mean_out, variance_out, used_mean, inverse;
};

struct BatchNormJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const int64_t c = channels.Of(i);
    out[i] = Affine((x[i] - mean[c]) * inverse[c], scale, bias, c);
  }

  int64_t count;
  Channels channels;
  Floats x, mean, inverse, scale, bias, out;
};

struct LayerNormJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t row, const Group& group) const {
    const Moments moments =
        Moments::Of(group, width, [&](int64_t i) { return x[row * width + i]; });
    const float inverse = 1 / sqrtf(moments.variance + epsilon);
    group.ForEach(width, [&](int64_t i) {
      out[row * width + i] = Affine((x[row * width + i] - moments.mean) * inverse, scale, bias, i);
    });
    group.Once([&] {
      if (mean) mean[row] = moments.mean;
      if (variance) variance[row] = moments.variance;
    });
  }

  int64_t groups, width;
  float epsilon;
  Floats x, scale, bias, out, mean, variance;
};

// What the gradients of both norms read. Each element belongs to one set that was normalized
// together, and to one scale and bias. For batch norm those are the same.
struct Normalized {
  PROA_DEVICE float Inverse(int64_t set) const {
    return is_inverse ? spread[set] : 1 / sqrtf(spread[set] + epsilon);
  }
  PROA_DEVICE float Normal(int64_t at) const {
    return (x[at] - mean[sets.Of(at)]) * Inverse(sets.Of(at));
  }

  Channels sets, parameters;
  bool is_inverse;  // Whether `spread` is the inverse deviation, and not the variance.
  float epsilon;
  Floats x, mean, spread, out_grad;
};

struct NormInputGradJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t set, const Group& group) const {
    const auto scaled = [&](int64_t i) {
      const int64_t at = norm.sets.At(set, i);
      return norm.out_grad[at] * (scale ? scale[norm.parameters.Of(at)] : 1);
    };
    const auto normal = [&](int64_t i) { return norm.Normal(norm.sets.At(set, i)); };
    const int64_t terms = frozen ? 0 : width;
    const float mean = Sum(group, terms, scaled) / static_cast<float>(width);
    const float moment = Sum(group, terms, [&](int64_t i) { return scaled(i) * normal(i); }) /
                         static_cast<float>(width);
    group.ForEach(width, [&](int64_t i) {
      const float through_statistics = frozen ? 0 : mean + normal(i) * moment;
      x_grad[norm.sets.At(set, i)] = norm.Inverse(set) * (scaled(i) - through_statistics);
    });
  }

  int64_t groups, width;
  Normalized norm;
  bool frozen;
  Floats scale, x_grad;
};

struct NormParameterGradJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t c, const Group& group) const {
    const auto at = [&](int64_t i) { return norm.parameters.At(c, i); };
    const float scale =
        Sum(group, width, [&](int64_t i) { return norm.out_grad[at(i)] * norm.Normal(at(i)); });
    const float bias = Sum(group, width, [&](int64_t i) { return norm.out_grad[at(i)]; });
    group.Once([&] {
      if (scale_grad) scale_grad[c] = scale;
      if (bias_grad) bias_grad[c] = bias;
    });
  }

  int64_t groups, width;
  Normalized norm;
  Floats scale_grad, bias_grad;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_NORM_H_
