#include "proa/phi/ops/support/shared_rules.h"

#include <utility>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

absl::Status BroadcastAs(DType dtype, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, 1, 0));
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Broadcast(context.input(0), context.input(1)));
  out.dtype = dtype;
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

}  // namespace

absl::Status SameAsInput(ShapeContext& context) {
  context.AddOutput(context.input(0));
  return absl::OkStatus();
}

absl::Status TestInput(ShapeContext& context) {
  TensorMeta out = context.input(0);
  out.dtype = DType::kBool;
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status BroadcastInputs(ShapeContext& context) {
  return BroadcastAs(context.input(0).dtype, context);
}

absl::Status CompareInputs(ShapeContext& context) { return BroadcastAs(DType::kBool, context); }

absl::Status CheckSameDType(const ShapeContext& context, int input, int like) {
  const DType wanted = context.input(like).dtype;
  for (const TensorInfo& tensor : context.list(input)) {
    if (tensor.meta.dtype != wanted) {
      return Invalid("input '", context.def().inputs[input].name, "' is ", tensor.meta.dtype,
                     ", but must be ", wanted, " as input '", context.def().inputs[like].name,
                     "' is");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckRank(const ShapeContext& context, int input, int rank) {
  for (const TensorInfo& tensor : context.list(input)) {
    if (tensor.meta.ranked && tensor.meta.rank() != rank) {
      return Invalid("input '", context.def().inputs[input].name, "' must have rank ", rank,
                     ", but has shape ", tensor.meta.ShapeString());
    }
  }
  return absl::OkStatus();
}

}  // namespace proa::phi
