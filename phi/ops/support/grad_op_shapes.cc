#include "proa/phi/ops/support/grad_op_shapes.h"

namespace proa::phi {

absl::Status CheckInputIs(const ShapeContext& context, int input, const TensorMeta& wanted) {
  TensorMeta given = context.input(input);
  given.layout = wanted.layout;
  if (Compatible(given, wanted)) return absl::OkStatus();
  return Invalid("input '", context.def().inputs[input].name, "' must be ", wanted.dtype,
                 " of shape ", wanted.ShapeString(), ", but is ", given.dtype, " of shape ",
                 given.ShapeString());
}

absl::StatusOr<OutputInfos> InferForward(const OpDef& forward, const Op& op,
                                         const ShapeContext& context,
                                         std::initializer_list<int> inputs) {
  Arity arity;
  std::vector<TensorInfo> flat;
  for (const int input : inputs) {
    const auto tensors =
        input == kAbsentInput ? absl::Span<const TensorInfo>() : context.list(input);
    arity.Append(tensors.size());
    flat.insert(flat.end(), tensors.begin(), tensors.end());
  }
  PROA_ASSIGN_OR_RETURN(const Op forward_op, op.As(forward));
  return InferOutputs(forward_op, {arity, flat.data()});
}

}  // namespace proa::phi
