#include <algorithm>
#include <optional>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/gemm/register.h"
#include "proa/phi/kernels/cpu/gemm/sliced_matmul.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"
#include "proa/phi/kernels/op_views/matmul_op.h"

namespace proa::phi::cpu {
namespace {

// Each task packs a matrix of y for itself, so a larger one than this is taken in slices.
constexpr int64_t kMaxPackedFloats = int64_t{1} << 21;

struct Weights {
  Gemm gemm;
  Tensor packed;
};

// With constant `weights`, x's matrices are stacked into one product. Without, each task packs the
// matrices of y that its rows need, one at a time.
class BoundMatmul final : public BoundKernel {
 public:
  BoundMatmul(const MatmulOp& op, const Weights* weights, const BindArgs& args)
      : op_(op),
        weights_(weights),
        dims_(op.Sizes(args)),
        gemm_(weights != nullptr ? weights->gemm : Gemm(dims_.k, dims_.n)),
        split_(gemm_, Product(dims_.batch) * dims_.m, 1, args.team.size()),
        epilogue_(op.fusion, dims_.OutputShape(), args, /*tiled=*/true) {}

  absl::Status Run(const KernelArgs& args) const override {
    const FlushDenormals flush;
    const GemmOutput out{epilogue_.Result(args), epilogue_.Residual(args), epilogue_.tile()};
    const float* x = RowsOfX(args);
    if (weights_ == nullptr) {
      args.team.Run(split_.tasks(), [&](int task) { MultiplyBatch(args, x, out, task); });
    } else {
      split_.Multiply(gemm_, x, weights_->packed.data<const float>(), out, args.team);
    }
    epilogue_.Finish(args);
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override {
    return PackingOffset() + (weights_ == nullptr ? split_.tasks() * gemm_.packed_bytes() : 0);
  }
  size_t retained_bytes() const override { return sizeof(*this) + epilogue_.retained_bytes(); }
  std::string_view implementation() const override {
    return weights_ == nullptr ? "batched" : "packed";
  }

 private:
  // Scratch space holds the epilogue's share, x if it is transposed, and each task's matrix of y.
  size_t PackingOffset() const {
    const int64_t floats = dims_.transpose_x ? Product(dims_.x_batch) * dims_.m * dims_.k : 0;
    return epilogue_.scratch_bytes() + AlignUp(floats * sizeof(float));
  }

  const float* RowsOfX(const KernelArgs& args) const {
    const auto* x = args.inputs[MatmulOp::kX].as<const float>();
    if (!dims_.transpose_x) return x;
    auto* rows = reinterpret_cast<float*>(args.scratch + epilogue_.scratch_bytes());
    const int64_t m = dims_.m;
    const int64_t k = dims_.k;
    args.team.ParallelFor(
        Product(dims_.x_batch) * m, GrainFor(k), [&](int64_t begin, int64_t end, int) {
          for (int64_t row = begin, count = 0; row < end; row += count) {
            count = std::min(end - row, m - row % m);
            TransposeMatrix(x + row / m * k * m + row % m, m, rows + row * k, k, count, k);
          }
        });
    return rows;
  }

  void MultiplyBatch(const KernelArgs& args, const float* x, const GemmOutput& out,
                     int task) const {
    const auto* y = args.inputs[MatmulOp::kY].as<const float>();
    auto* packed =
        reinterpret_cast<float*>(args.scratch + PackingOffset() + task * gemm_.packed_bytes());
    const Interval share = split_.Groups(task);
    int64_t held = -1;
    for (int64_t row = share.begin; row < share.end;) {
      const int64_t index = row / dims_.m;
      const int64_t count = std::min(share.end, (index + 1) * dims_.m) - row;
      if (const int64_t wanted = dims_.YMatrix(index); wanted != held) {
        gemm_.Pack(y + wanted * dims_.k * dims_.n, dims_.transpose_y, op_.fusion.Bias(args),
                   split_.Panels(task), packed);
        held = wanted;
      }
      const float* first = x + (dims_.XMatrix(index) * dims_.m + row % dims_.m) * dims_.k;
      gemm_.Multiply(GemmRows::Dense(first, count, dims_.k), packed, split_.Panels(task),
                     Advanced(out, row * dims_.n));
      row += count;
    }
  }

  const MatmulOp& op_;
  const Weights* weights_;
  MatmulDims dims_;
  Gemm gemm_;
  GemmSplit split_;
  Epilogue epilogue_;
};

bool HasWeights(const MatmulOp& op, const PrepareArgs& args) {
  const Tensor& y = args.inputs[MatmulOp::kY].constant;
  return y.defined() && y.rank() == 2 && op.fusion.BiasIsKnown(args);
}

class Matmul final : public Kernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const absl::StatusOr<MatmulOp> op = MatmulOp::Of(args);
    const TensorMeta& y = args.inputs[MatmulOp::kY].meta;
    return op.ok() && (HasWeights(*op, args) || (y.ranked && y.rank() > 2));
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(MatmulOp op, MatmulOp::Of(args));
    if (!HasWeights(op, args)) return std::make_unique<Matmul>(std::move(op), std::nullopt);
    const Tensor& y = args.inputs[MatmulOp::kY].constant;
    const Gemm gemm(y.dim(op.transpose_y ? 1 : 0), y.dim(op.transpose_y ? 0 : 1));
    PROA_ASSIGN_OR_RETURN(Tensor packed, gemm.Packed(y.data<const float>(), op.transpose_y,
                                                     op.fusion.ConstantBias(args), args.team));
    return std::make_unique<Matmul>(std::move(op), Weights{gemm, std::move(packed)});
  }

  Matmul(MatmulOp op, std::optional<Weights> weights)
      : op_(std::move(op)), weights_(std::move(weights)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    if (const MatmulDims dims = op_.Sizes(args);
        !weights_ && dims.k * dims.n > kMaxPackedFloats && args.outputs[0].numel() > 0) {
      return BindSlicedMatmul(op_, args);
    }
    return std::make_shared<BoundMatmul>(op_, weights_ ? &*weights_ : nullptr, args);
  }

  bool Absorbed(int input) const override {
    return weights_ && (input == MatmulOp::kY || input == op_.fusion.bias);
  }

 private:
  MatmulOp op_;
  std::optional<Weights> weights_;
};

}  // namespace

void RegisterMatmulKernels(KernelRegistry& registry) {
  MatmulOp::Register(registry, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                .accepts = Matmul::Accepts,
                                .prepare = Matmul::Prepare});
}

}  // namespace proa::phi::cpu
