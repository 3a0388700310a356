#ifndef PROA_PHI_KERNELS_CUDA_NVIDIA_LAUNCH_H_
#define PROA_PHI_KERNELS_CUDA_NVIDIA_LAUNCH_H_

#include "cuda_runtime_api.h"
#include "proa/phi/kernels/cuda/jobs/all.h"

namespace proa::phi::cuda {

cudaError_t LaunchOn(cudaStream_t stream, const Job& job);

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_NVIDIA_LAUNCH_H_
