#ifndef PROA_PHI_KERNELS_CUDA_OPEN_H_
#define PROA_PHI_KERNELS_CUDA_OPEN_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "proa/phi/core/accelerator.h"

namespace proa::phi::cuda {

// How convolutions and matrix products multiply. Tensors and sums are float32 in each case.
enum class Precision : uint8_t {
  kFloat32,
  kTf32,
  kBfloat16,  // Convolutions use TF32.
};

// Whether this build has a back end for a GPU, whatever the machine has.
bool IsCompiled();
// 0 without a driver.
int GpuCount();
// Unavailable, with the reason, if there is no such GPU or no back end.
absl::StatusOr<std::shared_ptr<const Accelerator>> OpenGpu(int index, Precision precision);

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_OPEN_H_
