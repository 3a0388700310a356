#include "proa/phi/kernels/cuda/gpu_stream.h"

#include <utility>

#include "proa/phi/core/status.h"

namespace proa::phi::cuda {

absl::Status GpuStream::TakeFault(std::array<int64_t, 2>& words) {
  if (std::exchange(words[0], 0) == 0) return absl::OkStatus();
  return Invalid("an index, label or length of ", words[1],
                 " was out of range on the GPU; a run on the CPU names the op");
}

}  // namespace proa::phi::cuda
