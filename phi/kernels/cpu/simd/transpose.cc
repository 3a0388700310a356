#include "proa/phi/kernels/cpu/simd/transpose.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/simd/transpose.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// Interleaving the two halves of a square rotates the bits of each element's index by one. Doing it
// once for each bit of a row's index swaps row and column.
template <int64_t kRotated = 1>
HWY_INLINE void TransposeSquare(Floats* square) {
  if constexpr (kRotated < kLanes) {
    Floats next[kLanes];  // NOLINT(modernize-avoid-c-arrays): as Highway advises.
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = hn::InterleaveWholeLower(kFloats, square[i], square[i + kLanes / 2]);
      next[2 * i + 1] = hn::InterleaveWholeUpper(kFloats, square[i], square[i + kLanes / 2]);
    }
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kLanes; ++i) square[i] = next[i];
    TransposeSquare<2 * kRotated>(square);
  }
}

template <typename Reads, typename Writes>
HWY_INLINE void TransposeTile(const float* from, int64_t from_stride, float* to, int64_t to_stride,
                              int64_t rows, int64_t columns, Reads reads, Writes writes) {
  Floats square[kLanes];  // NOLINT(modernize-avoid-c-arrays)
  HWY_UNROLL(16)
  for (int64_t j = 0; j < kLanes; ++j)
    square[j] = j < columns ? reads.Load(from + j * from_stride) : Splat(0);
  TransposeSquare(square);
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kLanes; ++i) {
    if (i < rows) writes.Store(square[i], to + i * to_stride);
  }
}

void Transpose(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows,
               int64_t columns) {
  // Going down a few cache lines of `to` at a time reads `from` in as few streams.
  for (int64_t strip = 0; strip < columns; strip += 64) {
    for (int64_t i = 0; i < rows; i += kLanes) {
      for (int64_t j = strip; j < std::min(strip + 64, columns); j += kLanes) {
        const float* source = from + j * from_stride + i;
        float* target = to + i * to_stride + j;
        const int64_t height = std::min(kLanes, rows - i);
        const int64_t width = std::min(kLanes, columns - j);
        if (height == kLanes && width == kLanes) {
          TransposeTile(source, from_stride, target, to_stride, kLanes, kLanes, WholeVector{},
                        WholeVector{});
        } else {
          TransposeTile(source, from_stride, target, to_stride, height, width,
                        PartialVector{static_cast<size_t>(height)},
                        PartialVector{static_cast<size_t>(width)});
        }
      }
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {

HWY_EXPORT(Transpose);

void TransposeMatrix(const float* from, int64_t from_stride, float* to, int64_t to_stride,
                     int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(Transpose)(from, from_stride, to, to_stride, rows, columns);
}

}  // namespace proa::phi::cpu
#endif
