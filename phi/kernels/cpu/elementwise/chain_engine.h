// Runs a Chain over float32 operands that broadcast as in NumPy, in one pass over memory.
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
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/ops/fused/chain.h"

namespace proa::phi::cpu {

// A chain bound to one set of shapes. Immutable; running it allocates nothing, and takes about
// 60 KiB of stack.
class ChainEngine {
 public:
  // One shape for each of the chain's inputs, each of which must broadcast to `output_shape`.
  ChainEngine(const Chain& chain, absl::Span<const Shape> input_shapes,
              absl::Span<const int64_t> output_shape);

  // `out` may be the very buffer of an input that has as many elements.
  void Run(absl::Span<const float* const> inputs, float* out, Team& team) const;

  // Computes elements [begin, end) on the calling thread. `band` holds just those of the first
  // input, which must have the output's shape, and gets the results; inputs[0] is not read. Bands
  // of a thousand elements or more hide the cost of the call.
  void RunInPlace(absl::Span<const float* const> inputs, float* band, int64_t begin,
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

 private:
  std::vector<Walk> walks_;
  std::vector<Instruction> program_;
  int64_t size_;
  int64_t grain_;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_ELEMENTWISE_CHAIN_ENGINE_H_
