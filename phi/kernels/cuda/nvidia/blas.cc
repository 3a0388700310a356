// The library's matrices are column-major, so it is asked for the transpose: y^T @ x^T. Its rows
// are then our columns, which is the way that its bias runs.

#include "proa/phi/kernels/cuda/nvidia/blas.h"

#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "proa/phi/core/status.h"

#define PROA_CALL(name, ...) PROA_RETURN_IF_ERROR(Check(Api().name(__VA_ARGS__), #name))

namespace proa::phi::cuda {
namespace {

struct Functions {
  Library library{absl::StrCat("libcublasLt.so.", CUBLAS_VER_MAJOR)};
  PROA_FUNCTION(cublasLtCreate);
  PROA_FUNCTION(cublasLtDestroy);
  PROA_FUNCTION(cublasLtGetStatusString);
  PROA_FUNCTION(cublasLtMatmul);
  PROA_FUNCTION(cublasLtMatmulAlgoGetHeuristic);
  PROA_FUNCTION(cublasLtMatmulDescCreate);
  PROA_FUNCTION(cublasLtMatmulDescDestroy);
  PROA_FUNCTION(cublasLtMatmulDescSetAttribute);
  PROA_FUNCTION(cublasLtMatmulPreferenceCreate);
  PROA_FUNCTION(cublasLtMatmulPreferenceDestroy);
  PROA_FUNCTION(cublasLtMatmulPreferenceSetAttribute);
  PROA_FUNCTION(cublasLtMatrixLayoutCreate);
  PROA_FUNCTION(cublasLtMatrixLayoutDestroy);
  PROA_FUNCTION(cublasLtMatrixLayoutSetAttribute);
};

const Functions& Api() {
  static const absl::NoDestructor<Functions> kFunctions;
  return *kFunctions;
}

absl::Status Check(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_SUCCESS) return absl::OkStatus();
  if (status == CUBLAS_STATUS_NOT_SUPPORTED)
    return Unsupported(call, " does not take this product");
  return {status == CUBLAS_STATUS_ALLOC_FAILED ? absl::StatusCode::kResourceExhausted
                                               : absl::StatusCode::kInternal,
          absl::StrCat(call, ": ", Api().cublasLtGetStatusString(status))};
}

template <typename T>
absl::Status Set(cublasLtMatmulDesc_t product, cublasLtMatmulDescAttributes_t name, T value) {
  PROA_CALL(cublasLtMatmulDescSetAttribute, product, name, static_cast<const void*>(&value),
            sizeof(T));
  return absl::OkStatus();
}

// Of row-major matrices of [outer, inner].
absl::StatusOr<Owned<cublasLtMatrixLayout_t>> LayoutOf(int64_t outer, int64_t inner, int32_t batch,
                                                       int64_t step) {
  cublasLtMatrixLayout_t layout = nullptr;
  PROA_CALL(cublasLtMatrixLayoutCreate, &layout, CUDA_R_32F, inner, outer, inner);
  Owned<cublasLtMatrixLayout_t> owned(layout, Api().cublasLtMatrixLayoutDestroy);
  if (batch == 1) return owned;
  PROA_CALL(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
            sizeof(batch));
  PROA_CALL(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
            &step, sizeof(step));
  return owned;
}

cublasComputeType_t ComputeType(Precision precision) {
  if (precision == Precision::kFloat32) return CUBLAS_COMPUTE_32F;
  return precision == Precision::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                       : CUBLAS_COMPUTE_32F_FAST_16BF;
}

// What every matrix of the product starts at a multiple of, up to the 16 bytes that matter.
uint32_t AlignmentOf(const Gemm& gemm) {
  const Gemm::Sizes& s = gemm.sizes;
  uintptr_t bits = 16 | (s.x_step | s.y_step | (s.batch > 1 ? s.m * s.n : 0)) * sizeof(float);
  for (const Floats& array : {gemm.x, gemm.y, gemm.out, gemm.bias, gemm.residual})
    bits |= reinterpret_cast<uintptr_t>(array.data);
  return static_cast<uint32_t>(bits & -bits);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Blas>> Blas::Open(const Workspace& workspace, Precision precision) {
  PROA_RETURN_IF_ERROR(Api().library.status());
  cublasLtHandle_t handle = nullptr;
  PROA_CALL(cublasLtCreate, &handle);
  auto blas = std::make_unique<Blas>();
  blas->handle_.reset(handle, Api().cublasLtDestroy);
  blas->workspace_ = workspace;
  blas->precision_ = precision;
  return blas;
}

absl::StatusOr<Blas::Plan> Blas::MakePlan(const Gemm& gemm, uint32_t alignment) const {
  const Gemm::Sizes& s = gemm.sizes;
  if (!std::in_range<int32_t>(s.batch)) return Unsupported("cuBLASLt takes under 2^31 matrices");
  const auto batch = static_cast<int32_t>(s.batch);
  cublasLtMatmulDesc_t product = nullptr;
  PROA_CALL(cublasLtMatmulDescCreate, &product, ComputeType(precision_), CUDA_R_32F);
  Plan plan{.product = {product, Api().cublasLtMatmulDescDestroy}};
  PROA_RETURN_IF_ERROR(Set<int32_t>(product, CUBLASLT_MATMUL_DESC_TRANSA,
                                    s.transpose_y ? CUBLAS_OP_T : CUBLAS_OP_N));
  PROA_RETURN_IF_ERROR(Set<int32_t>(product, CUBLASLT_MATMUL_DESC_TRANSB,
                                    s.transpose_x ? CUBLAS_OP_T : CUBLAS_OP_N));
  const cublasLtEpilogue_t epilogue =
      gemm.relu ? (gemm.bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU)
                : (gemm.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT);
  PROA_RETURN_IF_ERROR(Set<uint32_t>(product, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue));
  // The choice of an algorithm goes by the alignment of this, which it does not read.
  const void* bias = gemm.bias ? static_cast<char*>(workspace_.data) + alignment : nullptr;
  PROA_RETURN_IF_ERROR(Set(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias));
  PROA_ASSIGN_OR_RETURN(
      plan.x, LayoutOf(s.transpose_x ? s.k : s.m, s.transpose_x ? s.m : s.k, batch, s.x_step));
  PROA_ASSIGN_OR_RETURN(
      plan.y, LayoutOf(s.transpose_y ? s.n : s.k, s.transpose_y ? s.k : s.n, batch, s.y_step));
  PROA_ASSIGN_OR_RETURN(plan.out, LayoutOf(s.m, s.n, batch, s.m * s.n));

  cublasLtMatmulPreference_t wishes = nullptr;
  PROA_CALL(cublasLtMatmulPreferenceCreate, &wishes);
  const Owned<cublasLtMatmulPreference_t> owned(wishes, Api().cublasLtMatmulPreferenceDestroy);
  const uint64_t bytes = Workspace::kBytes;
  PROA_CALL(cublasLtMatmulPreferenceSetAttribute, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
            &bytes, sizeof(bytes));
  for (const auto name :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    PROA_CALL(cublasLtMatmulPreferenceSetAttribute, wishes, name, &alignment, sizeof(alignment));
  }
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  PROA_CALL(cublasLtMatmulAlgoGetHeuristic, handle_.get(), product, plan.y.get(), plan.x.get(),
            plan.out.get(), plan.out.get(), wishes, 1, &best, &found);
  if (found == 0) return Unsupported("cuBLASLt has no algorithm for this product");
  plan.algorithm = best.algo;
  return plan;
}

absl::Status Blas::Multiply(const Gemm& gemm) {
  constexpr size_t kMaxPlans = 4096;
  const Gemm::Sizes& s = gemm.sizes;
  const uint32_t alignment = AlignmentOf(gemm);
  const std::array<int64_t, 12> key = {s.m,
                                       s.n,
                                       s.k,
                                       s.batch,
                                       s.x_step,
                                       s.y_step,
                                       s.transpose_x,
                                       s.transpose_y,
                                       gemm.relu,
                                       static_cast<bool>(gemm.bias),
                                       static_cast<bool>(gemm.residual),
                                       alignment};
  if (!plans_.contains(key)) {
    if (plans_.size() >= kMaxPlans) plans_.clear();
    PROA_ASSIGN_OR_RETURN(Plan made, MakePlan(gemm, alignment));
    plans_.emplace(key, std::move(made));
  }
  const Plan& plan = plans_.at(key);
  PROA_RETURN_IF_ERROR(Set(plan.product.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, gemm.bias.data));
  const float alpha = 1;
  const float beta = gemm.residual ? 1 : 0;
  PROA_CALL(cublasLtMatmul, handle_.get(), plan.product.get(), &alpha, gemm.y.data, plan.y.get(),
            gemm.x.data, plan.x.get(), &beta, gemm.residual ? gemm.residual.data : gemm.out.data,
            plan.out.get(), gemm.out.data, plan.out.get(), &plan.algorithm, workspace_.data,
            Workspace::kBytes, workspace_.stream);
  return absl::OkStatus();
}

}  // namespace proa::phi::cuda
