// What cuBLASLt and cuDNN are asked for, as plain loops.

#ifndef PROA_PHI_KERNELS_CUDA_EMULATOR_PRODUCTS_H_
#define PROA_PHI_KERNELS_CUDA_EMULATOR_PRODUCTS_H_

#include "proa/phi/kernels/cuda/gpu_stream.h"

namespace proa::phi::cuda {

void Emulate(const Gemm& gemm);
void Emulate(const Convolution& convolution);

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_EMULATOR_PRODUCTS_H_
