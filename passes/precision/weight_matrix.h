// The constant weights of a convolution or a matmul, by output and input channel.

#ifndef PROA_PASSES_PRECISION_WEIGHT_MATRIX_H_
#define PROA_PASSES_PRECISION_WEIGHT_MATRIX_H_

#include <cstdint>
#include <optional>

#include "proa/passes/fuse/linear.h"
#include "proa/phi/core/tensor.h"

namespace proa::passes {

struct WeightMatrix {
  // Nothing unless the weights are a float32 constant, and the input's rank is known. Nor for a
  // batch of matrices, or a transposed convolution with groups.
  static std::optional<WeightMatrix> Of(const Linear& linear);

  // How many weights an output channel has.
  int64_t depth() const { return ins / groups * taps; }
  bool is_depthwise() const { return groups == ins && groups == outs && groups > 1; }

  // Calls visit(index in the tensor, input channel) on each of them, with the taps innermost.
  template <typename Visit>
  void ForEachWeight(int64_t out, Visit visit) const {
    const int64_t own = ins / groups;
    const int64_t first = out / (outs / groups) * own;
    for (int64_t i = 0; i < own; ++i) {
      const int64_t start = (out_axis == 0 ? out * own + i : i * outs + out) * taps;
      for (int64_t tap = 0; tap < taps; ++tap) visit(start + tap, first + i);
    }
  }

  phi::Tensor tensor;
  int out_axis = 0;    // Of the tensor.
  int input_axis = 0;  // Where the op's input has its channels.
  int64_t outs = 0;
  int64_t ins = 0;
  int64_t groups = 1;
  int64_t taps = 1;
};

// Whether a tuned kernel would take the op on 8-bit integers, once its channels are last.
bool HasIntegerKernel(Linear linear, const WeightMatrix& matrix, const Target& target);

// Whether the op multiplies the transpose of its input.
bool TransposesInput(const Linear& linear);
// Has it take its input as it is, which a narrow kernel needs. The caller transposes that instead.
void StopTransposingInput(Linear& linear);
// Swaps the last two axes.
phi::TensorMeta Transposed(phi::TensorMeta meta);
absl::StatusOr<ir::Value> Transposed(ir::Value x, ir::Builder& builder);

}  // namespace proa::passes

#endif  // PROA_PASSES_PRECISION_WEIGHT_MATRIX_H_
