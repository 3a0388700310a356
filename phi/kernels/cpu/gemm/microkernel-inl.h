// What the microkernels of all types share. Include it after hwy/foreach_target.h.

#if defined(PROA_PHI_KERNELS_CPU_GEMM_MICROKERNEL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PROA_PHI_KERNELS_CPU_GEMM_MICROKERNEL_INL_H_
#undef PROA_PHI_KERNELS_CPU_GEMM_MICROKERNEL_INL_H_
#else
#define PROA_PHI_KERNELS_CPU_GEMM_MICROKERNEL_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstdint>

#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/simd/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {

// A tile's sums take three quarters of the registers: 6 x 4 or 8 x 3 vectors of 32, and 6 x 2 or
// 4 x 3 of 16. Eight rows are as many as leave each a register for its address.
constexpr int kSums = kLanes >= 16 ? 24 : 12;
constexpr int kMaxVectors = kLanes >= 16 ? 4 : 3;
constexpr int RowsOfTile(int vectors) { return std::min(8, kSums / vectors); }

// Part of the depth of some rows, and of one panel.
struct Slice {
  const GemmRows& rows;
  int64_t depth;
  int64_t offset;         // In a row.
  int64_t first_segment;  // What is left of the segment in which it starts.
  const float* matrix;
};

class RowCursor {
 public:
  RowCursor(const GemmRows& rows, int64_t row) : rows_(rows), column_(rows.first + row) {
    if (column_ < rows.line_length) return;
    line_ = column_ / rows.line_length * rows.line_stride;
    column_ %= rows.line_length;
  }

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
  int64_t line_ = 0;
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

// Adds a slice to a tile's sums. At each step of the depth it prefetches kFetched cache lines, of
// the next slice or panel, from `ahead` on.
template <typename Dot, int kRows, int kVectors, int kFetched>
HWY_INLINE void Accumulate(const Slice& slice, const std::array<const float*, kRows>& rows,
                           const float* ahead, Floats* sums) {
  const float* matrix = slice.matrix;
  const auto step = [&](int64_t k) HWY_ATTR __attribute__((always_inline)) {
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r) {
      const Floats a = SplatWord(rows[r] + k);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v)
        Dot::Add(a, hn::Load(kFloats, matrix + v * kLanes), sums[r * kVectors + v]);
    }
    matrix += kVectors * kLanes;
    for (int i = 0; i < kFetched; ++i) __builtin_prefetch(ahead += kLanes, 0, 2);
  };
  int64_t k = slice.offset;
  for (int64_t left = slice.depth, segment = slice.first_segment; left > 0;) {
    const int64_t end = k + std::min(left, segment);
    if constexpr (Dot::kIsOneInstruction && kRows >= RowsOfTile(kVectors) - 1 && kLanes >= 8) {
      for (; k + 4 <= end; k += 4) {
        HWY_UNROLL(4)
        for (int i = 0; i < 4; ++i) step(k + i);
      }
    }
    HWY_UNROLL(1)
    for (; k < end; ++k) step(k);
    left -= segment;
    segment = slice.rows.segment_length;
    k += slice.rows.segment_stride - segment;
  }
}

}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PROA_PHI_KERNELS_CPU_GEMM_MICROKERNEL_INL_H_
