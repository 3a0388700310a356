// Runs the chain that follows a convolution or a matmul. The microkernel does its first steps while
// a tile of sums is still in registers, if they are ones that it knows. The ChainEngine does the
// rest. With narrow types, a SumSink does it all instead.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_
#define PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/gemm/sum_sink.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue.h"
#include "proa/phi/kernels/op_views/fusion.h"
#include "proa/phi/ops/fused/chain.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

// A Fusion's chain for one set of shapes. A kernel writes its result, with the bias, to Result(),
// and then calls Finish(). Immutable; the Fusion must outlive it.
class Epilogue {
 public:
  // If `tiled`, the kernel itself adds the residual and applies the epilogue that Output() has, and
  // Finish does the rest. With a `sink`, which must outlive this, it gives its sums to Output()'s.
  Epilogue(const Fusion& fusion, const Shape& result_shape, const BindArgs& args, bool tiled,
           const PreparedSink* sink = nullptr);

  const Shape& output_shape() const { return output_shape_; }
  // Whether operands broadcast the result to a larger shape. It then goes to the scratch space.
  bool enlarges() const { return enlarges_; }
  // Whether Finish has anything to do.
  bool has_rest() const { return rest_.has_value(); }
  bool has_sink() const { return sink_.has_value(); }

  // The start of the scratch space is the epilogue's. This is a multiple of kAlignment.
  size_t scratch_bytes() const { return scratch_bytes_; }
  size_t retained_bytes() const {
    return (rest_ ? rest_->retained_bytes() : 0) + (sink_ ? sink_->retained_bytes() : 0);
  }

  // `out` is where the chain's result belongs: the op's output, but for a stage inside a block.
  void* Result(const KernelArgs& args, void* out) const {
    return scratch_bytes_ > 0 ? args.scratch : out;
  }
  float* Result(const KernelArgs& args) const {
    return static_cast<float*>(Result(args, args.outputs[0].data));
  }
  // For the result from `element` on, which goes to `data`.
  GemmOutput Output(const KernelArgs& args, int64_t element, void* data) const;
  GemmOutput Output(const KernelArgs& args) const { return Output(args, 0, Result(args)); }

  void Finish(const KernelArgs& args, void* out) const;
  void Finish(const KernelArgs& args) const { Finish(args, args.outputs[0].data); }
  // Finishes the elements that `band` holds, in place and on the calling thread, while they are
  // still in its cache. Only if there is no scratch space.
  void FinishBand(const KernelArgs& args, Interval elements, void* band) const;

 private:
  // Moves the chain's first steps to the tile, and gives those that are left.
  Chain TakeTileSteps(Chain chain, absl::Span<const Shape> shapes, absl::Span<const DType> dtypes);
  absl::InlinedVector<const void*, Chain::kMaxInputs> ChainInputs(const KernelArgs& args,
                                                                  const void* result) const;

  const Fusion& fusion_;
  Shape output_shape_;
  bool enlarges_ = false;
  std::optional<int> residual_;  // Among the operands.
  TileEpilogue tile_;
  std::optional<ChainEngine> rest_;
  std::optional<SumSink> sink_;
  size_t scratch_bytes_ = 0;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_EPILOGUE_H_
