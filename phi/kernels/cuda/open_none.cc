#include "proa/phi/kernels/cuda/open.h"

namespace proa::phi::cuda {

bool IsCompiled() { return false; }

int GpuCount() { return 0; }

absl::StatusOr<std::shared_ptr<const Accelerator>> OpenGpu(int index, Precision precision) {
  return absl::UnavailableError("no GPU can be used: this proa was built without --config=cuda");
}

}  // namespace proa::phi::cuda
