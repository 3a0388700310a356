#ifndef PROA_PHI_KERNELS_CUDA_NVIDIA_STREAM_H_
#define PROA_PHI_KERNELS_CUDA_NVIDIA_STREAM_H_

#include <memory>

#include "absl/status/statusor.h"
#include "proa/phi/core/accelerator.h"
#include "proa/phi/kernels/cuda/open.h"

namespace proa::phi::cuda {

absl::StatusOr<std::shared_ptr<Stream>> NewCudaStream(int device, Precision precision);

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_NVIDIA_STREAM_H_
