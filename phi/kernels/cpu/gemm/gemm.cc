#include "proa/phi/kernels/cpu/gemm/gemm.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/parallel/work_stealing.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/gemm/gemm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue-inl.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// A tile's sums take three quarters of the registers: 6 x 4 or 8 x 3 vectors of 32, and 6 x 2 or
// 4 x 3 of 16. Eight rows are as many as leave each a register for its address.
constexpr int kSums = kLanes >= 16 ? 24 : 12;
constexpr int kMaxVectors = kLanes >= 16 ? 4 : 3;
constexpr int RowsOfTile(int vectors) { return std::min(8, kSums / vectors); }

// A block of rows and a slice of a panel both stay in the second-level cache during their product.
constexpr int64_t kBlockRows = Gemm::kBlockRows;
constexpr int64_t kSliceDepth = 768;

// Some rows times a slice of one panel.
struct Pass {
  const GemmRows& rows;
  int64_t depth;
  int64_t offset;         // Of the slice in a row.
  int64_t first_segment;  // What is left of the segment in which the slice starts.
  const float* bias;      // Null if earlier slices have left their sums in the output.
  const float* matrix;
  bool last;
  GemmOutput out;  // At the panel's first column.
  int64_t out_stride;
  int64_t last_lanes;  // How much of the last vector is real columns.
};

class RowCursor {
 public:
  RowCursor(const GemmRows& rows, int64_t row)
      : rows_(rows),
        column_(row < rows.line_length ? row : row % rows.line_length),
        line_(row < rows.line_length ? 0 : row / rows.line_length * rows.line_stride) {}

  template <int kCount>
  HWY_INLINE std::array<const float*, kCount> Next() {
    std::array<const float*, kCount> starts{};
    const float* row = rows_.data + line_ + column_ * rows_.stride;
    HWY_UNROLL(8)
    for (const float*& start : starts) {
      start = row;
      row += rows_.stride;
      if (HWY_UNLIKELY(++column_ == rows_.line_length)) {
        column_ = 0;
        line_ += rows_.line_stride;
        row = rows_.data + line_;
      }
    }
    return starts;
  }

 private:
  const GemmRows& rows_;
  int64_t column_;
  int64_t line_;
};

// Calls body(sum, address, lanes) on each vector of a tile. The addresses are hidden from the
// compiler, which would otherwise work them all out at the start, and keep them on the stack.
template <int kRows, int kVectors, typename Float, typename Body>
HWY_INLINE void ForEachInTile(Floats* sums, Float* row, int64_t stride, int64_t last_lanes,
                              const Body& body) {
  const auto each = [&](auto last) HWY_ATTR __attribute__((always_inline)) {
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r, row += stride) {
      asm("" : "+r"(row));
      HWY_UNROLL(4)
      for (int v = 0; v + 1 < kVectors; ++v)
        body(sums[r * kVectors + v], row + v * kLanes, WholeVector{});
      body(sums[(r + 1) * kVectors - 1], row + (kVectors - 1) * kLanes, last);
    }
  };
  if (last_lanes == kLanes) return each(WholeVector{});
  each(PartialVector{static_cast<size_t>(last_lanes)});
}

// How many cache lines of the next slice or panel a tile prefetches at each step of the depth. A
// product of few rows waits longest for the matrix, and its few tiles are mostly less than full
// height, so those prefetch more.
constexpr int LinesFetched(int rows, int vectors) {
  return rows == RowsOfTile(vectors) ? 1 : rows > 2 ? 2 : 0;
}

template <int kRows, int kVectors>
HWY_INLINE void Accumulate(const Pass& pass, const std::array<const float*, kRows>& rows,
                           const float* ahead, Floats* sums) {
  const float* matrix = pass.matrix;
  const auto step = [&](int64_t k) HWY_ATTR __attribute__((always_inline)) {
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r) {
      const Floats a = Splat(rows[r][k]);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) {
        AddProduct(a, hn::Load(kFloats, matrix + v * kLanes), sums[r * kVectors + v]);
      }
    }
    matrix += kVectors * kLanes;
    for (int i = 0; i < LinesFetched(kRows, kVectors); ++i)
      __builtin_prefetch(ahead += kLanes, 0, 2);
  };
  int64_t k = pass.offset;
  for (int64_t left = pass.depth, segment = pass.first_segment; left > 0;) {
    const int64_t end = k + std::min(left, segment);
    if constexpr (kRows >= RowsOfTile(kVectors) - 1 && kLanes >= 8) {
      for (; k + 4 <= end; k += 4) {
        HWY_UNROLL(4)
        for (int i = 0; i < 4; ++i) step(k + i);
      }
    }
    HWY_UNROLL(1)
    for (; k < end; ++k) step(k);
    left -= segment;
    segment = pass.rows.segment_length;
    k += pass.rows.segment_stride - segment;
  }
}

// The microkernel: computes one tile of the output, with its sums in registers.
template <int kRows, int kVectors>
HWY_NOINLINE void MultiplyTile(const Pass& pass, RowCursor& cursor, int64_t row,
                               const float* ahead) {
  const std::array<const float*, kRows> rows = cursor.Next<kRows>();
  Floats sums[kRows * kVectors];  // NOLINT(modernize-avoid-c-arrays): as Highway advises.
  HWY_UNROLL(32)
  for (int i = 0; i < kRows * kVectors; ++i) {
    sums[i] =
        pass.bias == nullptr ? Splat(0) : hn::Load(kFloats, pass.bias + i % kVectors * kLanes);
  }
  const int64_t stride = pass.out_stride;
  float* out = pass.out.data + row * stride;
  // The first slice takes the residual, and each later one the sums so far.
  const float* addend = pass.bias == nullptr ? pass.out.data : pass.out.residual;
  // The hardware prefetcher does not follow a stride as long as a row of the output.
  const auto fetch = [](Floats&, const float* at, auto) { __builtin_prefetch(at, 0, 2); };
  ForEachInTile<kRows, kVectors>(sums, out, stride, kLanes, fetch);
  if (addend != nullptr)
    ForEachInTile<kRows, kVectors>(sums, addend + row * stride, stride, kLanes, fetch);
  Accumulate<kRows, kVectors>(pass, rows, ahead, sums);
  if (addend != nullptr) {
    ForEachInTile<kRows, kVectors>(sums, addend + row * stride, stride, pass.last_lanes,
                                   [](Floats& sum, const float* at, auto lanes)
                                       HWY_ATTR { sum = hn::Add(sum, lanes.Load(at)); });
  }
  if (pass.last) ApplyToTile<kRows * kVectors>(pass.out.epilogue, sums);
  ForEachInTile<kRows, kVectors>(sums, out, stride, pass.last_lanes,
                                 [](Floats& sum, float* at, auto lanes)
                                     HWY_ATTR { lanes.Store(sum, at); });
}

using TileFunction = void (*)(const Pass&, RowCursor&, int64_t, const float*);

// The microkernel of each height, from 1 up.
template <int kVectors, size_t... kIndex>
constexpr std::array<TileFunction, sizeof...(kIndex)> TilesOf(std::index_sequence<kIndex...>) {
  return {MultiplyTile<kIndex + 1, kVectors>...};
}

template <int kVectors>
void MultiplyRows(const Pass& pass, int64_t vectors, Interval rows) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return MultiplyRows<kVectors - 1>(pass, vectors, rows);
  }
  constexpr int kRows = RowsOfTile(kVectors);
  static constexpr auto kTiles = TilesOf<kVectors>(std::make_index_sequence<kRows>());
  RowCursor cursor(pass.rows, rows.begin);
  // The next slice or panel follows this one, and the first tiles each prefetch a part of it.
  // Later tiles prefetch this slice, which is cached already, so that the microkernel needs no
  // branch.
  const int64_t part = pass.depth * kLanes;
  int64_t next = kVectors;
  // The tiles differ by one row at most, since a small one is slow.
  const int64_t count = CeilDiv(rows.size(), kRows);
  int height = kRows;
  while ((height - 1) * count >= rows.size()) --height;
  const int64_t tall = rows.size() - (height - 1) * count;
  for (int64_t i = 0, row = rows.begin; i < count; ++i, row += height) {
    if (i == tall) --height;
    kTiles[height - 1](pass, cursor, row,
                       pass.matrix + (next < int64_t{2} * kVectors ? next * part : 0));
    next += LinesFetched(height, kVectors);
  }
}

void MultiplyPanel(const Gemm& gemm, const GemmRows& rows, Interval block, const float* packed,
                   Interval columns, const GemmOutput& out) {
  const float* bias = packed + columns.begin * (gemm.depth() + 1);
  const int64_t depth = gemm.depth() - rows.skipped_first - rows.skipped_last;
  const int64_t slices = std::max<int64_t>(CeilDiv(depth, kSliceDepth), 1);
  const int64_t segment = std::max<int64_t>(rows.segment_length, 1);
  for (int64_t i = 0, begin = 0; i < slices; ++i) {
    const int64_t end = i + 1 == slices ? depth : begin + depth / slices;
    const Pass pass{.rows = rows,
                    .depth = end - begin,
                    .offset = i == 0 ? 0 : begin / segment * rows.segment_stride + begin % segment,
                    .first_segment = i == 0 ? segment : segment - begin % segment,
                    .bias = i == 0 ? bias : nullptr,
                    .matrix = bias + (rows.skipped_first + begin + 1) * columns.size(),
                    .last = i + 1 == slices,
                    .out = Advanced(out, columns.begin),
                    .out_stride = out.stride > 0 ? out.stride : gemm.columns(),
                    .last_lanes = std::min(kLanes, gemm.columns() - (columns.end - kLanes))};
    MultiplyRows<kMaxVectors>(pass, columns.size() / kLanes, block);
    begin = end;
  }
}

void Multiply(const Gemm& gemm, const GemmRows& rows, const float* packed, Interval panels,
              const GemmOutput& out) {
  for (int64_t begin = 0; begin < rows.count;) {
    // A last few rows join the block before them, and so do not fetch the matrix again.
    const int64_t end = rows.count - begin < kBlockRows * 3 / 2 ? rows.count : begin + kBlockRows;
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      MultiplyPanel(gemm, rows, {begin, end}, packed, gemm.Panel(panel), out);
    }
    begin = end;
  }
}

// Each row is padded with zeros to whole vectors.
void PackRows(const float* from, int64_t stride, int64_t rows, int64_t columns, float* to) {
  for (int64_t row = 0; row < rows; ++row, from += stride) {
    ForEachVector(columns, [&](int64_t i, auto lanes) HWY_ATTR {
      hn::Store(lanes.Load(from + i), kFloats, to);
      to += kLanes;
    });
  }
}

int64_t LaneCount() { return kLanes; }

// With 16 registers 6 x 2 is the better tile, and 4 x 3 only saves a panel of one vector.
int64_t PanelCount(int64_t vectors) {
  return kMaxVectors == 3 && vectors > 1 ? vectors / 2 : CeilDiv(vectors, kMaxVectors);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Multiply);
HWY_EXPORT(PackRows);
HWY_EXPORT(LaneCount);
HWY_EXPORT(PanelCount);

// Fetching a panel from beyond the second-level cache takes as long as this many rows do.
constexpr int64_t kRowsPerFetch = 12;
// A stolen piece is at least this many times kWorkPerTask, since its data must change cores.
constexpr int64_t kTasksPerPiece = 4;

// The first `real` of a panel's columns are the matrix's, and the rest padding.
void PackBias(const float* bias, Interval columns, int64_t real, float* to) {
  std::fill_n(to, columns.size(), 0.0F);
  if (bias != nullptr) std::copy_n(bias + columns.begin, real, to);
}

}  // namespace

Gemm::Gemm(int64_t depth, int64_t columns)
    : depth_(depth),
      columns_(columns),
      lanes_(HWY_DYNAMIC_DISPATCH(LaneCount)()),
      panels_(HWY_DYNAMIC_DISPATCH(PanelCount)(CeilDiv(columns, lanes_))),
      narrow_(CeilDiv(columns, lanes_) / std::max<int64_t>(panels_, 1)),
      wide_panels_(CeilDiv(columns, lanes_) - narrow_ * panels_),
      multiply_(HWY_DYNAMIC_POINTER(Multiply)) {}

size_t Gemm::packed_bytes() const {
  return AlignUp(padded_columns() * (depth_ + 1) * sizeof(float));
}

void Gemm::Pack(const float* matrix, bool transposed, const float* bias, Interval panels,
                float* packed) const {
  for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
    const Interval columns = Panel(panel);
    if (transposed) {
      PackTransposedPanel(matrix + columns.begin * depth_, bias, panel, packed);
      continue;
    }
    const int64_t real = std::min(columns.end, columns_) - columns.begin;
    float* rows = packed + OffsetOfRows(columns);
    PackBias(bias, columns, real, rows - columns.size());
    HWY_DYNAMIC_DISPATCH(PackRows)(matrix + columns.begin, columns_, depth_, real, rows);
  }
}

void Gemm::PackTransposedPanel(const float* part, const float* bias, int64_t panel,
                               float* packed) const {
  const Interval columns = Panel(panel);
  const int64_t real = std::min(columns.end, columns_) - columns.begin;
  float* rows = packed + OffsetOfRows(columns);
  PackBias(bias, columns, real, rows - columns.size());
  if (real < columns.size()) std::fill_n(rows, columns.size() * depth_, 0.0F);
  TransposeMatrix(part, depth_, rows, columns.size(), depth_, real);
}

absl::StatusOr<Tensor> Gemm::AllocatePacked() const {
  return Tensor::Allocate(DType::kFloat32, {static_cast<int64_t>(packed_bytes() / sizeof(float))});
}

absl::StatusOr<Tensor> Gemm::Packed(const float* matrix, bool transposed, const float* bias,
                                    Team& team) const {
  PROA_ASSIGN_OR_RETURN(Tensor packed, AllocatePacked());
  team.ParallelFor(panels_, GrainFor(depth_ * narrow_ * lanes_),
                   [&](int64_t begin, int64_t end, int) {
                     Pack(matrix, transposed, bias, {begin, end}, packed.data<float>());
                   });
  return packed;
}

GemmSplit::GemmSplit(const Gemm& gemm, int64_t groups, int64_t rows_per_group, int threads)
    : groups_(groups), panels_(gemm.panels()) {
  // A multiply-add in registers costs about a quarter of what an operation on memory does.
  const auto row_work = static_cast<int64_t>(gemm.packed_bytes() / sizeof(float) / 4);
  const double work =
      static_cast<double>(groups * rows_per_group + kRowsPerFetch) * static_cast<double>(row_work);
  const auto tasks = static_cast<int64_t>(std::clamp<double>(work / kWorkPerTask, 1, threads));
  const int64_t blocks = GrainFor(row_work * Gemm::kBlockRows / kTasksPerPiece);
  unit_ = CeilDiv(blocks * Gemm::kBlockRows, std::max<int64_t>(rows_per_group, 1));
  int64_t least = std::numeric_limits<int64_t>::max();
  for (int64_t parts = 1; parts <= std::min(tasks, panels_); ++parts) {
    const int64_t group_parts = std::clamp<int64_t>(groups, 1, tasks / parts);
    const int64_t cost =
        (CeilDiv(groups, group_parts) * rows_per_group + kRowsPerFetch) * CeilDiv(panels_, parts);
    // A split by rows keeps each on one core from op to op, so one by panels must be clearly
    // better.
    if (cost < least - least / 16) {
      least = cost;
      group_parts_ = group_parts;
      panel_parts_ = parts;
    }
  }
}

void GemmSplit::Run(Team& team, absl::FunctionRef<void(Interval, Interval, int)> body) const {
  if (panel_parts_ > 1)
    return team.Run(tasks(), [&](int task) { body(Groups(task), Panels(task), task); });
  WorkStealer stealer(groups_, tasks(), unit_);
  team.Run(tasks(), [&](int task) {
    while (const auto groups = stealer.Take(task)) body(*groups, {0, panels_}, task);
  });
}

void GemmSplit::Multiply(const Gemm& gemm, const float* rows, const float* packed,
                         const GemmOutput& out, Team& team) const {
  Run(team, [&](Interval part, Interval panels, int) {
    gemm.Multiply(GemmRows::Dense(rows + part.begin * gemm.depth(), part.size(), gemm.depth()),
                  packed, panels, Advanced(out, part.begin * gemm.columns()));
  });
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
