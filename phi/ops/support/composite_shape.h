// The shape rule of a composite op: its decomposition, run on types alone.

#ifndef PROA_PHI_OPS_SUPPORT_COMPOSITE_SHAPE_H_
#define PROA_PHI_OPS_SUPPORT_COMPOSITE_SHAPE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::phi {

// An optional output that the decomposition leaves out is an empty tensor.
absl::Status InferByDecomposing(
    absl::FunctionRef<OperandLists(absl::Span<const OperandList>)> decompose,
    ShapeContext& context);

template <typename Attrs>
absl::Status InferByDecomposing(OperandLists (*decompose)(const Attrs&,
                                                          absl::Span<const OperandList>),
                                const Attrs& attrs, ShapeContext& context) {
  return InferByDecomposing(
      [&](absl::Span<const OperandList> inputs) { return decompose(attrs, inputs); }, context);
}

// For an op whose output i is the gradient of input i, and whose decomposition checks the rest.
absl::Status LikeLeadingInputs(ShapeContext& context);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_COMPOSITE_SHAPE_H_
