#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/same_shape.h"
#include "proa/phi/ops/shared_rules.h"
#include "proa/phi/ops/unary_ops.h"

namespace proa::phi {

absl::Status AddNShape(const AddNAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, AddNAttrs::kInputs, AddNAttrs::kInputs));
  TensorMeta out = context.input(AddNAttrs::kInputs);
  for (const TensorInfo& term : context.list(AddNAttrs::kInputs)) {
    PROA_ASSIGN_OR_RETURN(out, UnifyShapes(out, term.meta, "inputs"));
  }
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status LogSoftmaxShape(const LogSoftmaxAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(LogSoftmaxAttrs::kX);
  if (x.ranked) PROA_RETURN_IF_ERROR(NormalizeAxis(attrs.axis, x.rank()).status());
  return SameAsInput(context);
}

}  // namespace proa::phi
