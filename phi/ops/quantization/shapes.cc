#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/quantization_ops.h"

namespace proa::phi {

absl::Status RoundToRangeShape(const RoundToRangeAttrs& attrs, ShapeContext& context) {
  if (attrs.low > attrs.high) return Invalid("low is ", attrs.low, ", but high is ", attrs.high);
  context.AddOutput(context.input(RoundToRangeAttrs::kX));
  return absl::OkStatus();
}

}  // namespace proa::phi
