#include "proa/phi/kernels/cpu/gemm/gemm.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/gemm/narrow_sums.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/parallel/work_stealing.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/gemm/gemm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/gemm/microkernel-inl.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue-inl.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// A block of rows and a slice of a panel both stay in the second-level cache during their product.
constexpr int64_t kBlockRows = Gemm::kBlockRows;
constexpr int64_t kSliceDepth = 768;

// Some rows times a slice of one panel.
struct Pass {
  Slice slice;
  const float* bias;  // Null if earlier slices have left their sums in the output.
  bool last;
  const GemmOutput& out;  // At the panel's first column.
  int64_t out_stride;
  int64_t last_lanes;  // How much of the last vector is real columns.
};

// A product of few rows waits longest for the matrix, and its few tiles are mostly less than full
// height, so those prefetch more.
constexpr int LinesFetched(int rows, int vectors) {
  return rows == RowsOfTile(vectors) ? 1 : rows > 2 ? 2 : 0;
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
  Accumulate<FloatDot, kRows, kVectors, LinesFetched(kRows, kVectors)>(pass.slice, rows, ahead,
                                                                       sums);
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
  RowCursor cursor(pass.slice.rows, rows.begin);
  // The next slice or panel follows this one, and the first tiles each prefetch a part of it.
  // Later tiles prefetch this slice, which is cached already, so that the microkernel needs no
  // branch.
  const int64_t part = pass.slice.depth * kLanes;
  int64_t next = kVectors;
  // The tiles differ by one row at most, since a small one is slow.
  const int64_t count = CeilDiv(rows.size(), kRows);
  int height = kRows;
  while ((height - 1) * count >= rows.size()) --height;
  const int64_t tall = rows.size() - (height - 1) * count;
  for (int64_t i = 0, row = rows.begin; i < count; ++i, row += height) {
    if (i == tall) --height;
    kTiles[height - 1](pass, cursor, row,
                       pass.slice.matrix + (next < int64_t{2} * kVectors ? next * part : 0));
    next += LinesFetched(height, kVectors);
  }
}

// `out` is at the panel's first column.
void MultiplyPanel(const Gemm& gemm, const GemmRows& rows, Interval block, const float* packed,
                   Interval columns, const GemmOutput& out) {
  const float* bias = packed + columns.begin * (gemm.depth() + 1);
  const int64_t depth = gemm.depth() - rows.skipped_first - rows.skipped_last;
  const int64_t slices = std::max<int64_t>(CeilDiv(depth, kSliceDepth), 1);
  const int64_t segment = std::max<int64_t>(rows.segment_length, 1);
  for (int64_t i = 0, begin = 0; i < slices; ++i) {
    const int64_t end = i + 1 == slices ? depth : begin + depth / slices;
    const Pass pass{
        .slice = {.rows = rows,
                  .depth = end - begin,
                  .offset = i == 0 ? 0 : begin / segment * rows.segment_stride + begin % segment,
                  .first_segment = i == 0 ? segment : segment - begin % segment,
                  .matrix = bias + (rows.skipped_first + begin + 1) * columns.size()},
        .bias = i == 0 ? bias : nullptr,
        .last = i + 1 == slices,
        .out = out,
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
      const Interval columns = gemm.Panel(panel);
      MultiplyPanel(gemm, rows, {begin, end}, packed, columns, Advanced(out, columns.begin));
    }
    begin = end;
  }
}

void SumFloats(const Gemm& gemm, const GemmRows& rows, const float* packed, Interval panels,
               float* sums) {
  const Interval all = gemm.Columns(panels);
  for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
    const Interval columns = gemm.Panel(panel);
    MultiplyPanel(gemm, rows, {0, rows.count}, packed, columns,
                  {.data = sums + (columns.begin - all.begin), .stride = all.size()});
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
HWY_EXPORT(SumFloats);
HWY_EXPORT(PackRows);
HWY_EXPORT(LaneCount);
HWY_EXPORT(PanelCount);

// Fetching a panel from beyond the second-level cache takes as long as this many rows do.
constexpr int64_t kRowsPerFetch = 12;
// A stolen piece is at least this many times kWorkPerTask, since its data must change cores.
constexpr int64_t kTasksPerPiece = 4;

// For a sink, this much of the rows and this much of the matrix share the second-level cache.
constexpr int64_t kBlockWords = 48 << 10;
// A multiple of the height of every tile that is held in vectors.
constexpr int64_t kChunkRows = 24;

using SinkBuffer = std::array<float, Gemm::kSinkRows * Gemm::kSinkColumns + SumSink::kSlack>;

// The first `real` of a panel's columns are the matrix's, and the rest padding.
void PackBias(const float* bias, Interval columns, int64_t real, float* to) {
  std::fill_n(to, columns.size(), 0.0F);
  if (bias != nullptr) std::copy_n(bias + columns.begin, real, to);
}

}  // namespace

Gemm::Gemm(int64_t depth, int64_t columns, DType dtype, bool small_pairs)
    : depth_(depth),
      columns_(columns),
      lanes_(HWY_DYNAMIC_DISPATCH(LaneCount)()),
      panels_(HWY_DYNAMIC_DISPATCH(PanelCount)(CeilDiv(columns, lanes_))),
      narrow_(CeilDiv(columns, lanes_) / std::max<int64_t>(panels_, 1)),
      wide_panels_(CeilDiv(columns, lanes_) - narrow_ * panels_),
      dtype_(dtype),
      multiply_(HWY_DYNAMIC_POINTER(Multiply)),
      sum_(dtype == DType::kFloat32 ? HWY_DYNAMIC_POINTER(SumFloats)
                                    : NarrowSumsFor(dtype, depth, small_pairs)) {}

void Gemm::SubtractRow(const float* row, float* packed) const {
  alignas(64) SinkBuffer sums;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int64_t panel = 0; panel < panels_; ++panel) {
    float* biases = packed + Panel(panel).begin * (depth_ + 1);
    std::fill_n(biases, Panel(panel).size(), 0.0F);
    sum_(*this, GemmRows::Dense(row, 1, depth_), packed, {panel, panel + 1}, sums.data());
    for (int64_t i = 0; i < Columns({panel, panel + 1}).size(); ++i)
      biases[i] = std::bit_cast<float>(-std::bit_cast<int32_t>(sums[i]));
  }
}

void Gemm::Sum(const GemmRows& rows, const float* packed, float* sums) const {
  GemmRows part = rows;
  for (int64_t row = 0; row < rows.count; row += kSinkRows) {
    part.first = rows.first + row;
    part.count = std::min(kSinkRows, rows.count - row);
    sum_(*this, part, packed, {0, panels_}, sums + row * columns_);
  }
}

void Gemm::MultiplyIntoSink(const GemmRows& rows, const float* packed, Interval panels,
                            const GemmOutput& out) const {
  alignas(64) SinkBuffer sums;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const int64_t stride = out.stride > 0 ? out.stride : columns_;
  const int64_t widest = std::min(kSinkColumns, kBlockWords / std::max<int64_t>(depth_, 1));
  const int64_t chunk = IsSumOnTiles(sum_) ? kSinkRows : kChunkRows;
  const int64_t block =
      std::max(kBlockRows, kBlockWords / std::max<int64_t>(rows.stride, 1)) / chunk * chunk;
  GemmRows part = rows;
  for (int64_t begin = 0, end = 0; begin < rows.count; begin = end) {
    end = rows.count - begin < block * 3 / 2 ? rows.count : begin + block;
    for (Interval group = {panels.begin, panels.begin}; group.end < panels.end;) {
      group = {group.end, group.end + 1};
      while (group.end < panels.end && Panel(group.end).end - Panel(group.begin).begin <= widest)
        ++group.end;
      const Interval columns = Columns(group);
      for (int64_t row = begin; row < end; row += part.count) {
        part.first = rows.first + row;
        part.count = end - row <= kSinkRows ? end - row : chunk;
        sum_(*this, part, packed, group, sums.data());
        out.target.Advanced(row * stride + columns.begin)
            .Take(sums.data(), part.count, columns.size(), stride);
      }
    }
  }
}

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
