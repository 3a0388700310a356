// The three transforms of Winograd's algorithm, with channels across the vectors. A spectrum is
// what they make or take: one array for each point, `stride` floats after that of the point before.
// Spectra are aligned, and hold whole vectors.

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_TRANSFORMS_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_TRANSFORMS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/winograd/tiling.h"

namespace proa::phi::cpu {

// Where a tile's outputs go. One that is transformed along one axis has a single row, whichever
// axis that is.
struct OutputTile {
  int64_t offset;  // Of the first, in floats.
  int32_t rows;    // Short of the image's edge.
  int32_t columns;
};

struct OutputTiles {
  absl::Span<const OutputTile> tiles;
  int64_t row_step;  // From one output to the next, in floats.
  int64_t column_step;
  int64_t channels;
  const float* bias;  // In whole vectors.
  GemmOutput out;
};

struct Transforms {
  // For the instruction set that is best now.
  static Transforms Of(const Tiling& tiling);

  // Evaluates one tile, given the address of each of its pixels. Returns the sum of its squares,
  // with each channel's times its share.
  float (*input)(const float* const* pixels, int64_t channels, const float* shares, float* to,
                 int64_t stride);
  // Evaluates `count` floats of a piece of the filter, given the address of each tap's, at the
  // points of rows 2 * pair and 2 * pair + 1. Along one axis, there is just one pair, of one row.
  void (*filter)(const float* const* taps, int64_t count, int pair, float* to, int64_t stride);
  // Interpolates tiles whose sums are `tile_stride` apart, and finishes and stores their outputs.
  // Returns whether all were finite before the epilogue.
  bool (*output)(const float* from, int64_t stride, int64_t tile_stride, const OutputTiles& to);
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_TRANSFORMS_H_
