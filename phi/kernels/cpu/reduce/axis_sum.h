// Sums and means of float32 along one axis, for the reductions and for global pooling.

#ifndef PROA_PHI_KERNELS_CPU_REDUCE_AXIS_SUM_H_
#define PROA_PHI_KERNELS_CPU_REDUCE_AXIS_SUM_H_

#include <cstddef>
#include <cstdint>

#include "proa/phi/core/kernel.h"

namespace proa::phi::cpu {

// Reads the first input as [outer, length, inner], and writes the first output as [outer, inner].
// Short float32 sums are totalled in float64, so the error does not grow with the length.
class AxisSum final : public BoundKernel {
 public:
  struct Extents {
    int64_t outer = 1;
    int64_t length = 1;
    int64_t inner = 1;
  };
  AxisSum(Extents extents, bool mean, int threads);

  absl::Status Run(const KernelArgs& args) const override;
  size_t scratch_bytes() const override;

 private:
  Extents extents_;
  double factor_;
  int64_t tiles_;  // Of the inner axis.
  int64_t parts_;  // Of the summed axis, which is divided when there is little else to share.
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_REDUCE_AXIS_SUM_H_
