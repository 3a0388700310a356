// Parts an epilogue between a kernel's tiles and a pass over its result.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_
#define PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue.h"
#include "proa/phi/kernels/op_views/fusion.h"
#include "proa/phi/ops/fused/chain.h"

namespace proa::phi::cpu {

// Nothing unless a tile can do all of the chain.
std::optional<TileEpilogue> AsTileEpilogue(Chain chain);

// A Fusion's chain for one set of shapes. A kernel writes its result, with the bias, to Result(),
// and then calls Finish(). Immutable.
class Epilogue {
 public:
  // If `tiled`, the kernel itself adds Residual() and applies tile(), and Finish does the rest.
  Epilogue(const Fusion& fusion, const Shape& result_shape, const BindArgs& args, bool tiled);

  // The start of the scratch space is the epilogue's. This is a multiple of kAlignment.
  size_t scratch_bytes() const { return scratch_bytes_; }
  size_t retained_bytes() const { return rest_ ? rest_->retained_bytes() : 0; }

  // The output, unless operands broadcast the result to a larger shape.
  float* Result(const KernelArgs& args) const;
  // Laid out as the result is, or null.
  const float* Residual(const KernelArgs& args) const;
  const TileEpilogue& tile() const { return tile_; }

  void Finish(const KernelArgs& args) const;

 private:
  // Moves the chain's first steps to the tile, and gives those that are left.
  Chain TakeTileSteps(Chain chain, absl::Span<const Shape> shapes);

  std::optional<int> operands_;
  std::optional<int> residual_;  // Among the operands.
  TileEpilogue tile_;
  std::optional<ChainEngine> rest_;
  size_t scratch_bytes_ = 0;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_
