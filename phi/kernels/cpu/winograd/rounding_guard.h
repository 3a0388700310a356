// Finds the tiles that Winograd's algorithm would round badly.
//
// The transforms mix a tile's pixels, so each output gets the rounding error of the largest, even
// if that lies outside its window. A pixel's energy is the mean of its squares, with each channel
// weighted by its share in the filter. A tile is safe unless its energy dwarfs that of a window.

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_ROUNDING_GUARD_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_ROUNDING_GUARD_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "proa/phi/kernels/cpu/winograd/patch.h"
#include "proa/phi/kernels/cpu/winograd/tiling.h"

namespace proa::phi::cpu {

// Writes each input channel's part of the sum of the squares of a filter of [out, in, taps].
void FindChannelShares(absl::Span<const float> filter, int64_t taps, absl::Span<float> shares);

// Immutable.
class RoundingGuard {
 public:
  // Along one axis, the outputs whose sums read one tile of input. They are a dilation apart.
  struct Readers {
    int64_t first = 0;
    int8_t count = 0;
    // Each of their windows holds one of these pixels, which are counted in taps from the start of
    // the first window. There are none if a window is all padding.
    int8_t witness_count = 0;
    std::array<int8_t, 6> witnesses{};
  };

  struct Axis {
    explicit Axis(const TiledAxis& axis);

    WindowAxis window;
    std::vector<Readers> readers;  // Of each tile of input.
  };

  explicit RoundingGuard(const Tiling& tiling);

  // If the tile, which has this energy, is not safe, flags the lines of all outputs that read it.
  // Other threads may be flagging them too. `patch` must hold those outputs' windows.
  void Check(const TileCursor& tile, float energy, const Patch& patch, const float* shares,
             bool* spoiled) const;

  size_t retained_bytes() const {
    return (height_.readers.size() + width_.readers.size()) * sizeof(Readers);
  }

 private:
  bool IsSafe(const Readers& rows, const Readers& columns, float least, const Patch& patch,
              const float* shares) const;

  Axis height_;
  Axis width_;
  float least_share_;  // Of a tile's energy, that each window must have.
  float (*energy_)(const float* pixel, const float* shares, int64_t channels);
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_ROUNDING_GUARD_H_
