#ifndef PROA_PHI_KERNELS_CUDA_MATMUL_H_
#define PROA_PHI_KERNELS_CUDA_MATMUL_H_

#include "proa/phi/kernels/cuda/epilogue.h"

namespace proa::phi::cuda {

// Writes the product to the epilogue's result, and runs the epilogue. Of m, n and k, only k may be
// 0.
absl::Status MultiplyAndFinish(const Gemm::Sizes& sizes, Floats x, Floats y,
                               const Epilogue& epilogue);

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_MATMUL_H_
