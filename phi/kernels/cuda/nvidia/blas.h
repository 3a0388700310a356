#ifndef PROA_PHI_KERNELS_CUDA_NVIDIA_BLAS_H_
#define PROA_PHI_KERNELS_CUDA_NVIDIA_BLAS_H_

#include <array>
#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "cublasLt.h"
#include "proa/phi/kernels/cuda/gpu_stream.h"
#include "proa/phi/kernels/cuda/nvidia/library.h"
#include "proa/phi/kernels/cuda/open.h"

namespace proa::phi::cuda {

// Matrix products on cuBLASLt, for one stream.
class Blas {
 public:
  static absl::StatusOr<std::unique_ptr<Blas>> Open(const Workspace& workspace,
                                                    Precision precision);

  absl::Status Multiply(const Gemm& gemm);

 private:
  struct Plan {
    Owned<cublasLtMatmulDesc_t> product;
    Owned<cublasLtMatrixLayout_t> x, y, out;
    cublasLtMatmulAlgo_t algorithm;
  };

  absl::StatusOr<Plan> MakePlan(const Gemm& gemm, uint32_t alignment) const;

  Workspace workspace_{};
  Precision precision_ = Precision::kFloat32;
  Owned<cublasLtHandle_t> handle_;
  std::map<std::array<int64_t, 12>, Plan> plans_;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_NVIDIA_BLAS_H_
