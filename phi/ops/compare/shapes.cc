#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {

absl::Status EqualAllShape(const EqualAllAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, EqualAllAttrs::kY, EqualAllAttrs::kX));
  context.AddOutput(TensorMeta(DType::kBool, {}));
  return absl::OkStatus();
}

}  // namespace proa::phi
