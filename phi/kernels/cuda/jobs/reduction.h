// Reductions, and softmax with its loss and their gradients.

#ifndef PROA_PHI_KERNELS_CUDA_JOBS_REDUCTION_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_REDUCTION_H_

#include "proa/phi/kernels/cuda/jobs/job.h"

namespace proa::phi::cuda {

struct ReduceJob {
  enum class Kind : uint8_t { kSum, kMean, kSumOfSquares, kMax, kMin };

  struct Candidate {
    float value;
    int64_t index;  // -1 for none.
  };

  // The first of the best. NaN is the best value, but its place is the worst.
  PROA_DEVICE Candidate Better(Candidate a, Candidate b) const {
    if (a.index < 0 || b.index < 0) return a.index < 0 ? b : a;
    const Candidate first = a.index < b.index ? a : b;
    const Candidate second = a.index < b.index ? b : a;
    const bool beats = kind == Kind::kMax ? second.value > first.value : second.value < first.value;
    const bool nan_wins = !places.wide && !places.narrow;
    const bool outranks =
        std::isnan(second.value) == nan_wins && std::isnan(first.value) != nan_wins;
    return beats || outranks ? second : first;
  }

  template <typename Group>
  PROA_DEVICE void operator()(int64_t i, const Group& group) const {
    const int64_t start = across.At(i).in[0];
    const auto term = [&](int64_t j) { return x[start + within.At(j).in[0]]; };
    if (kind < Kind::kMax) {
      const float sum = Sum(group, width, [&](int64_t j) {
        const float value = term(j);
        return kind == Kind::kSumOfSquares ? value * value : value;
      });
      return group.Once(
          [&] { out[i] = kind == Kind::kMean ? sum / static_cast<float>(width) : sum; });
    }
    const Candidate best = group.Reduce(
        width, Candidate{0, -1}, [&](int64_t j) { return Candidate{term(j), j}; },
        [&](Candidate a, Candidate b) { return Better(a, b); });
    group.Once([&] {
      if (out) out[i] = best.value;
      if (places.wide) places.wide[i] = best.index;
      if (places.narrow) places.narrow[i] = static_cast<int32_t>(best.index);
    });
  }

  int64_t groups, width;
  Kind kind;
  Walk<1> across, within;
  Floats x, out;
  Indices places;
};

// With `labels`, it also gives the cross entropy.
struct SoftmaxJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t line, const Group& group) const {
    const auto score = [&](int64_t i) { return x[lines.At(line, i)]; };
    const float greatest =
        group.Reduce(width, -INFINITY, score, [](float a, float b) { return Max(a, b); });
    const float sum = Sum(group, width, [&](int64_t i) { return expf(score(i) - greatest); });
    if (labels) {
      group.Once([&] {
        const int64_t label = labels[line];
        const bool counts = label != ignored && fault.Allows(label, width);
        loss[line] = counts ? logf(sum) - (score(label) - greatest) : 0;
      });
    }
    group.ForEach(width, [&](int64_t i) {
      const float shifted = score(i) - greatest;
      out[lines.At(line, i)] = logarithm ? shifted - logf(sum) : expf(shifted) / sum;
    });
  }

  int64_t groups, width;
  Lines lines;
  Floats x, out;
  Indices labels;
  int64_t ignored = 0;
  Floats loss;
  Fault fault;
  bool logarithm = false;
};

struct SoftmaxGradJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t line, const Group& group) const {
    const float average = Sum(group, width, [&](int64_t i) {
      return out[lines.At(line, i)] * out_grad[lines.At(line, i)];
    });
    group.ForEach(width, [&](int64_t i) {
      const int64_t at = lines.At(line, i);
      x_grad[at] = out[at] * (out_grad[at] - average);
    });
  }

  int64_t groups, width;
  Lines lines;
  Floats out, out_grad, x_grad;
};

struct CrossEntropyGradJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const int64_t line = i / lines.stride / lines.length * lines.stride + i % lines.stride;
    const int64_t label = labels[line];
    const float target = label == i / lines.stride % lines.length ? 1 : 0;
    const bool counts = label != ignored && fault.Allows(label, lines.length);
    x_grad[i] = counts ? loss_grad[line] * (softmax[i] - target) : 0;
  }

  int64_t count;
  Lines lines;
  Indices labels;
  int64_t ignored;
  Floats softmax, loss_grad, x_grad;
  Fault fault;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_REDUCTION_H_
