#include "proa/phi/kernels/cpu/conv/channel_sums.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/conv/channel_sums.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

void AddPixels(const float* pixels, int64_t count, int64_t channels, float* run) {
  // This many pixels are added in a register for each time that the run is read and written.
  constexpr int64_t kGroup = 8;
  for (; count > 0; count -= kGroup, pixels += kGroup * channels) {
    const int64_t group = std::min(count, kGroup);
    ForEachVector(channels, [&](int64_t c, auto lanes) HWY_ATTR {
      Floats sum = lanes.Load(pixels + c);
      for (int64_t p = 1; p < group; ++p) sum = hn::Add(sum, lanes.Load(pixels + p * channels + c));
      hn::Store(hn::Add(hn::Load(kFloats, run + c), sum), kFloats, run + c);
    });
  }
}

void Means(const ChannelSums& layout, const float* sums, float* means) {
  constexpr int64_t kBlock = ChannelSums::kVectorFloats;
  const int64_t runs = layout.height * layout.runs_in_line();
  const int64_t stride = layout.run_floats();
  const double factor = 1 / static_cast<double>(layout.height * layout.width);
  for (int64_t image = 0; image < layout.batch; ++image, sums += runs * stride) {
    for (int64_t first = 0; first < layout.channels; first += kBlock) {
      std::array<double, kBlock> totals{};
      for (int64_t run = 0; run < runs; ++run) {
        const float* block = sums + run * stride + first;
        HWY_UNROLL(16)
        for (int c = 0; c < kBlock; ++c) totals[c] += block[c];
      }
      for (int64_t c = 0; c < std::min(kBlock, layout.channels - first); ++c)
        *means++ = static_cast<float>(totals[c] * factor);
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(AddPixels);
HWY_EXPORT(Means);

}  // namespace

void ChannelSums::SumLines(const float* band, Interval lines, float* sums) const {
  for (int64_t line = lines.begin; line < lines.end; ++line, band += width * channels) {
    for (int64_t x = 0; x < width; x += kRunPixels) {
      HWY_DYNAMIC_DISPATCH(AddPixels)(band + x * channels, std::min(kRunPixels, width - x),
                                      channels, StartRun(sums, line, x));
    }
  }
}

void ChannelSums::WriteMeans(const float* sums, float* means) const {
  HWY_DYNAMIC_DISPATCH(Means)(*this, sums, means);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
