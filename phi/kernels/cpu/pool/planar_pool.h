#ifndef PROA_PHI_KERNELS_CPU_POOL_PLANAR_POOL_H_
#define PROA_PHI_KERNELS_CPU_POOL_PLANAR_POOL_H_

#include <cstddef>
#include <cstdint>

#include "proa/phi/core/kernel.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// Channels-first pooling with any windows. For each line of the output it pools the rows under it
// into one, and then pools along that.
class PlanarPool final : public BoundKernel {
 public:
  PlanarPool(const PoolGeometry& pool, int threads);

  absl::Status Run(const KernelArgs& args) const override;
  size_t scratch_bytes() const override;

 private:
  PoolGeometry pool_;
  int threads_;
  int64_t row_floats_;  // Of the pooled row, with its padding and room for whole vectors.
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_POOL_PLANAR_POOL_H_
