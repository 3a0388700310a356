#include "proa/phi/ops/geometry/matmul_dims.h"

#include <algorithm>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

// An operand's sizes: `inner` is summed over, and `outer` reaches the output unless it is a vector.
template <typename Size>
struct Factor {
  absl::Span<const Size> batch;
  Size outer;
  Size inner;
};

template <typename Size>
Factor<Size> FactorOf(absl::Span<const Size> dims, bool inner_is_last) {
  if (dims.size() == 1) return {{}, 1, dims[0]};
  const size_t rows = dims.size() - 2;
  return {dims.first(rows), dims[inner_is_last ? rows : rows + 1],
          dims[inner_is_last ? rows + 1 : rows]};
}

int64_t MatrixOf(const Shape& own, const Shape& batch, int64_t index) {
  int64_t matrix = 0;
  int64_t stride = 1;
  for (size_t axis = batch.size(); axis-- > 0; index /= batch[axis]) {
    if (own[axis] != 1) matrix += index % batch[axis] * stride;
    stride *= own[axis];
  }
  return matrix;
}

Shape Padded(absl::Span<const int64_t> dims, size_t rank) {
  Shape padded(rank - dims.size(), 1);
  padded.insert(padded.end(), dims.begin(), dims.end());
  return padded;
}

}  // namespace

absl::StatusOr<TensorMeta> InferMatmul(const TensorMeta& x, const TensorMeta& y, bool transpose_x,
                                       bool transpose_y) {
  if (x.dtype != y.dtype) return Invalid("y is ", y.dtype, ", but must be ", x.dtype, " as x is");
  if (x.has_rank(0) || y.has_rank(0)) {
    return Invalid("x and y must have rank 1 or more, but have shapes ", x.ShapeString(), " and ",
                   y.ShapeString());
  }
  if (!x.ranked || !y.ranked) return TensorMeta::Unranked(x.dtype);
  const Factor<Dim> left = FactorOf<Dim>(x.dims, !transpose_x);
  const Factor<Dim> right = FactorOf<Dim>(y.dims, transpose_y);
  if (Differ(left.inner, right.inner)) {
    return Invalid("x of shape ", x.ShapeString(), " has ", left.inner, " columns, but y of shape ",
                   y.ShapeString(), " has ", right.inner, " rows");
  }
  absl::StatusOr<TensorMeta> out =
      Broadcast({x.dtype, Dims(left.batch.begin(), left.batch.end())},
                {y.dtype, Dims(right.batch.begin(), right.batch.end())});
  if (!out.ok()) return WithContext(out.status(), "the batch axes");
  if (x.rank() > 1) out->dims.push_back(left.outer);
  if (y.rank() > 1) out->dims.push_back(right.outer);
  return out;
}

MatmulDims MatmulDims::Of(absl::Span<const int64_t> x, absl::Span<const int64_t> y,
                          bool transpose_x, bool transpose_y) {
  const Factor<int64_t> left = FactorOf(x, !transpose_x);
  const Factor<int64_t> right = FactorOf(y, transpose_y);
  const size_t rank = std::max(left.batch.size(), right.batch.size());
  MatmulDims dims{.x_batch = Padded(left.batch, rank),
                  .y_batch = Padded(right.batch, rank),
                  .m = left.outer,
                  .n = right.outer,
                  .k = left.inner,
                  .transpose_x = transpose_x && x.size() > 1,
                  .transpose_y = transpose_y && y.size() > 1,
                  .x_is_vector = x.size() == 1,
                  .y_is_vector = y.size() == 1};
  for (size_t axis = 0; axis < rank; ++axis) {
    dims.batch.push_back(dims.x_batch[axis] == 1 ? dims.y_batch[axis] : dims.x_batch[axis]);
  }
  return dims;
}

int64_t MatmulDims::XMatrix(int64_t index) const { return MatrixOf(x_batch, batch, index); }
int64_t MatmulDims::YMatrix(int64_t index) const { return MatrixOf(y_batch, batch, index); }

Shape MatmulDims::OutputShape() const {
  Shape shape = batch;
  if (!x_is_vector) shape.push_back(m);
  if (!y_is_vector) shape.push_back(n);
  return shape;
}

}  // namespace proa::phi
