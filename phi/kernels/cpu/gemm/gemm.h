// Rows times a packed matrix, the core of convolution, matmul and RNNs.
//
// The depth is counted in words (simd/dot-inl.h), which are stored and moved as floats. So packing,
// and the ways to walk over an image, are the same for float32, bfloat16 and 8-bit integers.
//
// Sizes are arguments and nothing is compiled at run time, so a new shape costs nothing. The rows
// are read where they lie; only the matrix is packed, in a form that no number of rows changes.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_GEMM_H_
#define PROA_PHI_KERNELS_CPU_GEMM_GEMM_H_

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/cpu/gemm/sum_sink.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

// Where the left operand lies, in words. Its rows come in lines and each row in segments, so that
// it can be the windows of a channels-last image: a segment is then one row of the filter.
struct GemmRows {
  // Rows of `depth` that follow each other.
  static GemmRows Dense(const float* data, int64_t count, int64_t depth) {
    return {data, count, depth, count, 0, depth, depth};
  }

  const float* data;
  int64_t count;
  int64_t stride;
  int64_t line_length;  // In rows.
  int64_t line_stride;
  int64_t segment_length;
  int64_t segment_stride;
  // How much of each end of the depth the rows lack. It counts as zeros.
  int64_t skipped_first = 0;
  int64_t skipped_last = 0;
  int64_t first = 0;  // How many rows from `data` on are left out, and not counted.
};

// out = epilogue(rows * matrix + bias + residual).
struct GemmOutput {
  float* data;  // At the matrix's first column.
  const float* residual = nullptr;
  TileEpilogue epilogue;
  int64_t stride = 0;  // Of the rows of both, if they hold more than the matrix's columns.
  // If it has a sink, that takes the sums, and of the above only `stride` counts. A product of
  // narrow types needs one.
  SumTarget target;
};

// The product with a matrix of one size, on the instruction set that is best when it is made.
// The columns are cut into panels of a few vectors; each holds its biases, and then its rows.
class Gemm {
 public:
  // The rows that are multiplied by one panel before the next: a multiple of every tile's rows.
  static constexpr int64_t kBlockRows = 120;

  // The most sums that go to a sink at once, which fit the first-level cache.
  static constexpr int64_t kSinkRows = 32;
  static constexpr int64_t kSinkColumns = 192;

  // `dtype` is that of the rows. With uint8 the matrix is int8, and the biases are int32.
  // `small_pairs` promises that the matrix suits a BytePairDot.
  Gemm(int64_t depth, int64_t columns, DType dtype = DType::kFloat32, bool small_pairs = false);

  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }
  DType dtype() const { return dtype_; }
  int64_t lanes() const { return lanes_; }
  int64_t padded_columns() const { return Panel(panels_).begin; }  // To whole vectors.
  int64_t panels() const { return panels_; }
  // The columns of a panel, with the padding of the last one.
  Interval Panel(int64_t index) const {
    const auto start = [&](int64_t i) {
      return lanes_ * (i * narrow_ + std::min(i, wide_panels_));
    };
    return {start(index), start(index + 1)};
  }
  // Where the panel's part of the packed matrix starts. It is dense, and follows its biases.
  int64_t OffsetOfRows(Interval panel) const { return panel.begin * (depth_ + 1) + panel.size(); }
  // A multiple of kAlignment, to which packed data must be aligned.
  size_t packed_bytes() const;

  // `matrix` is [depth, columns], or [columns, depth] if `transposed`. `bias` may be null.
  void Pack(const float* matrix, bool transposed, const float* bias, float* packed) const {
    Pack(matrix, transposed, bias, {0, panels_}, packed);
  }
  // Just these panels, each at its own place in `packed`.
  void Pack(const float* matrix, bool transposed, const float* bias, Interval panels,
            float* packed) const;
  // Just one, from a transposed matrix that holds no more than the panel's own columns.
  void PackTransposedPanel(const float* part, const float* bias, int64_t panel,
                           float* packed) const;
  absl::StatusOr<Tensor> AllocatePacked() const;
  absl::StatusOr<Tensor> Packed(const float* matrix, bool transposed, const float* bias,
                                Team& team) const;
  // Sets the biases of a packed matrix of integers, so that `row` gives sums of 0.
  void SubtractRow(const float* row, float* packed) const;

  // Writes the columns of `panels`, on the calling thread.
  void Multiply(const GemmRows& rows, const float* packed, Interval panels,
                const GemmOutput& out) const {
    if (out.target.sink != nullptr) return MultiplyIntoSink(rows, packed, panels, out);
    multiply_(*this, rows, packed, panels, out);
  }
  // Writes the sums themselves, of all columns, which are at most kSinkColumns. There must be room
  // for kSinkRows more rows, of padded_columns().
  void Sum(const GemmRows& rows, const float* packed, float* sums) const;
  // The columns that some panels have, without the padding.
  Interval Columns(Interval panels) const {
    return {Panel(panels.begin).begin, std::min(Panel(panels.end).begin, columns_)};
  }

  using Function = void (*)(const Gemm&, const GemmRows&, const float*, Interval,
                            const GemmOutput&);

  // Writes the biases plus the products, as dense rows of the columns that the panels have. Those
  // are at most kSinkRows by kSinkColumns, for which there is room.
  using SumFunction = void (*)(const Gemm&, const GemmRows&, const float*, Interval, float*);

 private:
  void MultiplyIntoSink(const GemmRows& rows, const float* packed, Interval panels,
                        const GemmOutput& out) const;

  int64_t depth_;
  int64_t columns_;
  int64_t lanes_;
  int64_t panels_;
  int64_t narrow_;       // Vectors in a panel,
  int64_t wide_panels_;  // but for this many first ones, which have one more.
  DType dtype_;
  Function multiply_;
  SumFunction sum_;
};

// Divides a product among threads: by groups of rows, such as an image's lines, and by panels.
class GemmSplit {
 public:
  GemmSplit(const Gemm& gemm, int64_t groups, int64_t rows_per_group, int threads);

  int tasks() const { return static_cast<int>(group_parts_ * panel_parts_); }
  Interval Groups(int task) const { return Part(groups_, task / panel_parts_, group_parts_); }
  Interval Panels(int task) const { return Part(panels_, task % panel_parts_, panel_parts_); }

  // Calls body(groups, panels, task) on parts that cover the product. Unlike the fixed parts above,
  // they let a task that ends early steal groups from the others.
  void Run(Team& team, absl::FunctionRef<void(Interval, Interval, int)> body) const;
  // The whole product of dense rows, each of which is a group.
  void Multiply(const Gemm& gemm, const float* rows, const float* packed, const GemmOutput& out,
                Team& team) const;

 private:
  static Interval Part(int64_t count, int64_t part, int64_t parts) {
    return {count * part / parts, count * (part + 1) / parts};
  }

  int64_t groups_;
  int64_t panels_;
  int64_t unit_;  // The fewest groups that are worth stealing.
  int64_t group_parts_ = 1;
  int64_t panel_parts_ = 1;
};

// `out` from `offset` elements on.
inline GemmOutput Advanced(const GemmOutput& out, int64_t offset) {
  return {out.data == nullptr ? nullptr : out.data + offset,
          out.residual == nullptr ? nullptr : out.residual + offset, out.epilogue, out.stride,
          out.target.Advanced(offset)};
}

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_GEMM_H_
