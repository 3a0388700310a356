#include "proa/phi/kernels/cpu/gemm/sliced_matmul.h"

#include <algorithm>
#include <cstdint>

#include "proa/phi/core/allocator.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"

namespace proa::phi::cpu {
namespace {

// The copies of a slice stay in the second-level cache,
constexpr int64_t kSliceFloats = int64_t{64} * 1024;
// but each slice costs a pass over the result, so it has at least this depth.
constexpr int64_t kMinDepth = 384;

int64_t SliceDepth(const MatmulDims& dims) {
  const int64_t copied = dims.n + (dims.transpose_x ? dims.m : 0);
  return std::min(std::max(kSliceFloats / copied, kMinDepth), dims.k);
}

// Matrices of x that lie one under another and meet the same y are one matrix.
MatmulDims Merged(MatmulDims dims) {
  if (Product(dims.y_batch) == 1 && !dims.transpose_x) {
    dims.m *= Product(dims.batch);
    dims.batch = dims.x_batch = dims.y_batch = Shape();
  }
  return dims;
}

class SlicedMatmul final : public BoundKernel {
 public:
  SlicedMatmul(const MatmulOp& op, const BindArgs& args)
      : fusion_(op.fusion),
        dims_(Merged(op.Sizes(args))),
        gemm_(SliceDepth(dims_), dims_.n),
        split_(gemm_, dims_.m, 1, args.team.size()),
        epilogue_(op.fusion, op.Sizes(args).OutputShape(), args, /*tiled=*/false),
        x_bytes_(dims_.transpose_x ? AlignUp(dims_.m * gemm_.depth() * sizeof(float)) : 0),
        y_bytes_(dims_.transpose_y ? AlignUp(dims_.n * gemm_.depth() * sizeof(float)) : 0) {}

  absl::Status Run(const KernelArgs& args) const override {
    const FlushDenormals flush;
    const auto* x = args.inputs[MatmulOp::kX].as<const float>();
    const auto* y = args.inputs[MatmulOp::kY].as<const float>();
    std::byte* space = args.scratch + epilogue_.scratch_bytes();
    auto* x_copy = reinterpret_cast<float*>(space);
    auto* y_copy = reinterpret_cast<float*>(space + x_bytes_);
    auto* packed = reinterpret_cast<float*>(space + x_bytes_ + y_bytes_);
    for (int64_t index = 0; index < Product(dims_.batch); ++index) {
      float* sums = epilogue_.Result(args) + index * dims_.m * dims_.n;
      for (int64_t at = 0; at < dims_.k; at += gemm_.depth()) {
        const Gemm gemm(std::min(gemm_.depth(), dims_.k - at), dims_.n);
        const GemmRows rows = SliceOfX(x + dims_.XMatrix(index) * dims_.m * dims_.k, at,
                                       gemm.depth(), x_copy, args.team);
        PackY(gemm, y + dims_.YMatrix(index) * dims_.k * dims_.n, at,
              at == 0 ? fusion_.Bias(args) : nullptr, y_copy, packed, args.team);
        const GemmOutput out{sums, at == 0 ? nullptr : sums};
        split_.Run(args.team, [&](Interval part, Interval panels, int) {
          GemmRows own = rows;
          own.data += part.begin * rows.stride;
          own.count = part.size();
          gemm.Multiply(own, packed, panels, Advanced(out, part.begin * dims_.n));
        });
      }
    }
    epilogue_.Finish(args);
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override {
    return epilogue_.scratch_bytes() + x_bytes_ + y_bytes_ + gemm_.packed_bytes();
  }
  size_t retained_bytes() const override { return sizeof(*this) + epilogue_.retained_bytes(); }
  std::string_view implementation() const override { return "sliced"; }

 private:
  // The columns of x from `at` on, which are read in place unless x is transposed.
  GemmRows SliceOfX(const float* x, int64_t at, int64_t depth, float* copy, Team& team) const {
    const int64_t m = dims_.m;
    if (!dims_.transpose_x) {
      GemmRows rows = GemmRows::Dense(x + at, m, depth);
      rows.stride = dims_.k;
      return rows;
    }
    team.ParallelFor(m, GrainFor(depth), [&](int64_t begin, int64_t end, int) {
      TransposeMatrix(x + at * m + begin, m, copy + begin * depth, depth, end - begin, depth);
    });
    return GemmRows::Dense(copy, m, depth);
  }

  // Packs the rows of y from `at` on. Those of a transposed y are first made dense, in `copy`.
  void PackY(const Gemm& gemm, const float* y, int64_t at, const float* bias, float* copy,
             float* packed, Team& team) const {
    const int64_t depth = gemm.depth();
    const auto pack = [&](int64_t begin, int64_t end, int) {
      if (!dims_.transpose_y) return gemm.Pack(y + at * dims_.n, false, bias, {begin, end}, packed);
      const int64_t last = std::min(gemm.Panel(end - 1).end, dims_.n);
      for (int64_t column = gemm.Panel(begin).begin; column < last; ++column)
        std::copy_n(y + column * dims_.k + at, depth, copy + column * depth);
      gemm.Pack(copy, true, bias, {begin, end}, packed);
    };
    team.ParallelFor(gemm.panels(), GrainFor(depth * gemm.Panel(0).size()), pack);
  }

  const Fusion& fusion_;
  MatmulDims dims_;
  Gemm gemm_;  // For all slices but the last, which may be shallower.
  GemmSplit split_;
  Epilogue epilogue_;
  size_t x_bytes_;
  size_t y_bytes_;
};

}  // namespace

std::shared_ptr<const BoundKernel> BindSlicedMatmul(const MatmulOp& op, const BindArgs& args) {
  return std::make_shared<SlicedMatmul>(op, args);
}

}  // namespace proa::phi::cpu
