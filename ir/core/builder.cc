#include "proa/ir/core/builder.h"

#include <algorithm>

#include "proa/ir/core/infer.h"
#include "proa/phi/core/status.h"

namespace proa::ir {

absl::StatusOr<Operation*> Builder::Create(phi::Op op, absl::Span<const Value> operands,
                                           std::vector<std::unique_ptr<Block>> regions) {
  std::vector<Value> padded(operands.begin(), operands.end());
  padded.resize(std::max(padded.size(), op.def().inputs.size()));
  std::unique_ptr<Operation> operation(
      new Operation(std::move(op), padded, std::move(regions), location_));
  operation->MoveTo(*block_, next_);

  const StructuralDef* structural = AsStructural(operation->def());
  if (structural != nullptr && structural->infer_regions != nullptr) {
    PROA_RETURN_IF_ERROR(structural->infer_regions(*operation));
  }
  PROA_ASSIGN_OR_RETURN(std::vector<Type> types, ResultTypes(*operation));
  for (Type& type : types) operation->AddResult(std::move(type));
  Created(operation.get());
  return operation.release();
}

absl::StatusOr<Value> Builder::Apply(phi::Op op, absl::Span<const Value> operands) {
  PROA_ASSIGN_OR_RETURN(const Operation* operation, Create(std::move(op), operands));
  return operation->result();
}

absl::StatusOr<Operation*> Builder::Declare(phi::Op op, Type type) {
  std::unique_ptr<Operation> operation(new Operation(std::move(op), {}, {}, location_));
  operation->MoveTo(*block_, next_);
  operation->AddResult(std::move(type));
  PROA_RETURN_IF_ERROR(InferTypes(*operation));
  Created(operation.get());
  return operation.release();
}

}  // namespace proa::ir
