// From a shape and strides to the Walk by which a job finds its elements.

#ifndef PROA_PHI_KERNELS_CUDA_WALK_H_
#define PROA_PHI_KERNELS_CUDA_WALK_H_

#include <cstddef>
#include <cstdint>

#include "absl/log/absl_check.h"
#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/kernels/cuda/jobs/job.h"

namespace proa::phi::cuda {

// Leaves out axes of size 1, and joins those that step evenly. At most kMaxAxes may be left.
template <int kTensors>
Walk<kTensors> WalkOf(absl::Span<const int64_t> shape, absl::Span<const Shape> strides) {
  Walk<kTensors> walk;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    bool joins = walk.rank > 0;
    for (size_t i = 0; i < strides.size() && joins; ++i)
      joins = walk.strides[i][walk.rank - 1] == strides[i][axis] * shape[axis];
    if (!joins) {
      ABSL_CHECK(walk.rank < kMaxAxes);
      walk.sizes[walk.rank++] = 1;
    }
    walk.sizes[walk.rank - 1] *= shape[axis];
    for (size_t i = 0; i < strides.size(); ++i) walk.strides[i][walk.rank - 1] = strides[i][axis];
  }
  return walk;
}

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_WALK_H_
