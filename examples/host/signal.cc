// The shape rules that signal.yaml calls for.

#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "signal_ops.h"

namespace host {

// Runs over symbols when the model is read, and over numbers for each new input shape.
absl::Status DifferenceShape(const DifferenceAttrs& attrs, proa::phi::ShapeContext& context) {
  if (attrs.lag < 1) return proa::Invalid("lag must be positive, but is ", attrs.lag);
  proa::phi::TensorMeta out = context.input(DifferenceAttrs::kX);
  if (out.has_rank(0)) return proa::Invalid("x must have an axis, but is 0-D");
  if (out.ranked) {
    proa::phi::Dim& length = out.dims.back();
    if (length.is_number() && length.number() < attrs.lag) {
      return proa::Invalid("lag is ", attrs.lag, ", but the last axis has only ", length);
    }
    length = length - attrs.lag;
  }
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

}  // namespace host
