#include "proa/phi/kernels/cpu/onednn/matmul.h"

#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/gemm/sliced_matmul.h"
#include "proa/phi/kernels/cpu/onednn/empty_sum.h"
#include "proa/phi/kernels/cpu/onednn/primitive.h"
#include "proa/phi/kernels/op_views/matmul_op.h"

namespace proa::phi::cpu::onednn {
namespace {

dnnl::memory::desc Matrices(const Shape& batch, int64_t rows, int64_t columns, bool transposed) {
  dnnl::memory::dims dims(batch.begin(), batch.end());
  dims.insert(dims.end(), {rows, columns});
  dnnl::memory::dims strides(dims.size(), 1);
  for (size_t i = dims.size() - 1; i > 0; --i) strides[i - 1] = strides[i] * dims[i];
  if (transposed && rows > 1 && columns > 1) {
    strides[batch.size()] = 1;
    strides.back() = rows;
  }
  return StridedFloats(dims, strides);
}

dnnl::matmul::primitive_desc Describe(MatmulDims dims, bool has_bias) {
  if (Product(dims.y_batch) == 1 && !dims.transpose_x) {
    dims.m *= Product(dims.batch);
    dims.batch = dims.x_batch = dims.y_batch = Shape();
  }
  return {Engine(),
          Matrices(dims.x_batch, dims.m, dims.k, dims.transpose_x),
          Matrices(dims.y_batch, dims.k, dims.n, dims.transpose_y),
          has_bias ? Matrices(Shape(dims.batch.size(), 1), 1, dims.n, false) : dnnl::memory::desc(),
          Matrices(dims.batch, dims.m, dims.n, false),
          Attributes()};
}

class BoundMatmul final : public BoundKernel {
 public:
  BoundMatmul(const Fusion& fusion, const MatmulDims& dims, const dnnl::primitive_desc& description,
              const BindArgs& args)
      : fusion_(fusion),
        matmul_(description),
        epilogue_(fusion, dims.OutputShape(), args, /*tiled=*/false) {}

  absl::Status Run(const KernelArgs& args) const override {
    return Guarded(args.team, [&] {
      matmul_.Run({{DNNL_ARG_SRC, args.inputs[MatmulOp::kX].data},
                   {DNNL_ARG_WEIGHTS, args.inputs[MatmulOp::kY].data},
                   {DNNL_ARG_BIAS, fusion_.Bias(args)},
                   {DNNL_ARG_DST, epilogue_.Result(args)}},
                  args.scratch + epilogue_.scratch_bytes(), args.team);
      epilogue_.Finish(args);
      return absl::OkStatus();
    });
  }

  size_t scratch_bytes() const override {
    return epilogue_.scratch_bytes() + matmul_.scratch_bytes();
  }
  size_t retained_bytes() const override { return Primitive::kRetainedBytes; }
  std::string_view implementation() const override { return matmul_.implementation(); }

 private:
  const Fusion& fusion_;
  Primitive matmul_;
  Epilogue epilogue_;
};

class Matmul final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(MatmulOp op, MatmulOp::Of(args));
    return std::make_unique<Matmul>(std::move(op));
  }

  explicit Matmul(MatmulOp op) : op_(std::move(op)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    const MatmulDims dims = op_.Sizes(args);
    if (dims.k == 0 || args.outputs[0].numel() == 0) {
      return std::make_shared<EmptySum>(op_.fusion, dims.OutputShape(), dims.n, 1, args);
    }
    if (dims.batch.size() + 2 >= DNNL_MAX_NDIMS - 1) return BindSlicedMatmul(op_, args);
    return Guarded(args.team, [&]() -> absl::StatusOr<std::shared_ptr<const BoundKernel>> {
      const dnnl::primitive_desc description = Describe(dims, op_.fusion.bias.has_value());
      // Its fast kernels refuse some sizes, such as very long rows.
      if (IsReference(description)) return BindSlicedMatmul(op_, args);
      return std::make_shared<BoundMatmul>(op_.fusion, dims, description, args);
    });
  }

 private:
  MatmulOp op_;
};

}  // namespace

void RegisterMatmulKernels(KernelRegistry& registry) {
  MatmulOp::Register(registry, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                .name = "onednn",
                                .prepare = Matmul::Prepare,
                                .priority = Priority::kFallback});
}

}  // namespace proa::phi::cpu::onednn
