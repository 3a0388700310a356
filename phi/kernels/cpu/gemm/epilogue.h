// Runs the chain that follows a convolution or a matmul. The microkernel does its first steps while
// a tile of sums is still in registers, if they are ones that it knows. The ChainEngine does the
// rest.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_
#define PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_

#include <cstddef>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue.h"
#include "proa/phi/kernels/op_views/fusion.h"
#include "proa/phi/ops/fused/chain.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

// A Fusion's chain for one set of shapes. A kernel writes its result, with the bias, to Result(),
// and then calls Finish(). Immutable; the Fusion must outlive it.
class Epilogue {
 public:
  // If `tiled`, the kernel itself adds Residual() and applies tile(), and Finish does the rest.
  Epilogue(const Fusion& fusion, const Shape& result_shape, const BindArgs& args, bool tiled);

  const Shape& output_shape() const { return output_shape_; }
  // Whether operands broadcast the result to a larger shape. It then goes to the scratch space.
  bool enlarges() const { return enlarges_; }
  // Whether Finish has anything to do.
  bool has_rest() const { return rest_.has_value(); }

  // The start of the scratch space is the epilogue's. This is a multiple of kAlignment.
  size_t scratch_bytes() const { return scratch_bytes_; }
  size_t retained_bytes() const { return rest_ ? rest_->retained_bytes() : 0; }

  // `out` is where the chain's result belongs: the op's output, but for a stage inside a block.
  float* Result(const KernelArgs& args, float* out) const {
    return scratch_bytes_ > 0 ? reinterpret_cast<float*>(args.scratch) : out;
  }
  float* Result(const KernelArgs& args) const { return Result(args, args.outputs[0].as<float>()); }
  // The operand that tiles add, from element `offset` on; or null.
  const float* Residual(const KernelArgs& args, int64_t offset = 0) const;
  const TileEpilogue& tile() const { return tile_; }

  void Finish(const KernelArgs& args, float* out) const;
  void Finish(const KernelArgs& args) const { Finish(args, args.outputs[0].as<float>()); }
  // Finishes the elements that `band` holds, in place and on the calling thread, while they are
  // still in its cache. Not if enlarges().
  void FinishBand(const KernelArgs& args, Interval elements, float* band) const;

 private:
  // Moves the chain's first steps to the tile, and gives those that are left.
  Chain TakeTileSteps(Chain chain, absl::Span<const Shape> shapes);
  absl::InlinedVector<const float*, Chain::kMaxInputs> ChainInputs(const KernelArgs& args,
                                                                   const float* result) const;

  const Fusion& fusion_;
  Shape output_shape_;
  bool enlarges_ = false;
  std::optional<int> residual_;  // Among the operands.
  TileEpilogue tile_;
  std::optional<ChainEngine> rest_;
  size_t scratch_bytes_ = 0;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_
