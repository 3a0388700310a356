// Attention a head at a time. Heads are read and written where they lie, and a block of scores
// stays in the cache from one product to the next, so memory grows with the length and not its
// square.

#include <algorithm>
#include <memory>

#include "proa/phi/kernels/cpu/attention/register.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/norm/softmax.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

using Attrs = FusedAttentionAttrs;

// A multiple of the rows of every tile.
constexpr int64_t kBlockRows = 48;

size_t BytesOf(int64_t floats) { return AlignUp(floats * sizeof(float)); }

void CopyMatrix(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows,
                int64_t columns) {
  constexpr int64_t kFloat = sizeof(float);
  CopyRows(reinterpret_cast<const std::byte*>(from), from_stride * kFloat,
           reinterpret_cast<std::byte*>(to), to_stride * kFloat, rows, columns * kFloat);
}

// A tensor of [batch, length, heads, features], in which all but the features may broadcast.
struct Heads {
  explicit Heads(const TensorView& x) : x(x), stride(x.dim(1) == 1 ? 0 : x.dim(2) * x.dim(3)) {}
  float* At(int64_t batch, int64_t head) const {
    return x.as<float>() + (x.dim(0) == 1 ? 0 : batch) * Product(x.shape.subspan(1)) +
           (x.dim(2) == 1 ? 0 : head) * x.dim(3);
  }

  const TensorView& x;
  int64_t stride;
};

class BoundAttention final : public BoundKernel {
 public:
  BoundAttention(const Attrs& attrs, const BindArgs& args)
      : scale_{.affine = attrs.scale != 1, .scale = attrs.scale},
        scores_(args.inputs[Attrs::kKey].dim(3), args.inputs[Attrs::kValue].dim(1)),
        mix_(args.inputs[Attrs::kValue].dim(1), args.inputs[Attrs::kValue].dim(3)),
        block_bytes_(BytesOf(kBlockRows * scores_.columns())),
        dense_bytes_(BytesOf(std::max(scores_.columns(), kBlockRows) *
                             std::max(scores_.depth(), mix_.columns()))),
        threads_(args.team.size()) {}

  absl::Status Run(const KernelArgs& args) const override {
    const FlushDenormals flush;
    const TensorView& out = args.outputs[0];
    const int64_t blocks = CeilDiv(out.dim(1), kBlockRows);
    const int64_t work = std::min(out.dim(1), kBlockRows) * scores_.columns() *
                         (scores_.depth() + mix_.columns()) / 4;
    args.team.ParallelFor(out.dim(0) * out.dim(2) * blocks, GrainFor(work),
                          [&](int64_t begin, int64_t end, int task) {
                            for (int64_t item = begin; item < end; item += blocks - item % blocks) {
                              const int64_t first = item % blocks;
                              const int64_t last = std::min(first + end - item, blocks);
                              Attend(args, item / blocks,
                                     {first * kBlockRows, std::min(last * kBlockRows, out.dim(1))},
                                     args.scratch + task * TaskBytes());
                            }
                          });
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return threads_ * TaskBytes(); }
  size_t retained_bytes() const override { return sizeof(*this); }

 private:
  size_t TaskBytes() const {
    return scores_.packed_bytes() + mix_.packed_bytes() + block_bytes_ + dense_bytes_;
  }

  void Attend(const KernelArgs& args, int64_t index, Interval queries, std::byte* space) const {
    const auto take = [&](size_t bytes) {
      return reinterpret_cast<float*>(std::exchange(space, space + bytes));
    };
    float* keys = take(scores_.packed_bytes());
    float* values = take(mix_.packed_bytes());
    float* block = take(block_bytes_);
    float* dense = take(dense_bytes_);
    const Heads q(args.inputs[Attrs::kQuery]);
    const Heads k(args.inputs[Attrs::kKey]);
    const Heads v(args.inputs[Attrs::kValue]);
    const Heads out(args.outputs[0]);
    const int64_t batch = index / out.x.dim(2);
    const int64_t head = index % out.x.dim(2);
    const int64_t length = scores_.columns();
    const int64_t features = mix_.columns();
    CopyMatrix(k.At(batch, head), k.stride, dense, scores_.depth(), length, scores_.depth());
    scores_.Pack(dense, true, nullptr, keys);
    CopyMatrix(v.At(batch, head), v.stride, dense, features, length, features);
    mix_.Pack(dense, false, nullptr, values);
    for (int64_t row = queries.begin; row < queries.end; row += kBlockRows) {
      const int64_t count = std::min(kBlockRows, queries.end - row);
      GemmRows rows = GemmRows::Dense(q.At(batch, head) + row * q.stride, count, scores_.depth());
      rows.stride = q.stride;
      scores_.Multiply(rows, keys, {0, scores_.panels()}, {block, nullptr, scale_});
      if (const TensorView* mask = args.inputs.optional(Attrs::kMask))
        AddMask(*mask, batch, head, {row, row + count}, block);
      SoftmaxOfRows(block, count, length, block);
      mix_.Multiply(GemmRows::Dense(block, count, length), values, {0, mix_.panels()}, {dense});
      CopyMatrix(dense, features, out.At(batch, head) + row * out.stride, out.stride, count,
                 features);
    }
  }

  void AddMask(const TensorView& mask, int64_t batch, int64_t head, Interval queries,
               float* block) const {
    const auto index = [&](int axis, int64_t wanted) { return mask.dim(axis) == 1 ? 0 : wanted; };
    const int64_t length = scores_.columns();
    for (int64_t row = queries.begin; row < queries.end; ++row, block += length) {
      const float* from =
          mask.as<const float>() +
          ((index(0, batch) * mask.dim(1) + index(1, head)) * mask.dim(2) + index(2, row)) *
              mask.dim(3);
      if (mask.dim(3) == 1) {
        for (int64_t i = 0; i < length; ++i) block[i] += *from;
      } else {
        for (int64_t i = 0; i < length; ++i) block[i] += from[i];
      }
    }
  }

  TileEpilogue scale_;
  Gemm scores_;
  Gemm mix_;
  size_t block_bytes_;
  size_t dense_bytes_;
  int threads_;
};

}  // namespace

void RegisterAttentionKernels(KernelRegistry& registry) {
  registry.Add(Attrs::kDef, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                             .prepare = PrepareShaped<BoundAttention, Attrs>});
}

}  // namespace proa::phi::cpu
