#include "proa/phi/kernels/cpu/winograd/blocking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "proa/phi/kernels/cpu/parallel/grain.h"

namespace proa::phi::cpu {
namespace {

// What stays in the second-level cache.
constexpr int64_t kCachedFloats = 128 << 10;
// A stored filter that is not cached is fetched once for each block of this many tiles, or of twice
// as many if it is large or the block has a halo to repay.
constexpr int64_t kTilesPerFetch = 30;
constexpr int64_t kLargeFilterFloats = 2 << 20;
// With fewer tiles than this for each task, they do better to divide the filter.
constexpr int64_t kFewestOwnTiles = 48;

// A filter that is not stored is transformed once for each block, which takes as long as
// multiplying some tiles by it. So such a block is as large as the last-level cache allows.
constexpr int64_t kTilesPerTransform = 6;
constexpr int64_t kSpectrumFloatsPerTask = 2 << 20;
constexpr int64_t kMostTiles = 120;

// The block of at most about `most` tiles that cuts all of them most evenly into a multiple of
// `tasks` blocks.
TileBlock EvenBlock(const Tiling& tiling, int64_t most, int64_t tasks) {
  const auto even = [](int64_t count, int64_t limit, int64_t multiple) {
    return CeilDiv(count, CeilDiv(CeilDiv(count, limit), multiple) * multiple);
  };
  if (!tiling.has_halo()) return {.length = even(tiling.tiles(), most, tasks)};
  // A square has the least halo.
  const auto side = static_cast<int64_t>(std::ceil(std::sqrt(most)));
  const int64_t length =
      even(tiling.width.tiles, std::max(side, most / tiling.height.tiles), /*multiple=*/1);
  const int64_t columns = tiling.batch * CeilDiv(tiling.width.tiles, length);
  return {
      .lines = even(tiling.height.tiles, CeilDiv(most, length), tasks / std::gcd(tasks, columns)),
      .length = length};
}

}  // namespace

Blocking::Blocking(const Tiling& tiling, int64_t channels, const Gemm& gemm, int threads)
    : panels(gemm.panels()) {
  const int64_t tiles = tiling.tiles();
  const int64_t filter_floats = tiling.products() * channels * gemm.padded_columns();
  const int64_t input_floats = int64_t{tiling.points()} * tiling.phases() * channels;  // Of a tile.
  tasks =
      static_cast<int>(std::clamp<int64_t>(tiles * filter_floats / 4 / kWorkPerTask, 1, threads));
  if (tiling.reads_stored_filter) {
    // A small block leaves room in the cache for the filter. If that has no chance, a larger block
    // fetches it less often.
    const int64_t tile_floats = input_floats + tiling.points() * gemm.padded_columns();
    if (filter_floats <= kCachedFloats && !tiling.has_halo()) {
      const int64_t small = std::clamp<int64_t>(kCachedFloats / 2 / tile_floats / 6, 2, 8) * 6;
      largest.length = std::min(small, CeilDiv(tiles, tasks));
      return;
    }
    const int64_t most =
        (filter_floats > kLargeFilterFloats || tiling.has_halo() ? 2 : 1) * kTilesPerFetch;
    shared = tiles < kFewestOwnTiles * tasks && tasks > 1;
    largest = shared ? EvenBlock(tiling, tiles, 1) : EvenBlock(tiling, most, tasks);
    return;
  }

  const auto most = [&](int64_t sharers) {
    return std::clamp<int64_t>(
        std::min<int64_t>(sharers, 4) * kSpectrumFloatsPerTask / input_floats, 24, kMostTiles);
  };
  // The time of the slowest task, in products of one tile and one panel.
  const auto time = [&](int64_t rounds, int64_t own_panels) {
    return rounds * own_panels * (largest.tiles() + kTilesPerTransform);
  };
  const TileBlock own = largest = EvenBlock(tiling, most(1), tasks);
  const int64_t alone = time(CeilDiv(BlockCount(tiling), tasks), gemm.panels());
  largest = EvenBlock(tiling, most(tasks), 1);
  // A shared spectrum has to cross from core to core.
  shared = time(BlockCount(tiling), CeilDiv(gemm.panels(), tasks)) < alone - alone / 16;
  if (!shared) largest = own;
  const int64_t sum_floats = tiling.points() * largest.tiles() * gemm.Panel(0).size();
  panels = std::clamp<int64_t>(kCachedFloats / 2 / sum_floats, 1, gemm.panels());
}

int64_t Blocking::BlockCount(const Tiling& tiling) const {
  if (!tiling.has_halo()) return CeilDiv(tiling.tiles(), largest.length);
  return tiling.batch * CeilDiv(tiling.height.tiles, largest.lines) *
         CeilDiv(tiling.width.tiles, largest.length);
}

TileBlock Blocking::BlockAt(const Tiling& tiling, int64_t index) const {
  if (!tiling.has_halo()) {
    const int64_t first = index * largest.length;
    return {.first = first, .length = std::min(largest.length, tiling.tiles() - first)};
  }
  const int64_t across = CeilDiv(tiling.width.tiles, largest.length);
  const int64_t down = CeilDiv(tiling.height.tiles, largest.lines);
  const int64_t x = index % across * largest.length;
  const int64_t y = index / across % down * largest.lines;
  const int64_t row = index / across / down * tiling.height.input_tiles() + y;
  return {.first = row * tiling.width.input_tiles() + x,
          .lines = std::min(largest.lines, tiling.height.tiles - y),
          .length = std::min(largest.length, tiling.width.tiles - x)};
}

}  // namespace proa::phi::cpu
