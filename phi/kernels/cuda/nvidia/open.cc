#include "proa/phi/kernels/cuda/open.h"

#include "absl/strings/str_cat.h"
#include "proa/phi/kernels/cuda/nvidia/library.h"
#include "proa/phi/kernels/cuda/nvidia/stream.h"

namespace proa::phi::cuda {
namespace {

class Gpu final : public Accelerator {
 public:
  Gpu(int index, Precision precision) : index_(index), precision_(precision) {}

  absl::StatusOr<std::shared_ptr<Stream>> NewStream() const override {
    return NewCudaStream(index_, precision_);
  }

 private:
  int index_;
  Precision precision_;
};

}  // namespace

bool IsCompiled() { return true; }

int GpuCount() {
  int count = 0;
  return Check(cudaGetDeviceCount(&count), "cudaGetDeviceCount").ok() ? count : 0;
}

absl::StatusOr<std::shared_ptr<const Accelerator>> OpenGpu(int index, Precision precision) {
  int count = 0;
  if (const absl::Status found = Check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
      !found.ok()) {
    return absl::UnavailableError(
        absl::StrCat("no GPU can be used: it takes an NVIDIA GPU and a driver for CUDA ",
                     CUDART_VERSION / 1000, " (", found.message(), ")"));
  }
  if (index >= 0 && index < count) return std::make_shared<Gpu>(index, precision);
  return absl::UnavailableError(absl::StrCat("no GPU ", index, " can be used: there are ", count));
}

}  // namespace proa::phi::cuda
