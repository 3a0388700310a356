#include "proa/phi/kernels/cuda/matmul.h"

#include <algorithm>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/epilogue.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/kernels/op_views/matmul_op.h"

namespace proa::phi::cuda {
namespace {

absl::Status Multiply(const MatmulOp& op, const KernelArgs& args) {
  const MatmulDims dims = op.Sizes(args);
  Scratch scratch(args.scratch);
  const Epilogue epilogue(op.fusion, dims.OutputShape(), -1, args, scratch);
  const Floats x = ArrayOf(args.inputs[MatmulOp::kX]);
  const Floats y = ArrayOf(args.inputs[MatmulOp::kY]);
  const int64_t batch = Product(dims.batch);
  const int64_t xs = Product(dims.x_batch);
  const int64_t ys = Product(dims.y_batch);
  Gemm::Sizes sizes{.m = dims.m,
                    .n = dims.n,
                    .k = dims.k,
                    .transpose_x = dims.transpose_x,
                    .transpose_y = dims.transpose_y};
  if (dims.k == 0 || (ys == 1 && !dims.transpose_x)) {
    sizes.m *= batch;
  } else if ((xs == 1 || xs == batch) && (ys == 1 || ys == batch)) {
    sizes.batch = batch;
    sizes.x_step = xs == 1 ? 0 : dims.m * dims.k;
    sizes.y_step = ys == 1 ? 0 : dims.k * dims.n;
  } else {
    const auto matrix = [](Floats all, int64_t index, int64_t size) {
      return all.Part(index * size, size);
    };
    for (int64_t i = 0; i < batch; ++i) {
      PROA_RETURN_IF_ERROR(
          GpuStream::Current().Multiply({sizes, matrix(x, dims.XMatrix(i), dims.m * dims.k),
                                         matrix(y, dims.YMatrix(i), dims.k * dims.n),
                                         matrix(ArrayOf(epilogue.result()), i, dims.m * dims.n)}));
    }
    return epilogue.Finish();
  }
  return MultiplyAndFinish(sizes, x, y, epilogue);
}

absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
  PROA_ASSIGN_OR_RETURN(const MatmulOp op, MatmulOp::Of(args));
  return KernelOf({std::bind_front(Multiply, op), [op](const BindArgs& bind) {
                     Scratch scratch;
                     const Epilogue epilogue(op.fusion, op.Sizes(bind).OutputShape(), -1, bind,
                                             scratch);
                     return scratch.bytes();
                   }});
}

}  // namespace

absl::Status MultiplyAndFinish(const Gemm::Sizes& sizes, Floats x, Floats y,
                               const Epilogue& epilogue) {
  if (sizes.k == 0) {
    PROA_RETURN_IF_ERROR(Zero(epilogue.result()));
    return epilogue.Finish();
  }
  const Floats out = ArrayOf(epilogue.result());
  const std::optional<Epilogue::Simple> simple = epilogue.AsSimple();
  // With a vector for y, a bias would run along the rows.
  if (simple && sizes.batch == 1 && (!epilogue.bias() || epilogue.bias().size == sizes.n)) {
    absl::Status status = GpuStream::Current().Multiply(
        {sizes, x, y, out, epilogue.bias(), simple->residual, simple->relu});
    if (!absl::IsUnimplemented(status)) return status;
  }
  PROA_RETURN_IF_ERROR(GpuStream::Current().Multiply({sizes, x, y, out}));
  return epilogue.Finish();
}

void RegisterMatmulKernels(KernelRegistry& registry) {
  MatmulOp::Register(registry, {kFloatKey, "cublaslt", TakesFused, Prepare});
}

}  // namespace proa::phi::cuda
