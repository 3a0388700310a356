#include "proa/phi/kernels/cuda/open.h"

#include "absl/strings/str_cat.h"
#include "proa/phi/kernels/cuda/emulator/emulator.h"

namespace proa::phi::cuda {

bool IsCompiled() { return true; }

// Two, so that programs that use several can be tried.
int GpuCount() { return 2; }

absl::StatusOr<std::shared_ptr<const Accelerator>> OpenGpu(int index, Precision precision) {
  if (index >= 0 && index < GpuCount()) return std::make_shared<Emulator>(index);
  return absl::UnavailableError(
      absl::StrCat("no GPU ", index, " can be used: ", GpuCount(), " are emulated"));
}

}  // namespace proa::phi::cuda
