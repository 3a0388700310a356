#include "proa/phi/kernels/cpu/winograd/rounding_guard.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/winograd/rounding_guard.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

float Energy(const float* pixel, const float* shares, int64_t channels) {
  Floats sum = Splat(0);
  ForEachVector(channels, [&](int64_t c, auto lanes) HWY_ATTR {
    const Floats values = lanes.Load(pixel + c);
    sum = hn::MulAdd(hn::Mul(values, values), lanes.Load(shares + c), sum);
  });
  return hn::ReduceSum(kFloats, sum);
}

void AddSquaresOfRows(const float* row, const float* end, int64_t length, float* sums) {
  for (; row < end; row += length) {
    ForEachVector(length, [=](int64_t c, auto lanes) HWY_ATTR {
      const Floats values = lanes.Load(row + c);
      lanes.Store(hn::MulAdd(values, values, lanes.Load(sums + c)), sums + c);
    });
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Energy);
HWY_EXPORT(AddSquaresOfRows);

// The error grows as the root of the ratio of a tile's energy to a window's, which is usually
// about 4. There it is 1e-6 of a sum with 6 x 6 points, and four times that with 8 x 8.
float MaxEnergyRatio(const Tiling& tiling) { return tiling.points() > 36 ? 256 : 1024; }

// The taps, counted from the start of the first reader's window, that lie in the image.
Interval Inside(const WindowAxis& window, const RoundingGuard::Readers& readers) {
  return StepsWithin(window.Position(readers.first, 0), window.dilation,
                     (readers.count - 1) * window.stride + window.size, window.input);
}

Interval WindowOf(int64_t reader, const WindowAxis& window, Interval inside) {
  return {std::max(reader * window.stride, inside.begin),
          std::min(reader * window.stride + window.size, inside.end)};
}

void FindWitnesses(const WindowAxis& window, RoundingGuard::Readers& readers) {
  const Interval inside = Inside(window, readers);
  for (int64_t reader = 0, last = -1; reader < readers.count; ++reader) {
    const Interval taps = WindowOf(reader, window, inside);
    if (taps.size() > 0 && last >= taps.begin) continue;
    if (taps.size() <= 0 || readers.witness_count == std::ssize(readers.witnesses)) {
      readers.witness_count = 0;
      return;
    }
    last = taps.end - 1;
    readers.witnesses[readers.witness_count++] = static_cast<int8_t>(last);
  }
}

}  // namespace

void FindChannelShares(absl::Span<const float> filter, int64_t taps, absl::Span<float> shares) {
  std::vector<float> squares(shares.size() * taps);
  HWY_DYNAMIC_DISPATCH(AddSquaresOfRows)
  (filter.begin(), filter.end(), std::ssize(squares), squares.data());
  for (int64_t c = 0; c < std::ssize(shares); ++c)
    shares[c] = std::reduce(squares.begin() + c * taps, squares.begin() + (c + 1) * taps);
  const float total = std::reduce(shares.begin(), shares.end());
  for (float& share : shares)
    share = std::isnormal(total) ? share / total : 1 / static_cast<float>(shares.size());
}

RoundingGuard::Axis::Axis(const TiledAxis& axis)
    : window(axis.window), readers(axis.input_tiles()) {
  const int64_t cuts = axis.halo / window.dilation;
  for (int64_t tile = 0; tile < axis.input_tiles(); ++tile) {
    const int64_t before = std::min(cuts, tile / window.dilation);
    readers[tile].first = axis.FirstOutput(tile - before * window.dilation);
    readers[tile].count = static_cast<int8_t>(
        axis.OutputsFrom(readers[tile].first, static_cast<int>(before + 1) * axis.form.outputs));
    FindWitnesses(window, readers[tile]);
  }
}

RoundingGuard::RoundingGuard(const Tiling& tiling)
    : height_(tiling.height),
      width_(tiling.width),
      least_share_(1 / MaxEnergyRatio(tiling)),
      energy_(HWY_DYNAMIC_POINTER(Energy)) {}

void RoundingGuard::Check(const TileCursor& tile, float energy, const Patch& patch,
                          const float* shares, bool* spoiled) const {
  const Readers& rows = height_.readers[tile.y];
  if (std::isfinite(energy) &&
      IsSafe(rows, width_.readers[tile.x], energy * least_share_, patch, shares)) {
    return;
  }
  bool* first = spoiled + tile.image * height_.window.output + rows.first;
  for (int64_t i = 0; i < rows.count; ++i)
    std::atomic_ref(first[i * height_.window.dilation]).store(true, std::memory_order_relaxed);
}

bool RoundingGuard::IsSafe(const Readers& rows, const Readers& columns, float least,
                           const Patch& patch, const float* shares) const {
  const auto energy_at = [&](int64_t i, int64_t j) {
    return energy_(
        patch.At(height_.window.Position(rows.first, i), width_.window.Position(columns.first, j)),
        shares, patch.channels);
  };
  // The witnesses nearly always settle it.
  bool settled = rows.witness_count > 0 && columns.witness_count > 0;
  for (int i = 0; i < rows.witness_count; ++i) {
    for (int j = 0; j < columns.witness_count; ++j)
      settled &= energy_at(rows.witnesses[i], columns.witnesses[j]) >= least;
  }
  if (settled || rows.count == 0 || columns.count == 0) return true;

  // For each row of pixels, the part that it gives to the windows of each column.
  using Row = std::array<float, TiledAxis::kMostFootprint>;
  std::array<Row, TiledAxis::kMostFootprint> parts;
  const Interval ys = Inside(height_.window, rows);
  const Interval xs = Inside(width_.window, columns);
  for (int64_t i = ys.begin; i < ys.end; ++i) {
    Row pixels;
    for (int64_t j = xs.begin; j < xs.end; ++j) pixels[j] = energy_at(i, j);
    for (int64_t x = 0; x < columns.count; ++x) {
      const Interval taps = WindowOf(x, width_.window, xs);
      parts[i][x] = 0;
      for (int64_t j = taps.begin; j < taps.end; ++j) parts[i][x] += pixels[j];
    }
  }
  // A window of zeros has no scale of its own. It counts as one of ones, so that sparse maps and
  // masked pictures stay fast, and a fill value among zeros is still caught.
  const auto of_ones = static_cast<float>(height_.window.size * width_.window.size);
  for (int64_t y = 0; y < rows.count; ++y) {
    const Interval taps = WindowOf(y, height_.window, ys);
    for (int64_t x = 0; x < columns.count; ++x) {
      float window = 0;
      for (int64_t i = taps.begin; i < taps.end; ++i) window += parts[i][x];
      if ((window == 0 ? of_ones : window) < least) return false;
    }
  }
  return true;
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
