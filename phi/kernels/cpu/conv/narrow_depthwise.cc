#include "proa/phi/kernels/cpu/conv/narrow_depthwise.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <type_traits>

#include "proa/phi/kernels/cpu/conv/depthwise.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/interleave.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/conv/narrow_depthwise.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/conv/strip-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// Whole strips of whole vectors. The last vector of a pixel runs into the next pixel, and so comes
// first.
template <typename Dot, int kSize, int kStride>
void Convolve(const NarrowDepthwise::Patch& patch) {
  const WindowAxis& width = patch.width;
  const int64_t channels = patch.channels;
  const int64_t taps = patch.word_rows * width.size;
  for (int64_t x = 0; x < patch.pixels; x += kPixels) {
    for (int64_t c = (channels - 1) / kLanes * kLanes; c >= 0; c -= kLanes) {
      const float* bias = patch.weights + (c & -kBlock) * (taps + 1) + (c & (kBlock - 1));
      Floats sums[kPixels];  // NOLINT(modernize-avoid-c-arrays): as Highway advises.
      HWY_UNROLL(8)
      for (Floats& sum : sums) sum = hn::Load(kFloats, bias);
      for (int64_t i = 0; i < patch.word_rows; ++i) {
        AddRow<kSize, kStride, false, Dot>(
            width, channels, 0, patch.words, i * patch.row_stride + x * width.stride * channels + c,
            bias + (1 + i * width.size) * kBlock, WholeVector{}, sums);
      }
      float* out = patch.sums + x * channels + c;
      HWY_UNROLL(8)
      for (int p = 0; p < kPixels; ++p) hn::StoreU(sums[p], kFloats, out + p * channels);
    }
  }
}

auto* ConvolveFor(DType dtype, const WindowAxis& width) {
  return WithDot(dtype, /*small_pairs=*/false, [&]<typename Dot>(Dot) {
    // SSE2 is only a fallback, so its special cases are not worth their compile time.
    if constexpr (kLanes >= 8 && !std::is_same_v<Dot, BytePairDot>) {
      if (width.dilation == 1 && width.stride <= 2) {
        if (width.size == 3) return width.stride == 1 ? &Convolve<Dot, 3, 1> : &Convolve<Dot, 3, 2>;
        if (width.size == 5) return width.stride == 1 ? &Convolve<Dot, 5, 1> : &Convolve<Dot, 5, 2>;
      }
    }
    return &Convolve<Dot, kAny, kAny>;
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(ConvolveFor);

using HWY_NAMESPACE::kPixels;

// A patch's words and sums take about this much of the first-level cache.
constexpr int64_t kPatchWords = 6 << 10;
// With more channels than this, a patch has kBlockChannels, and the last one also what is left.
constexpr int64_t kMostChannels = 160;
constexpr int64_t kBlockChannels = 64;

int64_t ColumnsRead(const WindowAxis& width, int64_t pixels) {
  return (pixels - 1) * width.stride + width.extent();
}

}  // namespace

std::vector<float> DepthwiseOffsets(const Tensor& filter, absl::Span<const int64_t> zero_points) {
  std::vector<float> offsets;
  const int64_t taps = filter.dim(2) * filter.dim(3);
  for (const int64_t point : zero_points) {
    const int8_t* weights = filter.data<const int8_t>() + std::ssize(offsets) * taps;
    const int64_t sum = std::accumulate(weights, weights + taps, int64_t{0});
    offsets.push_back(std::bit_cast<float>(static_cast<int32_t>(-point * sum)));
  }
  return offsets;
}

NarrowDepthwise::NarrowDepthwise(const PackedConv& conv, const ConvGeometry& g)
    : conv_(conv),
      geometry_(g),
      dtype_(conv.gemm.dtype()),
      word_rows_(CeilDiv(g.height.size, PerWord(dtype_))),
      widest_(g.in_channels <= kMostChannels || dtype_ == DType::kFloat32
                  ? g.in_channels
                  : kBlockChannels + g.in_channels % kBlockChannels),
      patch_pixels_(g.width.output) {
  if (dtype_ == DType::kFloat32) return;
  const int64_t strips = std::max<int64_t>(CeilDiv(g.width.output, kPixels), 1);
  const int64_t fit = kPatchWords / (kPixels * widest_ * (word_rows_ * g.width.stride + 1));
  patch_pixels_ = CeilDiv(strips, CeilDiv(strips, std::max<int64_t>(fit, 1))) * kPixels;
  padding_.resize(ColumnsRead(g.width, patch_pixels_) * g.in_channels * BytesOf(dtype_));
  const std::vector<int64_t>& zero_points = conv.op.fusion.zero_points;
  for (size_t at = 0; at < padding_.size() && !zero_points.empty(); at += zero_points.size()) {
    std::copy_n(reinterpret_cast<const uint8_t*>(conv.padding.data()), zero_points.size(),
                &padding_[at]);
  }
  convolve_ = HWY_DYNAMIC_DISPATCH(ConvolveFor)(dtype_, g.width);
}

Interval NarrowDepthwise::Block(int64_t begin) const {
  const int64_t channels = geometry_.in_channels;
  return {begin, channels - begin == widest_ ? channels : begin + kBlockChannels};
}

int64_t NarrowDepthwise::RowWords() const {
  if (dtype_ == DType::kFloat32) return 0;
  return CeilDiv(ColumnsRead(geometry_.width, patch_pixels_) * widest_, 16) * 16 + kInterleaveSlack;
}

size_t NarrowDepthwise::scratch_bytes() const {
  return AlignUp((word_rows_ * RowWords() + patch_pixels_ * widest_ + SumSink::kSlack) *
                 sizeof(float));
}

void NarrowDepthwise::Interleave(const std::byte* input, int64_t first_row, int64_t line,
                                 Interval pixels, Interval channels, float* words) const {
  const ConvGeometry& g = geometry_;
  const int64_t size = BytesOf(dtype_);
  const int64_t first = g.width.Position(pixels.begin, 0);
  const int64_t columns = ColumnsRead(g.width, pixels.size());
  const Interval inside = StepsWithin(first, 1, columns, g.width.input);
  const auto* padding = reinterpret_cast<const std::byte*>(padding_.data()) + channels.begin * size;
  const std::array<const std::byte*, 4> outside = {padding, padding, padding, padding};
  const int64_t image_row = line / g.height.output * g.height.input - first_row;
  const int64_t y = line % g.height.output;
  for (int64_t tap = 0; tap < g.height.size; tap += PerWord(dtype_), words += RowWords()) {
    const int64_t count = std::min(PerWord(dtype_), g.height.size - tap);
    std::array<const std::byte*, 4> rows = outside;
    for (int64_t i = 0; i < count && inside.size() > 0; ++i) {
      const int64_t row = g.height.Position(y, tap + i);
      if (row < 0 || row >= g.height.input) continue;
      const int64_t pixel = (image_row + row) * g.width.input + first + inside.begin;
      rows[i] = input + (pixel * g.in_channels + channels.begin) * size;
    }
    const auto write = [&](const auto& from, Interval part) {
      InterleaveWords(dtype_, count, from, part.size(), channels.size(), g.in_channels,
                      words + part.begin * channels.size());
    };
    if (inside.begin > 0) write(outside, {0, inside.begin});
    write(rows, inside);
    if (inside.end < columns) write(outside, {inside.end, columns});
  }
}

void NarrowDepthwise::Run(const void* input, int64_t first_row, Interval lines,
                          const SumTarget& target, std::byte* scratch) const {
  const ConvGeometry& g = geometry_;
  const int64_t channels = g.in_channels;
  auto* words = reinterpret_cast<float*>(scratch);
  float* sums = words + word_rows_ * RowWords();
  for (int64_t line = lines.begin; line < lines.end; ++line) {
    const SumTarget start = target.Advanced((line - lines.begin) * g.width.output * channels);
    if (dtype_ == DType::kFloat32) {
      ConvolveDepthwise({g, static_cast<const float*>(input), conv_.weights(), nullptr,
                         TileEpilogue(), sums, first_row, line},
                        {line, line + 1});
      start.Take(sums, g.width.output, channels, channels);
      continue;
    }
    for (int64_t x = 0; x < g.width.output; x += patch_pixels_) {
      const Interval pixels = {x, std::min(x + patch_pixels_, g.width.output)};
      for (Interval block = Block(0); block.begin < channels; block = Block(block.end)) {
        Interleave(static_cast<const std::byte*>(input), first_row, line, pixels, block, words);
        convolve_({g.width, pixels.size(), block.size(), word_rows_, words, RowWords(),
                   conv_.weights() + block.begin * (word_rows_ * g.width.size + 1), sums});
        start.Advanced(x * channels + block.begin)
            .Take(sums, pixels.size(), block.size(), channels);
      }
    }
  }
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
