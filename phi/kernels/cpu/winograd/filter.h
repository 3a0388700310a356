// The filter of Winograd's algorithm, and its products with a block of transformed tiles.
//
// A transformed filter is several times the size of the plain one. It is stored where that is
// modest. Otherwise it is transformed in each run, a slice at a time, from the form that the direct
// sums read.

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_FILTER_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_FILTER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/winograd/blocking.h"
#include "proa/phi/kernels/cpu/winograd/tiling.h"
#include "proa/phi/kernels/cpu/winograd/transforms.h"

namespace proa::phi::cpu {

// For each point, a matrix with a row for each tile of a block. A view.
struct Spectrum {
  static constexpr int64_t kLineFloats = 16;  // Of the cache; no vector is longer.

  static constexpr int64_t WholeLines(int64_t floats) {
    return CeilDiv(floats, kLineFloats) * kLineFloats;
  }
  // An odd number of cache lines keeps the points from falling into the same sets of the cache.
  static constexpr int64_t PointStride(int64_t floats) {
    return (CeilDiv(floats, kLineFloats) | 1) * kLineFloats;
  }

  float* data;
  int64_t row_stride;
  int64_t point_stride;
};

// Immutable.
class WinogradFilter {
 public:
  // How to tile a large image for a filter of [out, in, height, width] and one group, whose direct
  // sums take `gemm`. Nothing if those are about as fast.
  static std::optional<Tiling> Plan(const ConvSpec& spec, absl::Span<const int64_t> filter,
                                    const Gemm& gemm);

  // For the tilings of any image that have the form of `plan`. `filter` is [out, in, height,
  // width], and `packed` is what `gemm` has made of it, with its channels last. `bias` may be null.
  static absl::StatusOr<WinogradFilter> Of(const Tiling& plan, absl::Span<const float> filter,
                                           const float* bias, const Gemm& gemm, Tensor packed,
                                           Team& team);

  // Nothing if the direct sums are about as fast. This does not depend on the number of threads, so
  // neither does the rounding.
  std::optional<Tiling> TilingFor(const ConvGeometry& geometry, bool input_is_whole) const;

  // These write the sums over all pieces and channels. The rows of `inputs` hold each phase in
  // turn, in whole cache lines.

  // For a tiling that reads the stored filter: at these points, all columns.
  void SumAtPoints(const Tiling& tiling, const TileBlock& block, const Spectrum& inputs,
                   Interval points, const Spectrum& sums) const;
  // For one that does not: at all points, the columns of these panels.
  void SumPanels(const Tiling& tiling, const TileBlock& block, const Spectrum& inputs,
                 Interval panels, const Spectrum& sums, float* scratch) const;
  int64_t ScratchFloats(const Tiling& tiling) const;

  const Gemm& gemm() const { return direct_; }
  const Transforms& transforms() const { return transforms_; }
  int64_t channels() const { return std::ssize(shares_); }
  const float* bias() const { return bias_.data(); }      // In whole vectors.
  const float* shares() const { return shares_.data(); }  // As RoundingGuard takes them.
  const float* zeros() const { return zeros_.data(); }    // A pixel of padding.

 private:
  // A piece along each axis.
  struct Piece {
    int index_down;
    int index_across;
    uint64_t points;  // A bit for each at which it may not be 0.
  };

  WinogradFilter(const Tiling& tiling, int64_t channels, const Gemm& direct, Tensor packed);

  absl::Status Store(const Tiling& tiling, Team& team);
  // Writes these channels of a panel, for the points from PointsAtOnce() * `step` on.
  void Transform(const Tiling& tiling, const Piece& piece, Interval channels, Interval panel,
                 int step, float* to, int64_t stride) const;
  GemmRows RowsFor(const Tiling& tiling, const Piece& piece, const TileBlock& block,
                   const Spectrum& inputs, Interval channels) const;

  TileForm form_;
  Transforms transforms_;
  std::vector<Piece> pieces_;
  int64_t slices_;  // Of the channels.
  Gemm direct_;
  Tensor packed_;  // For `direct_`.
  Gemm at_point_;
  Tensor stored_;  // For each point, a matrix for each piece that is not 0 there. May be undefined.
  std::vector<int64_t> first_matrix_;  // Of each point.
  std::vector<float> bias_;
  std::vector<float> shares_;
  std::vector<float> zeros_;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_FILTER_H_
