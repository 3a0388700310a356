#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/geometry/matmul_dims.h"
#include "proa/phi/ops/linalg_ops.h"

namespace proa::phi {

absl::Status MatmulShape(const MatmulAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out,
                        InferMatmul(context.input(MatmulAttrs::kX), context.input(MatmulAttrs::kY),
                                    attrs.transpose_x, attrs.transpose_y));
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

}  // namespace proa::phi
