// The 256 values that each channel of a site is rounded to, and the levels of the weights.

#ifndef PROA_FRONTEND_QUANTIZE_GRID_H_
#define PROA_FRONTEND_QUANTIZE_GRID_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/frontend/quantize/statistics.h"
#include "proa/passes/precision/weight_matrix.h"
#include "proa/phi/core/tensor.h"

namespace proa::quantize {

// Channel c has the values (level - zero_point[c]) * step[c], for the levels from 0 to 255.
//
// A step for each channel costs nothing in a run, since the weights take it in. Batch norm leaves
// channels whose ranges differ a hundredfold, and one step for all would round the small ones away.
struct Grid {
  // `readers` are the weights of the layers that multiply the site, if any.
  static Grid Of(const Statistics& statistics, absl::Span<const passes::WeightMatrix> readers);

  std::vector<float> step;
  std::vector<float> zero_point;
};

// Weights for an input that is counted in steps of its grid.
struct QuantizedWeights {
  static absl::StatusOr<QuantizedWeights> Of(const passes::WeightMatrix& weights, const Grid& grid,
                                             const Statistics& statistics);

  phi::Tensor levels;  // int8.
  // For each output channel: its step, and what the rounding takes from its mean.
  std::vector<float> step;
  std::vector<float> lost;
};

}  // namespace proa::quantize

#endif  // PROA_FRONTEND_QUANTIZE_GRID_H_
