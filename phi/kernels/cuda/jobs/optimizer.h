// Each update reads an element before it writes it, so an output may be its input's buffer.

#ifndef PROA_PHI_KERNELS_CUDA_JOBS_OPTIMIZER_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_OPTIMIZER_H_

#include "proa/phi/kernels/cuda/jobs/job.h"

namespace proa::phi::cuda {

// Plain descent if there is no velocity.
struct MomentumJob {
  PROA_DEVICE void operator()(int64_t i) const {
    float step = rescale * grad[i] + (decay == 0 ? 0 : decay * param[i]);
    if (velocity) {
      const float next = velocity_out[i] = mu * velocity[i] + step;
      step = nesterov ? step + mu * next : next;
    }
    param_out[i] = param[i] - rate * step;
  }

  int64_t count;
  float rate;
  Floats param, grad, param_out, velocity, velocity_out;
  float mu = 0, rescale = 1, decay = 0;
  bool nesterov = false;
};

// Centered if there is a mean.
struct RmspropJob {
  PROA_DEVICE void operator()(int64_t i) const {
    float variance = square_out[i] = kept * square[i] + taken * grad[i] * grad[i];
    if (mean) {
      const float next = kept * mean[i] + taken * grad[i];
      if (mean_out) mean_out[i] = next;
      variance -= next * next;
    }
    step_out[i] = momentum * step[i] + rate * grad[i] / sqrtf(variance + epsilon);
    param_out[i] = param[i] - step_out[i];
  }

  int64_t count;
  float rate, kept, taken, momentum, epsilon;
  Floats param, grad, square, step, mean, param_out, square_out, step_out, mean_out;
};

struct AdamState {
  PROA_DEVICE void Update(int64_t i) const {
    first_out[i] = beta1 * first[i] + (1 - beta1) * grad[i];
    second_out[i] = beta2 * second[i] + (1 - beta2) * grad[i] * grad[i];
  }
  // After Update. `square` is the second moment, or for AMSGrad its maximum.
  PROA_DEVICE float Direction(int64_t i, float square) const {
    return first_out[i] / (1 - power1[0]) / (sqrtf(square / (1 - power2[0])) + epsilon) +
           decay * param[i];
  }

  float beta1, beta2, epsilon, rate, decay;
  Floats param, grad, first, second, power1, power2, param_out, first_out, second_out;
};

// AMSGrad if there is a maximum.
struct AdamJob {
  PROA_DEVICE void operator()(int64_t i) const {
    state.Update(i);
    const float square = largest ? Max(largest[i], state.second_out[i]) : state.second_out[i];
    if (largest_out) largest_out[i] = square;
    state.param_out[i] = state.param[i] - state.rate * state.Direction(i, square);
  }

  int64_t count;
  AdamState state;
  Floats largest, largest_out;
};

// One group, since the step depends on norms of the whole parameter.
struct LambJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t, const Group& group) const {
    const auto direction = [&](int64_t i) { return state.Direction(i, state.second_out[i]); };
    group.ForEach(width, [&](int64_t i) { state.Update(i); });
    const float params =
        Sum(group, width, [&](int64_t i) { return state.param[i] * state.param[i]; });
    const float directions =
        Sum(group, width, [&](int64_t i) { return direction(i) * direction(i); });
    const bool is_scaled = adapts && params > 0 && directions > 0;
    const float step = is_scaled ? state.rate * sqrtf(params / directions) : state.rate;
    group.ForEach(width,
                  [&](int64_t i) { state.param_out[i] = state.param[i] - step * direction(i); });
  }

  int64_t groups, width;
  AdamState state;
  bool adapts;
};

// After an update, all of whose threads read the powers.
struct AdvancePowersJob {
  PROA_DEVICE void operator()(int64_t) const {
    power1_out[0] = power1[0] * beta1;
    power2_out[0] = power2[0] * beta2;
  }

  int64_t count;
  float beta1, beta2;
  Floats power1, power2, power1_out, power2_out;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_OPTIMIZER_H_
