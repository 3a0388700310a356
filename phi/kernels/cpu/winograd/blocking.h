// How the tiles of Winograd's algorithm are grouped for the caches, and shared among threads.

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_BLOCKING_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_BLOCKING_H_

#include <cstdint>

#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/winograd/tiling.h"

namespace proa::phi::cpu {

// Tiles that are multiplied together. With a halo they are a rectangle in one image. Without, they
// are one line, which may run on through rows and images.
struct TileBlock {
  int64_t tiles() const { return lines * length; }
  // The tiles of input that it reads come in lines too.
  int64_t input_length(const Tiling& tiling) const { return length + tiling.width.halo; }
  int64_t input_tiles(const Tiling& tiling) const {
    return (lines + tiling.height.halo) * input_length(tiling);
  }

  int64_t first = 0;  // As TileCursor numbers them.
  int64_t lines = 1;
  int64_t length = 1;
};

struct Blocking {
  Blocking(const Tiling& tiling, int64_t channels, const Gemm& gemm, int threads);

  int64_t BlockCount(const Tiling& tiling) const;
  TileBlock BlockAt(const Tiling& tiling, int64_t index) const;

  TileBlock largest;
  int64_t panels;  // That are summed before their outputs are transformed.
  int tasks;
  // Whether the tasks work on one block together. Each then takes points of its own if the filter
  // is stored, and otherwise panels.
  bool shared = false;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_BLOCKING_H_
