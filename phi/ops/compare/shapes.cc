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

absl::Status CheckTrueShape(const CheckTrueAttrs& attrs, ShapeContext& context) {
  const TensorMeta& cond = context.input(CheckTrueAttrs::kCond);
  if (cond.dtype != DType::kBool || Differ(cond.numel(), 1)) {
    return Invalid("the condition must be one bool, but is ", cond.dtype, " of shape ",
                   cond.ShapeString());
  }
  context.AddOutput({DType::kUint8, {0}});
  return absl::OkStatus();
}

}  // namespace proa::phi
