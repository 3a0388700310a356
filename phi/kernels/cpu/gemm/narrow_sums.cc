#include "proa/phi/kernels/cpu/gemm/narrow_sums.h"

#include <algorithm>
#include <array>

#include "proa/phi/kernels/cpu/gemm/amx.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/gemm/narrow_sums.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/gemm/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

struct PanelSums {
  Slice slice;
  const float* bias;
  int64_t stride;      // Of the sums.
  int64_t last_lanes;  // How much of the last vector is real columns.
};

template <typename Dot, int kRows, int kVectors>
HWY_NOINLINE void SumTile(const PanelSums& panel, RowCursor& cursor, const float* ahead,
                          float* out) {
  const std::array<const float*, kRows> rows = cursor.Next<kRows>();
  Floats sums[kRows * kVectors];  // NOLINT(modernize-avoid-c-arrays): as Highway advises.
  HWY_UNROLL(32)
  for (int i = 0; i < kRows * kVectors; ++i)
    sums[i] = hn::Load(kFloats, panel.bias + i % kVectors * kLanes);
  Accumulate<Dot, kRows, kVectors, 1>(panel.slice, rows, ahead, sums);
  ForEachInTile<kRows, kVectors>(sums, out, panel.stride, panel.last_lanes,
                                 [](Floats& sum, float* at, auto lanes)
                                     HWY_ATTR { lanes.Store(sum, at); });
}

// Full tiles, and then lower ones for what is left.
template <typename Dot, int kVectors, int kRows>
HWY_INLINE void SumTiles(const PanelSums& panel, RowCursor& cursor, int64_t count, int64_t tile,
                         float* out) {
  // The next panel follows this one. Each tile prefetches a part of it.
  const int64_t part = panel.slice.depth * kLanes;
  for (; count >= kRows; count -= kRows, out += kRows * panel.stride) {
    SumTile<Dot, kRows, kVectors>(panel, cursor,
                                  panel.slice.matrix + (kVectors + tile++ % kVectors) * part, out);
  }
  if constexpr (kRows > 1) {
    if (count > 0)
      SumTiles<Dot, kVectors, (kRows > 4 ? 4 : kRows / 2)>(panel, cursor, count, tile, out);
  }
}

template <typename Dot, int kVectors>
void SumPanel(const PanelSums& panel, int64_t vectors, float* out) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return SumPanel<Dot, kVectors - 1>(panel, vectors, out);
  }
  // Another Dot needs a third of those registers for its parts.
  constexpr int kRows =
      Dot::kIsOneInstruction ? RowsOfTile(kVectors) : std::clamp(kSums * 2 / 3 / kVectors, 2, 4);
  RowCursor cursor(panel.slice.rows, 0);
  SumTiles<Dot, kVectors, kRows>(panel, cursor, panel.slice.rows.count, 0, out);
}

template <typename Dot>
void Sum(const Gemm& gemm, const GemmRows& rows, const float* packed, Interval panels,
         float* sums) {
  const Interval all = gemm.Columns(panels);
  for (int64_t index = panels.begin; index < panels.end; ++index) {
    const Interval columns = gemm.Panel(index);
    const float* bias = packed + columns.begin * (gemm.depth() + 1);
    const PanelSums panel{.slice = {.rows = rows,
                                    .depth = gemm.depth() - rows.skipped_first - rows.skipped_last,
                                    .first_segment = rows.segment_length,
                                    .matrix = bias + (rows.skipped_first + 1) * columns.size()},
                          .bias = bias,
                          .stride = all.size(),
                          .last_lanes = std::min(kLanes, gemm.columns() - (columns.end - kLanes))};
    SumPanel<Dot, kMaxVectors>(panel, columns.size() / kLanes, sums + (columns.begin - all.begin));
  }
}

Gemm::SumFunction Choose(DType dtype, int64_t depth, bool small_pairs) {
  if (kLanes == kTileSide && depth >= kTileSide && UsedExtensions().amx) return SumOnTiles;
  return WithDot(dtype, small_pairs,
                 []<typename Dot>(Dot) -> Gemm::SumFunction { return Sum<Dot>; });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Choose);

}  // namespace

Gemm::SumFunction NarrowSumsFor(DType dtype, int64_t depth, bool small_pairs) {
  return HWY_DYNAMIC_DISPATCH(Choose)(dtype, depth, small_pairs);
}

bool IsSumOnTiles(Gemm::SumFunction sum) { return sum == SumOnTiles; }

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
