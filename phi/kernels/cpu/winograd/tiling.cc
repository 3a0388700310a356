#include "proa/phi/kernels/cpu/winograd/tiling.h"

#include "proa/phi/kernels/cpu/parallel/grain.h"

namespace proa::phi::cpu {

std::optional<TiledAxis> TiledAxis::Of(const WindowAxis& window, TileForm form) {
  TiledAxis axis{.window = window, .form = form, .phases = 1, .tiles = window.output, .halo = 0};
  if (window.size == 1) {
    axis.window.dilation = 1;
    axis.form = kUntransformed;
    axis.pieces.push_back({.first_tap = 0, .taps = 1, .phase = 0, .shift = 0});
    return axis;
  }
  if ((window.stride > 1 && window.dilation > 1) || window.size > kMostFootprint ||
      window.stride > kMostFootprint) {
    return std::nullopt;
  }
  axis.phases = static_cast<int>(std::min(window.stride, window.size));
  int64_t cuts = 0;
  for (int phase = 0; phase < axis.phases; ++phase) {
    auto left = static_cast<int>(CeilDiv(window.size - phase, window.stride));
    if (left > form.taps && form.taps < form.outputs) return std::nullopt;
    for (int64_t cut = 0; left > 0; ++cut) {
      const int taps = left > form.taps ? form.outputs : left;
      axis.pieces.push_back({.first_tap = phase + cut * form.outputs * window.stride,
                             .taps = taps,
                             .phase = phase,
                             .shift = cut * window.dilation});
      cuts = std::max(cuts, cut);
      left -= taps;
    }
  }
  if (((cuts + 1) * form.outputs - 1) * window.stride + window.size > kMostFootprint)
    return std::nullopt;
  const int64_t span = form.outputs * window.dilation;  // Of some tiles that interleave.
  axis.tiles =
      window.output / span * window.dilation + std::min(window.output % span, window.dilation);
  axis.halo = cuts * window.dilation;
  return axis;
}

int TiledAxis::products() const {
  int count = 0;
  for (const FilterPiece& piece : pieces) count += form.points() - (piece.taps < form.taps ? 1 : 0);
  return count;
}

std::optional<Tiling> Tiling::Of(const ConvGeometry& geometry, TileForm form) {
  const std::optional<TiledAxis> height = TiledAxis::Of(geometry.height, form);
  const std::optional<TiledAxis> width = TiledAxis::Of(geometry.width, form);
  if (!height || !width || geometry.height.size * geometry.width.size == 1) return std::nullopt;
  return Tiling{geometry.batch, *height, *width};
}

}  // namespace proa::phi::cpu
