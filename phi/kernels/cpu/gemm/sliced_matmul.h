// A float32 matmul of any size, which takes the inner dimension a slice at a time, so that only a
// slice of each operand is ever copied.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_SLICED_MATMUL_H_
#define PROA_PHI_KERNELS_CPU_GEMM_SLICED_MATMUL_H_

#include <memory>

#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/op_views/matmul_op.h"

namespace proa::phi::cpu {

// For operands that are not empty. `op` must outlive the result.
std::shared_ptr<const BoundKernel> BindSlicedMatmul(const MatmulOp& op, const BindArgs& args);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_SLICED_MATMUL_H_
