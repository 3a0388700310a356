#include "proa/phi/kernels/cpu/conv/winograd.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/parallel/work_stealing.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/conv/winograd.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue-inl.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_ONCE_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_ONCE_
namespace proa::phi::cpu {
namespace {

// The polynomials are evaluated at 0, +-kNear, +-kFar and infinity. These two are exact in binary,
// and nearly reciprocal, which keeps the rounding error well below that of the usual 1 and 2.
constexpr float kNear = 0.625;
constexpr float kFar = 1.5;
constexpr int kSide = 6;
constexpr int kPoints = kSide * kSide;

// A pixel's energy is the mean of its squares, with each channel weighted as the filter weighs it.
// A tile usually has 4 times the energy of a window, and a rounding error of about 1e-6 of a sum.
// The error grows as the root of that ratio, so this allows 16 times as much.
constexpr float kMaxEnergyRatio = 1024;
// A window of zeros has no scale of its own. It counts as one of ones, so that sparse maps and
// masked pictures stay fast, and a fill value among zeros is still caught.
constexpr float kEmptyWindowEnergy = 9;

constexpr int64_t WholeVectors(int64_t channels) { return CeilDiv(channels, 16) * 16; }

// Some tiles, transformed: for each point, a matrix with a row for each tile.
struct Spectrum {
  // One more cache line keeps the points from falling into the same sets of the cache.
  static int64_t PointStride(int64_t tiles, int64_t channels) {
    return tiles * WholeVectors(channels) + 16;
  }
  float* At(int64_t tile) const { return data + (tile - first_tile) * row_stride; }

  float* data;
  int64_t first_tile;
  int64_t row_stride;
  int64_t point_stride;
};

// A rectangle of the input, whose rows are counted through all images.
struct Patch {
  const float* data;
  int64_t first_row;
  int64_t first_column;
  int64_t width;
};

// Pixels that come with the filter.
struct Constants {
  const float* zeros;
  const float* shares;  // Of each channel in a pixel's energy.
};

// Walks the tiles of all images, which are numbered along the rows.
struct TileCursor {
  TileCursor(const ConvGeometry& g, int64_t tile) : height(g.height.output), width(g.width.output) {
    const int64_t across = CeilDiv(width, 4);
    const int64_t down = CeilDiv(height, 4);
    x = tile % across * 4;
    y = tile / across % down * 4;
    image = tile / across / down;
  }
  void Next() {
    if ((x += 4) < width) return;
    x = 0;
    if ((y += 4) < height) return;
    y = 0;
    ++image;
  }
  // How many of its outputs there are, short of the image's edge.
  int64_t rows() const { return std::min<int64_t>(height - y, 4); }
  int64_t columns() const { return std::min<int64_t>(width - x, 4); }
  // Flags its lines, as the tiles beside it may be doing on other threads.
  void Spoil(bool* lines) const {
    for (int64_t i = 0; i < rows(); ++i)
      std::atomic_ref(lines[image * height + y + i]).store(true, std::memory_order_relaxed);
  }

  int64_t height, width;
  int64_t image = 0, y = 0, x = 0;  // Of its first output.
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): as Highway advises.

HWY_INLINE void Evaluate(const Floats* d, Floats* r) {
  const Floats sum = Splat(kNear * kNear + kFar * kFar);
  const Floats product = Splat(kNear * kNear * kFar * kFar);
  r[0] = hn::MulAdd(product, d[0], hn::NegMulAdd(sum, d[2], d[4]));
  r[5] = hn::MulAdd(product, d[1], hn::NegMulAdd(sum, d[3], d[5]));
  const auto pair = [&](float point, float other, Floats* to) HWY_ATTR {
    const Floats even = hn::NegMulAdd(Splat(other * other), d[2], d[4]);
    const Floats odd = hn::NegMulAdd(Splat(other * other), d[1], d[3]);
    to[0] = hn::MulAdd(Splat(point), odd, even);
    to[1] = hn::NegMulAdd(Splat(point), odd, even);
  };
  pair(kNear, kFar, r + 1);
  pair(kFar, kNear, r + 3);
}

HWY_INLINE void Interpolate(const Floats* m, Floats* y) {
  const Floats near_even = hn::Add(m[1], m[2]);
  const Floats near_odd = hn::Sub(m[1], m[2]);
  const Floats far_even = hn::Add(m[3], m[4]);
  const Floats far_odd = hn::Sub(m[3], m[4]);
  y[0] = hn::Add(hn::Add(m[0], near_even), far_even);
  y[1] = hn::MulAdd(Splat(kNear), near_odd, hn::Mul(Splat(kFar), far_odd));
  y[2] = hn::MulAdd(Splat(kNear * kNear), near_even, hn::Mul(Splat(kFar * kFar), far_even));
  y[3] = hn::MulAdd(Splat(kNear * kNear * kNear), near_odd,
                    hn::MulAdd(Splat(kFar * kFar * kFar), far_odd, m[5]));
}

// Returns the sum of the pixels' squares.
template <typename Lanes>
HWY_INLINE Floats TransformInput(const float* const* pixels, int64_t channel, Lanes lanes,
                                 float* to, int64_t stride) {
  Floats half[kSide][kSide];
  Floats squares[2] = {Splat(0), Splat(0)};  // Two chains, which halves the latency.
  HWY_UNROLL(6)
  for (int i = 0; i < kSide; ++i) {
    Floats row[kSide];
    HWY_UNROLL(6)
    for (int j = 0; j < kSide; ++j) {
      row[j] = lanes.Load(pixels[i * kSide + j] + channel);
      squares[j % 2] = hn::MulAdd(row[j], row[j], squares[j % 2]);
    }
    Evaluate(row, half[i]);
  }
  HWY_UNROLL(6)
  for (int j = 0; j < kSide; ++j) {
    const Floats column[kSide] = {half[0][j], half[1][j], half[2][j],
                                  half[3][j], half[4][j], half[5][j]};
    Floats values[kSide];
    Evaluate(column, values);
    HWY_UNROLL(6)
    for (int i = 0; i < kSide; ++i, to += stride) hn::Store(values[i], kFloats, to);
  }
  return hn::Add(squares[0], squares[1]);
}

float Energy(const float* pixel, const float* shares, int64_t channels) {
  Floats sum = Splat(0);
  ForEachVector(channels, [&](int64_t c, auto lanes) HWY_ATTR {
    const Floats values = lanes.Load(pixel + c);
    sum = hn::MulAdd(hn::Mul(values, values), lanes.Load(shares + c), sum);
  });
  return hn::ReduceSum(kFloats, sum);
}

// Whether no window is dwarfed by a tile of this energy.
bool IsEven(const TileCursor& at, const float* const* pixels, const float* shares, int64_t channels,
            float energy) {
  if (!std::isfinite(energy)) return false;
  const float least = energy / kMaxEnergyRatio;
  // Every window holds one of the four pixels in the middle, which nearly always settles it.
  bool settled = true;
  for (int64_t i = 2; i < std::max<int64_t>(at.rows(), 3); ++i) {
    for (int64_t j = 2; j < std::max<int64_t>(at.columns(), 3); ++j)
      settled &= Energy(pixels[i * kSide + j], shares, channels) >= least;
  }
  if (settled) return true;

  std::array<float, kPoints> energies{};
  for (int i = 0; i < kPoints; ++i) energies[i] = Energy(pixels[i], shares, channels);
  for (int64_t y = 0; y < at.rows(); ++y) {
    for (int64_t x = 0; x < at.columns(); ++x) {
      float window = 0;
      for (int64_t i = 0; i < 9; ++i) window += energies[(y + i / 3) * kSide + x + i % 3];
      if ((window == 0 ? kEmptyWindowEnergy : window) < least) return false;
    }
  }
  return true;
}

// Point j * kSide + i has row i and column j.
void TransformInputs(const ConvGeometry& g, const Patch& input, Constants constants, Interval tiles,
                     const Spectrum& to, bool* spoiled) {
  const float* zeros = constants.zeros;
  TileCursor at(g, tiles.begin);
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, at.Next()) {
    std::array<const float*, kPoints> pixels{};
    for (int i = 0; i < kSide; ++i) {
      const int64_t y = at.y + i - g.height.pad_begin;
      const int64_t first =
          (at.image * g.height.input + y - input.first_row) * input.width - input.first_column;
      for (int j = 0; j < kSide; ++j) {
        const int64_t x = at.x + j - g.width.pad_begin;
        const bool inside = y >= 0 && y < g.height.input && x >= 0 && x < g.width.input;
        pixels[i * kSide + j] = inside ? input.data + (first + x) * g.in_channels : zeros;
      }
    }
    Floats energy = Splat(0);
    ForEachVector(g.in_channels, [&](int64_t c, auto lanes) HWY_ATTR {
      const Floats squares =
          TransformInput(pixels.data(), c, lanes, to.At(tile) + c, to.point_stride);
      energy = hn::MulAdd(squares, lanes.Load(constants.shares + c), energy);
    });
    if (!IsEven(at, pixels.data(), constants.shares, g.in_channels, hn::ReduceSum(kFloats, energy)))
      at.Spoil(spoiled);
  }
}

// The 16 outputs in row-major order, before their bias.
HWY_INLINE void TransformOutput(const float* from, int64_t stride, Floats* outputs) {
  Floats half[kSide][4];
  HWY_UNROLL(6)
  for (int j = 0; j < kSide; ++j) {
    Floats column[kSide];
    HWY_UNROLL(6)
    for (int i = 0; i < kSide; ++i, from += stride) column[i] = hn::Load(kFloats, from);
    Interpolate(column, half[j]);
  }
  HWY_UNROLL(4)
  for (int i = 0; i < 4; ++i) {
    const Floats row[kSide] = {half[0][i], half[1][i], half[2][i],
                               half[3][i], half[4][i], half[5][i]};
    Interpolate(row, outputs + ptrdiff_t{4} * i);
  }
}

void TransformOutputs(const ConvGeometry& g, const Spectrum& from, const float* bias,
                      Interval tiles, const GemmOutput& out, bool* spoiled) {
  const int64_t channels = g.out_channels;
  const int64_t line = g.width.output * channels;
  TileCursor at(g, tiles.begin);
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, at.Next()) {
    const int64_t rows = at.rows();
    const int64_t columns = at.columns();
    Floats poison = Splat(0);
    const int64_t first = (at.image * g.height.output + at.y) * line + at.x * channels;
    ForEachVector(channels, [&](int64_t c, auto lanes) HWY_ATTR {
      Floats sums[16];
      TransformOutput(from.At(tile) + c, from.point_stride, sums);
      // Every point of the spectrum reaches one of the corners.
      const Floats corners = hn::Add(hn::Add(sums[0], sums[3]), hn::Add(sums[12], sums[15]));
      poison = hn::MulAdd(corners, Splat(0), poison);
      HWY_UNROLL(16)
      for (int i = 0; i < 16; ++i) {
        sums[i] = hn::Add(sums[i], hn::Load(kFloats, bias + c));
        if (out.residual == nullptr || i / 4 >= rows || i % 4 >= columns) continue;
        sums[i] = hn::Add(sums[i],
                          lanes.Load(out.residual + first + i / 4 * line + i % 4 * channels + c));
      }
      ApplyToTile<16>(out.epilogue, sums);
      HWY_UNROLL(16)
      for (int i = 0; i < 16; ++i) {
        if (i / 4 < rows && i % 4 < columns)
          lanes.Store(sums[i], out.data + first + i / 4 * line + i % 4 * channels + c);
      }
    });
    if (!hn::AllFalse(kFloats, hn::IsNaN(poison))) at.Spoil(spoiled);
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(TransformInputs);
HWY_EXPORT(TransformOutputs);

// What a filter's three taps are multiplied by, to give its value at a point.
std::array<float, 3> TapFactors(int point) {
  constexpr std::array<double, kSide - 1> kFinite = {0, kNear, -kNear, kFar, -kFar};
  if (point == kSide - 1) return {0, 0, 1};
  const double p = kFinite[point];
  double norm = 1;
  for (const double other : kFinite) norm *= other == p ? 1 : p - other;
  return {static_cast<float>(1 / norm), static_cast<float>(p / norm),
          static_cast<float>(p * p / norm)};
}

int64_t MatrixFloats(const Gemm& gemm) {
  return static_cast<int64_t>(gemm.packed_bytes() / sizeof(float));
}

// Adds up each input channel's part of the sum of the filter's squares.
void AddShares(const Tensor& filter, float* shares) {
  const absl::Span<const float> taps = filter.values<float>();
  const int64_t ins = filter.dim(1);
  std::vector<double> sums(ins);
  for (const float* tap = taps.begin(); tap < taps.end();) {
    for (double& sum : sums) {
      for (const float* end = tap + 9; tap < end; ++tap) sum += double{*tap} * *tap;
    }
  }
  const double total = std::reduce(sums.begin(), sums.end());
  for (int64_t c = 0; c < ins && total > 0; ++c) shares[c] += static_cast<float>(sums[c] / total);
}

int64_t TileCount(const ConvGeometry& g) {
  return g.batch * CeilDiv(g.height.output, 4) * CeilDiv(g.width.output, 4);
}

// Neighbouring tiles share a third of their pixels, so a patch holds several.
constexpr int64_t kTilesInPatch = 8;
constexpr int64_t kPatchWidth = 4 * kTilesInPatch + 2;

void TransformSource(const ConvGeometry& g, const ConvInput& input, Constants constants,
                     Interval tiles, float* patch, const Spectrum& to, bool* spoiled) {
  const auto transform = HWY_DYNAMIC_POINTER(TransformInputs);
  if (input.is_whole())
    return transform(g, {input.data(), 0, 0, g.width.input}, constants, tiles, to, spoiled);
  for (int64_t tile = tiles.begin, count = 0; tile < tiles.end; tile += count) {
    const TileCursor at(g, tile);
    count = std::min({tiles.end - tile, CeilDiv(at.width - at.x, 4), kTilesInPatch});
    const auto inside = [](const WindowAxis& axis, int64_t first, int64_t size) {
      return Interval{std::clamp<int64_t>(first - axis.pad_begin, 0, axis.input),
                      std::clamp<int64_t>(first - axis.pad_begin + size, 0, axis.input)};
    };
    const Interval rows = inside(g.height, at.y, kSide);
    const Interval columns = inside(g.width, at.x, 4 * count + 2);
    const int64_t first_row = at.image * g.height.input + rows.begin;
    for (int64_t i = 0; i < rows.size(); ++i)
      input.ReadRow(first_row + i, columns, patch + i * columns.size() * g.in_channels);
    transform(g, {patch, first_row, columns.begin, columns.size()}, constants, {tile, tile + count},
              to, spoiled);
  }
}

}  // namespace

// With few channels the transforms cost more than they save. With many, the filter outgrows the
// caches, and such layers have small images, so fetching it takes longer than the direct sums.
bool WinogradFilter::Suits(const Tensor& filter) {
  return filter.dim(2) == 3 && filter.dim(3) == 3 && filter.dim(0) >= 8 && filter.dim(1) >= 16 &&
         filter.dim(0) * filter.dim(1) <= int64_t{256} * 256;
}

absl::StatusOr<WinogradFilter> WinogradFilter::Of(const Tensor& filter, const float* bias,
                                                  Team& team) {
  const int64_t outs = filter.dim(0);
  const int64_t ins = filter.dim(1);
  const int64_t columns = Gemm(ins, outs).padded_columns();
  const int64_t size = columns * ins;
  const Gemm gemm(ins, columns);
  const int64_t matrices = kPoints * MatrixFloats(gemm);
  PROA_ASSIGN_OR_RETURN(Tensor packed,
                        Tensor::Allocate(DType::kFloat32, {matrices + columns + 2 * ins}));
  std::fill_n(packed.data<float>() + matrices, columns + 2 * ins, 0.0F);
  AddShares(filter, packed.data<float>() + matrices + columns + ins);
  if (bias != nullptr) std::copy_n(bias, outs, packed.data<float>() + matrices);

  // A plane for each tap; then, for each task, three of those mixed along the columns, and a
  // matrix.
  PROA_ASSIGN_OR_RETURN(
      const Tensor space,
      Tensor::Allocate(DType::kFloat32, {9 + 4 * std::min(team.size(), kSide), size}));
  float* taps = space.data<float>();
  std::fill_n(taps, 9 * size, 0.0F);
  TransposeMatrix(filter.data<const float>(), 9, taps, size, 9, outs * ins);
  team.ParallelFor(kSide, 1, [&](int64_t begin, int64_t end, int task) {
    float* rows = taps + (9 + 4 * task) * size;
    float* matrix = rows + 3 * size;
    const auto mix = [size](const float* from, int point, float* to) {
      const auto [a, b, c] = TapFactors(point);
      for (int64_t k = 0; k < size; ++k)
        to[k] = a * from[k] + b * from[size + k] + c * from[2 * size + k];
    };
    for (auto j = static_cast<int>(begin); j < end; ++j) {
      for (int64_t row = 0; row < 3; ++row) mix(taps + 3 * row * size, j, rows + row * size);
      for (int i = 0; i < kSide; ++i) {
        mix(rows, i, matrix);
        gemm.Pack(matrix, true, nullptr,
                  packed.data<float>() + (j * kSide + i) * MatrixFloats(gemm));
      }
    }
  });
  return WinogradFilter{gemm, std::move(packed)};
}

bool Winograd::Suits(const ConvGeometry& g) {
  const int64_t pixels = g.batch * g.height.output * g.width.output;
  return pixels >= 96 && pixels >= 7 * TileCount(g);
}

Winograd::Winograd(const WinogradFilter& filter, const ConvGeometry& geometry, bool input_is_whole,
                   int threads)
    : filter_(filter),
      geometry_(geometry),
      tiles_(TileCount(geometry)),
      patches_(threads),
      patch_floats_(input_is_whole ? 0 : WholeVectors(kSide * kPatchWidth * geometry.in_channels)) {
  // A block's two spectra stay in the second-level cache. If the filter fits there too, a small
  // block leaves it room; if not, a larger one fetches it less often.
  constexpr int64_t kCachedFloats = 128 << 10;
  const int64_t filter_floats = kPoints * MatrixFloats(filter.gemm);
  const int64_t tile_floats =
      kPoints * (WholeVectors(geometry.in_channels) + filter.gemm.columns());
  const int64_t most = filter_floats <= kCachedFloats
                           ? std::clamp<int64_t>(kCachedFloats / 2 / tile_floats / 8, 2, 6) * 8
                           : 30;
  tasks_ =
      static_cast<int>(std::clamp<int64_t>(tiles_ * filter_floats / 4 / kWorkPerTask, 1, threads));
  shared_ = filter_floats > kCachedFloats && tiles_ < 2 * most * tasks_;
  const int64_t share = shared_ ? tiles_ : CeilDiv(tiles_, tasks_);
  block_ = shared_                          ? tiles_
           : filter_floats <= kCachedFloats ? std::min(most, share)
                                            : CeilDiv(share, CeilDiv(share, most));
}

size_t Winograd::scratch_bytes() const {
  const int64_t floats = Spectrum::PointStride(block_, geometry_.in_channels) +
                         Spectrum::PointStride(block_, geometry_.out_channels);
  return (patches_ * patch_floats_ + kPoints * floats * (shared_ ? 1 : tasks_)) * sizeof(float);
}

void Winograd::Run(const ConvInput& input, const GemmOutput& out, absl::Span<bool> spoiled,
                   float* scratch, Team& team) const {
  const ConvGeometry& g = geometry_;
  const Gemm& gemm = filter_.gemm;
  const auto* matrices = filter_.packed.data<const float>();
  const float* bias = matrices + kPoints * MatrixFloats(gemm);
  const int64_t in_stride = Spectrum::PointStride(block_, g.in_channels);
  const int64_t out_stride = Spectrum::PointStride(block_, g.out_channels);
  float* spectra = scratch + patches_ * patch_floats_;
  const Constants constants{bias + gemm.columns(), bias + gemm.columns() + g.in_channels};
  std::ranges::fill(spoiled, false);
  // `each(count, body)` calls body on parts of [0, count).
  const auto convolve = [&](Interval tiles, float* space, const auto& each) {
    const Spectrum in{space, tiles.begin, WholeVectors(g.in_channels), in_stride};
    const Spectrum sums{space + kPoints * in_stride, tiles.begin, gemm.columns(), out_stride};
    each(tiles.size(), [&](int64_t begin, int64_t end, int task) {
      TransformSource(g, input, constants, {tiles.begin + begin, tiles.begin + end},
                      scratch + task * patch_floats_, in, spoiled.data());
    });
    each(kPoints, [&](int64_t begin, int64_t end, int) {
      GemmRows rows = GemmRows::Dense(nullptr, tiles.size(), g.in_channels);
      rows.stride = in.row_stride;
      for (int64_t point = begin; point < end; ++point) {
        rows.data = in.data + point * in_stride;
        gemm.Multiply(rows, matrices + point * MatrixFloats(gemm), {0, gemm.panels()},
                      {sums.data + point * out_stride});
      }
    });
    each(tiles.size(), [&](int64_t begin, int64_t end, int) {
      HWY_DYNAMIC_DISPATCH(TransformOutputs)(
          g, sums, bias, {tiles.begin + begin, tiles.begin + end}, out, spoiled.data());
    });
  };
  if (shared_) {
    convolve({0, tiles_}, spectra,
             [&](int64_t count, const auto& body) { team.ParallelFor(count, 1, body); });
    return;
  }
  WorkStealer stealer(tiles_, tasks_, block_);
  team.Run(tasks_, [&](int task) {
    while (const auto tiles = stealer.Take(task)) {
      for (int64_t tile = tiles->begin; tile < tiles->end; tile += block_) {
        convolve({tile, std::min(tile + block_, tiles->end)},
                 spectra + (in_stride + out_stride) * kPoints * task,
                 [task](int64_t count, const auto& body) { body(0, count, task); });
      }
    }
  });
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
