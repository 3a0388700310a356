// The sizes of a matmul, shared by its shape rule and by every kernel.

#ifndef PROA_PHI_OPS_GEOMETRY_MATMUL_DIMS_H_
#define PROA_PHI_OPS_GEOMETRY_MATMUL_DIMS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {

absl::StatusOr<TensorMeta> InferMatmul(const TensorMeta& x, const TensorMeta& y, bool transpose_x,
                                       bool transpose_y);

// For each index of `batch`, an [m, k] matrix of x times a [k, n] matrix of y. A vector is one row
// of x or one column of y, and is never transposed.
struct MatmulDims {
  // For shapes that InferMatmul has accepted.
  static MatmulDims Of(absl::Span<const int64_t> x, absl::Span<const int64_t> y, bool transpose_x,
                       bool transpose_y);

  // Which of its matrices each operand gives to the output's matrix number `index`.
  int64_t XMatrix(int64_t index) const;
  int64_t YMatrix(int64_t index) const;
  Shape OutputShape() const;

  Shape batch;
  Shape x_batch;  // Of the rank of `batch`, with 1 where the operand is broadcast.
  Shape y_batch;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  bool transpose_x = false;  // Whether it is stored as [k, m].
  bool transpose_y = false;  // Whether it is stored as [n, k].
  bool x_is_vector = false;
  bool y_is_vector = false;
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_GEOMETRY_MATMUL_DIMS_H_
