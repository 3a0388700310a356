#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/gemm/register.h"
#include "proa/phi/kernels/cpu/gemm/sliced_matmul.h"
#include "proa/phi/kernels/cpu/gemm/words.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"
#include "proa/phi/kernels/op_views/matmul_op.h"

namespace proa::phi::cpu {
namespace {

// Each task packs a matrix of y for itself, so a larger one than this is taken in slices.
constexpr int64_t kMaxPackedFloats = int64_t{1} << 21;

struct Weights {
  Gemm gemm;
  Tensor packed;
  std::unique_ptr<const PreparedSink> sink;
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
        epilogue_(op.fusion, dims_.OutputShape(), args,
                  /*tiled=*/true, weights != nullptr ? weights->sink.get() : nullptr) {}

  absl::Status Run(const KernelArgs& args) const override {
    const FlushDenormals flush;
    const GemmOutput out = epilogue_.Output(args);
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
    if (gemm_.dtype() == DType::kFloat32) return weights_ == nullptr ? "batched" : "packed";
    return gemm_.dtype() == DType::kUint8 ? "int8 packed" : "bfloat16 packed";
  }

 private:
  bool EndsInPartOfWord() const { return dims_.k % PerWord(gemm_.dtype()) != 0; }

  // Scratch space holds the epilogue's share, x if it is transposed or padded to whole words, and
  // each task's matrix of y.
  size_t PackingOffset() const {
    const int64_t words = dims_.transpose_x || EndsInPartOfWord()
                              ? Product(dims_.x_batch) * dims_.m * gemm_.depth()
                              : 0;
    return epilogue_.scratch_bytes() + AlignUp(words * sizeof(float));
  }

  const float* RowsOfX(const KernelArgs& args) const {
    const auto* x = static_cast<const float*>(args.inputs[MatmulOp::kX].data);
    auto* rows = reinterpret_cast<float*>(args.scratch + epilogue_.scratch_bytes());
    if (EndsInPartOfWord()) {
      const int64_t count = Product(dims_.x_batch) * dims_.m;
      const int64_t bytes = dims_.k * BytesOf(gemm_.dtype());
      for (int64_t row = 1; row <= count; ++row) rows[row * gemm_.depth() - 1] = 0;
      CopyRows(reinterpret_cast<const std::byte*>(x), bytes, reinterpret_cast<std::byte*>(rows),
               gemm_.depth() * int64_t{sizeof(float)}, count, bytes);
      return rows;
    }
    if (!dims_.transpose_x) return x;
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
    if (!op.ok()) return false;
    if (args.inputs[MatmulOp::kX].meta.dtype == DType::kFloat32)
      return HasWeights(*op, args) || (y.ranked && y.rank() > 2);
    return op->fusion.product != DType::kFloat32 && HasWeights(*op, args) && !op->transpose_x &&
           y.numel() != 0 && std::ssize(op->fusion.zero_points) <= kMaxIntegerDepth;
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(MatmulOp op, MatmulOp::Of(args));
    if (!HasWeights(op, args)) return std::make_unique<Matmul>(std::move(op), std::nullopt);
    const int depth_axis = op.transpose_y ? 1 : 0;
    PROA_ASSIGN_OR_RETURN(const Tensor y, InWords(args.inputs[MatmulOp::kY].constant, depth_axis));
    const bool integers = op.fusion.product == DType::kUint8;
    const Gemm gemm(y.dim(depth_axis), y.dim(1 - depth_axis), op.fusion.product,
                    integers && HasSmallPairs(y));
    PROA_ASSIGN_OR_RETURN(Tensor packed, gemm.Packed(y.data<const float>(), op.transpose_y,
                                                     op.fusion.ConstantBias(args), args.team));
    if (integers)
      gemm.SubtractRow(WordsOfZeroPoints(op.fusion.zero_points).data(), packed.data<float>());
    Weights weights{gemm, std::move(packed), PreparedSink::Of(op.fusion, args, gemm.columns())};
    return std::make_unique<Matmul>(std::move(op), std::move(weights));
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
  MatmulOp::Register(
      registry, {.key = {Backend::kCpu}, .accepts = Matmul::Accepts, .prepare = Matmul::Prepare});
}

}  // namespace proa::phi::cpu
