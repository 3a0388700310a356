// Runs a Chain over operands that broadcast as in NumPy, in one pass over memory.
//
// It interprets the chain a block of the output at a time, with every register in the first-level
// cache. An operand that repeats, such as one value for each channel, is unrolled to the length of
// a block, so that few channels run as fast as many.

#ifndef PROA_PHI_KERNELS_CPU_ELEMENTWISE_CHAIN_ENGINE_H_
#define PROA_PHI_KERNELS_CPU_ELEMENTWISE_CHAIN_ENGINE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/ops/fused/chain.h"

namespace proa::phi::cpu {

// A chain bound to one set of shapes. Immutable; running it allocates nothing, and takes about
// 60 KiB of stack.
class ChainEngine {
 public:
  // One shape for each of the chain's inputs, each of which must broadcast to `output_shape`. An
  // input that `input_dtypes` does not reach is float32.
  ChainEngine(const Chain& chain, absl::Span<const Shape> input_shapes,
              absl::Span<const int64_t> output_shape, absl::Span<const DType> input_dtypes = {});

  // `out` may be the very buffer of an input that has as many elements, and its dtype.
  void Run(absl::Span<const void* const> inputs, void* out, Team& team) const;

  // Computes elements [begin, end) on the calling thread. `band` holds just those of the first
  // input, which must be float32 and have the output's shape; inputs[0] is not read. `out` gets
  // just their results, and may be `band` if those are float32. Bands of a thousand elements or
  // more hide the cost of the call.
  void RunOnBand(absl::Span<const void* const> inputs, const float* band, void* out, int64_t begin,
                 int64_t end) const;

  size_t retained_bytes() const;

  // The rest is for the interpreter, which is compiled for each instruction set.

  // Neighbouring axes of the output along which an input either advances or stands still.
  struct Axis {
    int64_t size;
    int64_t stride;  // In the input; 0 if it broadcasts.
  };
  // Innermost first, alternating between the two kinds. There are at least two.
  using Walk = absl::InlinedVector<Axis, 4>;

  // A step whose registers are renamed to slots: the inputs, then reusable temporaries.
  struct Instruction {
    Chain::Step step;
    int target;
  };

  struct Input {
    Walk walk;
    DType dtype;
  };

  // A last step that narrows is left to the store.
  struct Program {
    std::vector<Input> inputs;
    std::vector<Instruction> instructions;
    int result;  // Its slot.
    DType dtype;
  };

 private:
  Program program_;
  int64_t size_;
  int64_t grain_;
};

inline absl::InlinedVector<DType, Chain::kMaxInputs> DTypesOf(absl::Span<const TensorView> views) {
  absl::InlinedVector<DType, Chain::kMaxInputs> dtypes;
  for (const TensorView& view : views) dtypes.push_back(view.dtype);
  return dtypes;
}

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_ELEMENTWISE_CHAIN_ENGINE_H_
