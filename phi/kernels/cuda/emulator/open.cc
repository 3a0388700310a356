#include "proa/phi/kernels/cuda/open.h"

#include "absl/strings/str_cat.h"
#include "proa/phi/kernels/cuda/emulator/emulator.h"

namespace proa::phi::cuda {

bool IsCompiled() { return true; }

int GpuCount() { return 1; }

absl::StatusOr<std::shared_ptr<const Accelerator>> OpenGpu(int index, Precision precision) {
  if (index == 0) return std::make_shared<Emulator>();
  return absl::UnavailableError(absl::StrCat("no GPU ", index, " can be used: one is emulated"));
}

}  // namespace proa::phi::cuda
