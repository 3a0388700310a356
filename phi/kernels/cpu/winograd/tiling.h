// How Winograd's algorithm cuts a convolution into tiles of outputs and pieces of the filter.
//
// F(m, r) gives m outputs of a filter of r taps from m + r - 1 products, one for each point at
// which the two are evaluated as polynomials. Other filters are brought to that form, an axis at a
// time:
//
//   A stride      parts the taps and the input into phases. Each is a shorter filter at stride 1.
//   A dilation    interleaves the tiles, so that one tile's outputs are a dilation apart.
//   A long filter is cut every m taps. Each further piece then reads the input of the next tile, so
//                 no input is transformed twice.
//
// The products of all pieces are summed before they are transformed back.

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_TILING_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_TILING_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// F(outputs, taps). Its points are 0, infinity, and then pairs of opposite numbers.
struct TileForm {
  static constexpr int kInfinity = 1;
  static constexpr int kMostPoints = 8;
  static constexpr int kMostTaps = 5;

  constexpr int points() const { return outputs + taps - 1; }
  friend constexpr bool operator==(TileForm, TileForm) = default;

  int outputs;
  int taps;
};

// For an axis along which the filter has one tap.
inline constexpr TileForm kUntransformed{1, 1};
// More points would round too badly in float32.
inline constexpr TileForm kF52{5, 2};
inline constexpr TileForm kF43{4, 3};
inline constexpr TileForm kF45{4, 5};

// Taps of the filter that are a stride apart.
struct FilterPiece {
  int64_t first_tap;
  int taps;       // If fewer than the form's, the piece is 0 at infinity.
  int phase;      // Of the input that it reads,
  int64_t shift;  // which is that of the tile this many further on.
};

struct TiledAxis {
  // The most inputs that the windows of all outputs that share one tile of input may span.
  static constexpr int kMostFootprint = 32;

  // Nothing if the form cannot compute this axis.
  static std::optional<TiledAxis> Of(const WindowAxis& window, TileForm form);

  int64_t FirstOutput(int64_t tile) const {
    if (window.dilation == 1) return tile * form.outputs;  // Which saves a slow division.
    return tile / window.dilation * form.outputs * window.dilation + tile % window.dilation;
  }
  // How many outputs there are from `first` on, a dilation apart, up to `most`.
  int OutputsFrom(int64_t first, int most) const {
    if (first + most * window.dilation <= window.output) return most;
    const int64_t left = (window.output - first + window.dilation - 1) / window.dilation;
    return static_cast<int>(std::clamp<int64_t>(left, 0, most));
  }
  // Of all pieces together, in one tile.
  int products() const;
  // Tiles of input: those of the output, and a halo that only shifted pieces read.
  int64_t input_tiles() const { return tiles + halo; }

  WindowAxis window;
  TileForm form;
  int phases;
  int64_t tiles;
  int64_t halo;
  absl::InlinedVector<FilterPiece, 4> pieces;
};

// The point in row i and column j of a tile has the index i * width.form.points() + j. Both axes
// have one form, unless one of them is untransformed.
struct Tiling {
  // Nothing if the form cannot compute this convolution.
  static std::optional<Tiling> Of(const ConvGeometry& geometry, TileForm form);

  int points() const { return height.form.points() * width.form.points(); }
  int phases() const { return height.phases * width.phases; }
  int products() const { return height.products() * width.products(); }
  int64_t tiles() const { return batch * height.tiles * width.tiles; }
  bool has_halo() const { return height.halo + width.halo > 0; }
  // Whether a tile's outputs and all that they read are neighbours.
  bool is_compact() const {
    return !has_halo() && height.window.dilation == 1 && width.window.dilation == 1;
  }
  bool is_2d() const { return height.form == width.form; }
  TileForm form() const { return width.form == kUntransformed ? height.form : width.form; }

  int64_t batch;
  TiledAxis height;
  TiledAxis width;
  bool reads_stored_filter = false;  // See filter.h.
};

// Walks the tiles of input, which are numbered along the rows and through all images.
struct TileCursor {
  TileCursor(const Tiling& tiling, int64_t tile)
      : down(tiling.height.input_tiles()),
        across(tiling.width.input_tiles()),
        image(tile / across / down),
        y(tile / across % down),
        x(tile % across) {}

  void Next() {
    if (++x < across) return;
    x = 0;
    if (++y < down) return;
    y = 0;
    ++image;
  }

  int64_t down, across;
  int64_t image, y, x;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_TILING_H_
