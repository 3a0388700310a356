#include "proa/phi/kernels/cpu/winograd/cost.h"

#include <algorithm>
#include <cmath>

#include "proa/phi/kernels/cpu/parallel/grain.h"

namespace proa::phi::cpu {
namespace {

// Those of the transforms are for one vector at one point, and are mostly its way to and from the
// second-level cache.
constexpr double kInputCost = 12;
constexpr double kOutputCost = 7;
constexpr double kFilterCost = 10;
constexpr double kTilesPerFilterTransform = 100;
constexpr double kStartOfTile = 200;
constexpr double kStartOfProduct = 10;  // For one vector of sums.
// A product of fewer rows than this waits for a large matrix to come from memory.
constexpr double kRowsPerFetch = 20;
constexpr double kLargeMatrixFloats = 256 << 10;
// A microkernel needs some rows to hide the latency of its sums.
constexpr double kFewestRows = 6;
constexpr double kLeastGain = 1.1;

double Vectors(int64_t floats, const Gemm& gemm) {
  return static_cast<double>(CeilDiv(floats, gemm.lanes()));
}

// The share of the windows' rows that lie in the image. The direct sums skip the others of a
// dilated filter.
double ShareOfRows(const WindowAxis& height) {
  if (height.dilation == 1) return 1;
  int64_t inside = 0;
  for (int64_t tap = 0; tap < height.size; ++tap)
    inside +=
        StepsWithin(height.Position(0, tap), height.stride, height.output, height.input).size();
  return static_cast<double>(inside) / static_cast<double>(height.size * height.output);
}

}  // namespace

double Cost(const Tiling& tiling, int64_t channels, const Gemm& gemm) {
  const auto depth = static_cast<double>(channels);
  const double out_vectors = Vectors(gemm.columns(), gemm);
  const auto tiles = static_cast<double>(tiling.tiles());
  const double input_tiles = static_cast<double>(tiling.batch * tiling.height.input_tiles()) *
                             static_cast<double>(tiling.width.input_tiles());
  const double filter_vectors = tiling.products() * depth * out_vectors;
  const bool waits = tiling.reads_stored_filter &&
                     filter_vectors * static_cast<double>(gemm.lanes()) > kLargeMatrixFloats;
  const double transforms =
      tiling.reads_stored_filter ? 0 : std::ceil(tiles / kTilesPerFilterTransform);
  return filter_vectors *
             (std::max(tiles, waits ? kRowsPerFetch : kFewestRows) + transforms * kFilterCost) +
         tiles * out_vectors *
             (tiling.products() * kStartOfProduct + tiling.points() * kOutputCost) +
         input_tiles * tiling.phases() *
             (tiling.points() * Vectors(channels, gemm) * kInputCost + kStartOfTile);
}

double CostToBeat(const ConvGeometry& g, const Gemm& gemm) {
  const auto pixels = static_cast<double>(g.batch * g.height.output * g.width.output);
  return pixels * ShareOfRows(g.height) * static_cast<double>(gemm.depth()) *
         Vectors(gemm.columns(), gemm) / kLeastGain;
}

bool IsWorthStoring(const Tiling& tiling, int64_t channels, const Gemm& gemm) {
  // Beyond the first, it must not be many times the plain filter, as it is for one with a stride.
  constexpr int64_t kSmallFloats = 1 << 20;
  constexpr int64_t kMostFloats = 4 << 20;
  constexpr int64_t kMostGrowth = 5;
  // A filter of one row or column gains less, and is quick to transform.
  constexpr int64_t kMostFloatsOfOneAxis = 1 << 16;
  const int64_t depth = tiling.products() * channels;
  const int64_t floats = depth * gemm.padded_columns();
  if (!tiling.is_2d()) return floats <= kMostFloatsOfOneAxis;
  return floats <= kSmallFloats || (floats <= kMostFloats && depth <= kMostGrowth * gemm.depth());
}

}  // namespace proa::phi::cpu
