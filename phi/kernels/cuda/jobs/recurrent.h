#ifndef PROA_PHI_KERNELS_CUDA_JOBS_RECURRENT_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_RECURRENT_H_

#include "proa/phi/kernels/cuda/jobs/job.h"
#include "proa/phi/ops/recurrent/rnn_spec.h"

namespace proa::phi::cuda {

// Advances each sequence's state by one step, given the projections of its input and of its state.
struct CellJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const int64_t sequence = i / hidden;
    const auto at = [&](int gate) { return (sequence * gates + gate) * hidden + i % hidden; };
    const auto sum = [&](int gate) { return of_x[at(gate)] + of_h[at(gate)]; };
    float& result = out[sequence * out_stride + out_offset + i % hidden];
    if (lengths && (!fault.Allows(lengths[sequence], steps + 1) || step >= lengths[sequence])) {
      result = 0;
      return;
    }
    if (mode == RnnMode::kLstm) {
      c[i] = Sigmoid(sum(1)) * c[i] + Sigmoid(sum(0)) * tanhf(sum(2));
      h[i] = Sigmoid(sum(3)) * tanhf(c[i]);
    } else if (mode == RnnMode::kGru) {
      const float update = Sigmoid(sum(1));
      h[i] = update * h[i] + (1 - update) * tanhf(of_x[at(2)] + Sigmoid(sum(0)) * of_h[at(2)]);
    } else {
      h[i] = mode == RnnMode::kTanh ? tanhf(sum(0)) : Max(sum(0), 0);
    }
    result = h[i];
  }

  int64_t count;
  RnnMode mode;
  int64_t hidden, gates, step, steps, out_stride, out_offset;
  Floats of_x, of_h, h, c, out;
  Indices lengths;
  Fault fault;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_RECURRENT_H_
