// For the shape rules of `*_grad` ops, which check their inputs with the forward op's rule.

#ifndef PROA_PHI_OPS_SUPPORT_GRAD_OP_SHAPES_H_
#define PROA_PHI_OPS_SUPPORT_GRAD_OP_SHAPES_H_

#include <initializer_list>

#include "proa/phi/core/op.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"

namespace proa::phi {

inline constexpr int kAbsentInput = -1;

absl::Status CheckInputIs(const ShapeContext& context, int input, const TensorMeta& wanted);

// The outputs of the forward op, given these of the gradient op's inputs. Its rule checks them.
absl::StatusOr<OutputInfos> InferForward(const OpDef& forward, const Op& op,
                                         const ShapeContext& context,
                                         std::initializer_list<int> inputs);

// Checks out_grad against the forward op's output, and adds a gradient for each of `sources`.
template <typename Attrs>
absl::Status AddGradients(const OpDef& forward, const Attrs& attrs, ShapeContext& context,
                          std::initializer_list<int> inputs, std::initializer_list<int> sources) {
  PROA_ASSIGN_OR_RETURN(const OutputInfos outputs, InferForward(forward, attrs, context, inputs));
  PROA_RETURN_IF_ERROR(CheckInputIs(context, Attrs::kOutGrad, outputs.flat[0].meta));
  for (const int source : sources) context.AddOutput(context.input(source));
  return absl::OkStatus();
}

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_GRAD_OP_SHAPES_H_
