#include "proa/phi/kernels/cpu/conv/depthwise.h"

#include <algorithm>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/channel_sums.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/conv/depthwise.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/conv/strip-inl.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue-inl.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// An input of more floats than this has left the second-level caches by the time that it is read.
constexpr int64_t kCachedFloats = 512 << 10;

static_assert(ChannelSums::kRunPixels % kPixels == 0);

// Up to kPixels neighbours in one line of the output, in all channels. One vector of them is a
// tile.
struct Strip {
  int64_t pixels;
  int64_t column;  // The input column of the first pixel's first tap; it may be in the padding.
  Interval taps;   // The filter's rows that lie inside the input.
  int64_t input;   // The offset of that column in the first of those rows.
  int64_t output;
  Interval fetched;  // Which of those rows, counted from 0, to fetch for the next strip.
  float* partial_sums;
};

template <int kSize, int kStride, bool kEdge, typename Lanes>
HWY_INLINE void ConvolveVector(const DepthwiseArgs& args, const Strip& strip, int64_t channel,
                               Lanes lanes) {
  const ConvGeometry& g = args.geometry;
  const int64_t channels = g.in_channels;
  const float* bias = args.packed + (channel & -kBlock) * (g.height.size * g.width.size + 1) +
                      (channel & (kBlock - 1));
  Floats sums[kPixels];  // NOLINT(modernize-avoid-c-arrays)
  HWY_UNROLL(8)
  for (Floats& sum : sums) sum = hn::Load(kFloats, bias);
  int64_t offset = strip.input + channel;
  for (int64_t i = strip.taps.begin; i < strip.taps.end; ++i) {
    AddRow<kSize, kStride, kEdge>(g.width, channels, strip.column, args.input, offset,
                                  bias + (1 + i * g.width.size) * kBlock, lanes, sums);
    offset += g.height.dilation * g.width.input * channels;
  }
  const int64_t pixels = kEdge ? strip.pixels : kPixels;
  if (args.residual != nullptr) {
    const float* residual = args.residual + strip.output + channel;
    HWY_UNROLL(8)
    for (int p = 0; p < kPixels; ++p) {
      if (p < pixels) sums[p] = hn::Add(sums[p], lanes.Load(residual + p * channels));
    }
  }
  ApplyToTile<kPixels>(args.epilogue, sums);
  float* out = args.out + strip.output + channel;
  HWY_UNROLL(8)
  for (int p = 0; p < kPixels; ++p) {
    if (p < pixels) lanes.Store(sums[p], out + p * channels);
  }
  if (strip.partial_sums == nullptr) return;
  HWY_UNROLL(8)
  for (int p = 1; p < kPixels; ++p) {
    if (p < pixels) sums[0] = hn::Add(sums[0], sums[p]);
  }
  float* total = strip.partial_sums + channel;
  hn::Store(hn::Add(hn::Load(kFloats, total), sums[0]), kFloats, total);
}

// The hardware prefetcher does not follow the loads of a strip, which stride from pixel to pixel.
template <int kStride>
HWY_INLINE void FetchPartOfNext(const DepthwiseArgs& args, const Strip& strip, int64_t channel) {
  constexpr int64_t kStep = int64_t{kPixels} * kStride;
  const ConvGeometry& g = args.geometry;
  for (int64_t i = strip.fetched.begin; i < strip.fetched.end; ++i) {
    const int64_t pixel = i * g.height.dilation * g.width.input + kStep + g.width.size - kStride;
    const float* part = args.input + (strip.input + pixel * g.in_channels + channel * kStep);
    HWY_UNROLL(16)
    for (int64_t at = 0; at < kStep * kLanes; at += kBlock) __builtin_prefetch(part + at, 0, 2);
  }
}

template <int kSize, int kStride>
HWY_NOINLINE void ConvolveStrip(const DepthwiseArgs& args, const Strip& strip) {
  const int64_t channels = args.geometry.in_channels;
  const bool inside = strip.pixels == kPixels && IsInside(args.geometry.width, strip.column);
  int64_t c = 0;
  for (; inside && c + kLanes <= channels; c += kLanes) {
    FetchPartOfNext<kStride>(args, strip, c);
    ConvolveVector<kSize, kStride, false>(args, strip, c, WholeVector{});
  }
  for (; c + kLanes <= channels; c += kLanes) {
    ConvolveVector<kSize, kStride, true>(args, strip, c, WholeVector{});
  }
  if (c < channels) {
    ConvolveVector<kSize, kStride, true>(args, strip, c,
                                         PartialVector{static_cast<size_t>(channels - c)});
  }
}

auto* StripFunction(const WindowAxis& width) {
  // SSE2 is only a fallback, so its special cases are not worth their compile time.
  if constexpr (kLanes >= 8) {
    if (width.dilation == 1 && width.stride <= 2) {
      if (width.size == 3) return width.stride == 1 ? ConvolveStrip<3, 1> : ConvolveStrip<3, 2>;
      if (width.size == 5) return width.stride == 1 ? ConvolveStrip<5, 1> : ConvolveStrip<5, 2>;
      if (width.size > 5 && width.stride == 1) return &ConvolveStrip<kAny, 1>;
    }
  }
  return &ConvolveStrip<kAny, kAny>;
}

void ConvolveLines(const DepthwiseArgs& args, Interval lines) {
  const ConvGeometry& g = args.geometry;
  auto* convolve = StripFunction(g.width);
  const ChannelSums layout{g.batch, g.height.output, g.width.output, g.in_channels};
  const bool cached = args.input_is_band ||
                      g.batch * g.height.input * g.width.input * g.in_channels <= kCachedFloats;
  for (int64_t line = lines.begin; line < lines.end; ++line) {
    const int64_t y = line % g.height.output;
    const Interval taps =
        StepsWithin(g.height.Position(y, 0), g.height.dilation, g.height.size, g.height.input);
    const int64_t row =
        line / g.height.output * g.height.input + g.height.Position(y, taps.begin) - args.first_row;
    // The line before has read all but the last rows, unless this is an image's first.
    const int64_t known =
        y == 0 ? 0
               : std::min(std::max<int64_t>(g.height.size - g.height.stride - taps.begin, 0),
                          taps.size());
    const Interval fetched = {cached ? taps.size() : known, taps.size()};
    float* sums = nullptr;
    for (int64_t x = 0; x < g.width.output; x += kPixels) {
      if (args.partial_sums != nullptr && x % ChannelSums::kRunPixels == 0)
        sums = layout.StartRun(args.partial_sums, line, x);
      const int64_t column = g.width.Position(x, 0);
      convolve(args,
               {std::min<int64_t>(kPixels, g.width.output - x), column, taps,
                (row * g.width.input + column) * g.in_channels,
                ((line - args.first_line) * g.width.output + x) * g.in_channels, fetched, sums});
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(ConvolveLines);

}  // namespace

// For each block of channels: its biases, then each tap.
absl::StatusOr<Tensor> PackDepthwise(const Tensor& filter, const float* bias) {
  using HWY_NAMESPACE::kBlock;
  const int64_t channels = filter.dim(0);
  const int64_t taps = filter.dim(2) * filter.dim(3);
  PROA_ASSIGN_OR_RETURN(Tensor packed, Tensor::Allocate(DType::kFloat32, {CeilDiv(channels, kBlock),
                                                                          taps + 1, kBlock}));
  std::ranges::fill(packed.values<float>(), 0.0F);
  const auto* weights = filter.data<const float>();
  for (int64_t c = 0; c < channels; ++c) {
    float* to = packed.data<float>() + c / kBlock * (taps + 1) * kBlock + c % kBlock;
    if (bias != nullptr) to[0] = bias[c];
    for (int64_t tap = 0; tap < taps; ++tap) to[(tap + 1) * kBlock] = weights[c * taps + tap];
  }
  return packed;
}

void ConvolveDepthwise(const DepthwiseArgs& args, Interval lines) {
  HWY_DYNAMIC_DISPATCH(ConvolveLines)(args, lines);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
