// The inner loop of the convolutions that hold channels across a vector, with a weight for each
// lane. Include it after hwy/foreach_target.h.

#if defined(PROA_PHI_KERNELS_CPU_CONV_STRIP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PROA_PHI_KERNELS_CPU_CONV_STRIP_INL_H_
#undef PROA_PHI_KERNELS_CPU_CONV_STRIP_INL_H_
#else
#define PROA_PHI_KERNELS_CPU_CONV_STRIP_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/dot-inl.h"
#include "proa/phi/ops/geometry/window.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {

// A tap's weights are packed in blocks of this many, the widest vector.
constexpr int64_t kBlock = 16;
// A strip is this many neighbours in one line of the output: enough sums to hide the latency of a
// multiply-add. With five weights they fit 16 registers.
constexpr int kPixels = 8;
// Stands for a filter's size or stride that is not known at compile time.
constexpr int kAny = 0;

// Whether the strip whose first tap is in `column` of the input reads no padding.
HWY_INLINE bool IsInside(const WindowAxis& width, int64_t column) {
  return column >= 0 && column + (kPixels - 1) * width.stride + width.extent() <= width.input;
}

// Adds one row of the filter to a strip's sums. Its first tap reads `column`, at `offset` in the
// input. Only an edge strip may reach into the padding.
//
// With the stride known, there is no dilation, and each input is loaded once for all of the sums
// that it joins. A size of kAny must then be 4, or at least 6.
template <int kSize, int kStride, bool kEdge, typename Dot = FloatDot, typename Lanes>
HWY_INLINE void AddRow(const WindowAxis& width, int64_t channels, int64_t column,
                       const float* input, int64_t offset, const float* weights, Lanes lanes,
                       Floats* sums) {
  const auto limit = static_cast<uint64_t>(width.input);
  if constexpr (kStride == kAny) {
    for (int64_t j = 0; j < width.size; ++j) {
      const Floats weight = hn::Load(kFloats, weights + j * kBlock);
      HWY_UNROLL(8)
      for (int p = 0; p < kPixels; ++p) {
        const int64_t i = p * width.stride + j * width.dilation;
        if (kEdge && static_cast<uint64_t>(column + i) >= limit) continue;
        Dot::Add(lanes.Load(input + (offset + i * channels)), weight, sums[p]);
      }
    }
  } else if constexpr (kSize == kAny) {
    int64_t j = 0;
    for (; (width.size - j) % 3 != 0; j += 4) {
      AddRow<4, kStride, kEdge, Dot>(width, channels, column + j, input, offset + j * channels,
                                     weights + j * kBlock, lanes, sums);
    }
    for (; j < width.size; j += 3) {
      AddRow<3, kStride, kEdge, Dot>(width, channels, column + j, input, offset + j * channels,
                                     weights + j * kBlock, lanes, sums);
    }
  } else {
    Floats taps[kSize];  // NOLINT(modernize-avoid-c-arrays): as Highway advises.
    HWY_UNROLL(8)
    for (int j = 0; j < kSize; ++j) taps[j] = hn::Load(kFloats, weights + j * kBlock);
    HWY_UNROLL(32)
    for (int i = 0; i < (kPixels - 1) * kStride + kSize; ++i, offset += channels) {
      if (kEdge && static_cast<uint64_t>(column + i) >= limit) continue;
      const Floats x = lanes.Load(input + offset);
      HWY_UNROLL(8)
      for (int p = 0; p < kPixels; ++p) {
        const int j = i - p * kStride;
        if (j >= 0 && j < kSize) Dot::Add(x, taps[j], sums[p]);
      }
    }
  }
}

}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PROA_PHI_KERNELS_CPU_CONV_STRIP_INL_H_
