#ifndef PROA_PHI_KERNELS_CUDA_NVIDIA_DNN_H_
#define PROA_PHI_KERNELS_CUDA_NVIDIA_DNN_H_

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "cudnn.h"
#include "proa/phi/kernels/cuda/gpu_stream.h"
#include "proa/phi/kernels/cuda/nvidia/library.h"
#include "proa/phi/kernels/cuda/open.h"

namespace proa::phi::cuda {

// Convolutions on cuDNN, for one stream. The functions are those of GpuStream.
class Dnn {
 public:
  struct Algorithm {
    int number = 0;    // In the enum for its result.
    size_t bytes = 0;  // Of workspace.
  };

  struct Plan {
    Owned<cudnnTensorDescriptor_t> input, output, bias;
    Owned<cudnnFilterDescriptor_t> filter;
    Owned<cudnnConvolutionDescriptor_t> window;
    Algorithm algorithm;
    void* space = nullptr;
    size_t space_bytes = 0;
    bool can_rectify = true;
  };

  static absl::StatusOr<std::unique_ptr<Dnn>> Open(const Workspace& workspace, Precision precision);

  absl::Status Convolve(const Convolution& convolution);
  absl::StatusOr<bool> ConvolveAndRectify(const Convolution& convolution, Floats bias,
                                          Floats residual);

 private:
  absl::StatusOr<Plan*> PlanFor(const Convolution& convolution);

  Workspace workspace_{};
  Precision precision_ = Precision::kFloat32;
  Owned<cudnnHandle_t> handle_;
  Owned<cudnnActivationDescriptor_t> relu_;
  // Larger workspaces, in order of size. All are kept, since a graph may hold their addresses.
  std::vector<std::shared_ptr<Storage>> larger_;
  std::map<std::array<int64_t, 16>, Plan> plans_;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_NVIDIA_DNN_H_
