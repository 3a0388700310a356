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

struct AdamState {
  PROA_DEVICE void Update(int64_t i) const {
    first_out[i] = beta1 * first[i] + (1 - beta1) * grad[i];
    second_out[i] = beta2 * second[i] + (1 - beta2) * grad[i] * grad[i];
  }
  // After Update.
  PROA_DEVICE float Direction(int64_t i) const {
    return first_out[i] / (1 - power1[0]) / (sqrtf(second_out[i] / (1 - power2[0])) + epsilon);
  }

  float beta1, beta2, epsilon, rate, decay;
  Floats param, grad, first, second, power1, power2, param_out, first_out, second_out;
};

struct AdamJob {
  PROA_DEVICE void operator()(int64_t i) const {
    state.Update(i);
    state.param_out[i] =
        state.param[i] - state.rate * (state.decay * state.param[i] + state.Direction(i));
  }

  int64_t count;
  AdamState state;
};

// One group, since the step depends on norms of the whole parameter.
struct LambJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t, const Group& group) const {
    const auto direction = [&](int64_t i) {
      return state.Direction(i) + state.decay * state.param[i];
    };
    group.ForEach(width, [&](int64_t i) { state.Update(i); });
    const float params =
        Sum(group, width, [&](int64_t i) { return state.param[i] * state.param[i]; });
    const float directions =
        Sum(group, width, [&](int64_t i) { return direction(i) * direction(i); });
    const bool adapts = (state.decay > 0 || always_adapt) && params > 0 && directions > 0;
    const float step = adapts ? state.rate * sqrtf(params / directions) : state.rate;
    group.ForEach(width,
                  [&](int64_t i) { state.param_out[i] = state.param[i] - step * direction(i); });
  }

  int64_t groups, width;
  AdamState state;
  bool always_adapt;
};

// After an update, all of whose threads read the powers.
struct AdvancePowersJob {
  PROA_DEVICE void operator()(int64_t) const {
    power1_out[0] = state.power1[0] * state.beta1;
    power2_out[0] = state.power2[0] * state.beta2;
  }

  int64_t count;
  AdamState state;
  Floats power1_out, power2_out;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_OPTIMIZER_H_
