#include <initializer_list>
#include <optional>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/geometry/matmul_dims.h"
#include "proa/phi/ops/linalg_ops.h"

namespace proa::phi {
namespace {

absl::Status CheckMatrices(const TensorMeta& x) {
  if (!IsFloat(x.dtype)) return Invalid("takes real floats, but is given ", x.dtype);
  if (x.ranked && x.rank() < 2) return Invalid("needs matrices, but x has shape ", x.ShapeString());
  return absl::OkStatus();
}

}  // namespace

absl::Status MatmulShape(const MatmulAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out,
                        InferMatmul(context.input(MatmulAttrs::kX), context.input(MatmulAttrs::kY),
                                    attrs.transpose_x, attrs.transpose_y));
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status InverseShape(const InverseAttrs& attrs, ShapeContext& context) {
  TensorMeta x = context.input(InverseAttrs::kX);
  PROA_RETURN_IF_ERROR(CheckMatrices(x));
  if (x.ranked) {
    const std::optional<Dim> size = Unify(x.dims[x.rank() - 2], x.dims.back());
    if (!size) return Invalid("needs square matrices, but x has shape ", x.ShapeString());
    x.dims[x.rank() - 2] = x.dims.back() = *size;
  }
  context.AddOutput(std::move(x));
  return absl::OkStatus();
}

absl::Status SvdShape(const SvdAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(SvdAttrs::kX);
  PROA_RETURN_IF_ERROR(CheckMatrices(x));
  const auto add_batch_of = [&](std::initializer_list<Dim> last) {
    if (!x.ranked) return context.AddOutput(x);
    Dims dims(x.dims.begin(), x.dims.end() - 2);
    dims.insert(dims.end(), last);
    context.AddOutput({x.dtype, std::move(dims)});
  };
  const Dim rows = x.dim(x.rank() - 2);
  const Dim columns = x.dim(x.rank() - 1);
  const Dim count = Min(rows, columns);
  add_batch_of({rows, attrs.full_matrices ? rows : count});
  add_batch_of({count});
  add_batch_of({attrs.full_matrices ? columns : count, columns});
  return absl::OkStatus();
}

}  // namespace proa::phi
