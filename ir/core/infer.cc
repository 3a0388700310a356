#include "proa/ir/core/infer.h"

#include <utility>

#include "absl/container/inlined_vector.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

using ::proa::phi::OperandKind;

absl::StatusOr<std::vector<Type>> RunShapeRule(const Operation& operation) {
  const phi::OpDef& def = operation.def();
  phi::Arity arity;
  absl::InlinedVector<phi::TensorInfo, 4> inputs;
  for (int i = 0; i < operation.operand_count(); ++i) {
    const Value operand = operation.operand(i);
    arity.Append(operand ? operand.type().tensors().size() : 0);
    if (!operand || i >= std::ssize(def.inputs)) continue;
    const bool wants_list = def.inputs[i].kind == OperandKind::kTensorList;
    if (def.inputs[i].kind != OperandKind::kIntArray && operand.type().is_vector() != wants_list) {
      return Invalid("input '", def.inputs[i].name, "' must be ",
                     wants_list ? "a list, but is a tensor" : "a tensor, but is a list");
    }
    inputs.insert(inputs.end(), operand.type().tensors().begin(), operand.type().tensors().end());
  }
  PROA_ASSIGN_OR_RETURN(const phi::OutputInfos outputs,
                        InferOutputs(operation.op(), {arity, inputs.data()}));
  std::vector<Type> types;
  types.reserve(def.outputs.size());
  for (int i = 0; i < outputs.arity.size(); ++i) {
    const bool is_list = def.outputs[i].kind == OperandKind::kTensorList;
    types.push_back(is_list ? Type::Vector(outputs.view().list(i)) : outputs.view()[i]);
  }
  return types;
}

absl::StatusOr<std::vector<Type>> CheckAndInfer(const Operation& operation) {
  const StructuralDef* structural = AsStructural(operation.def());
  const int regions = structural == nullptr ? 0 : structural->regions;
  if (operation.region_count() != regions) {
    return Invalid("must have ", regions, " regions, but has ", operation.region_count());
  }
  if (structural == nullptr) return RunShapeRule(operation);
  for (int i = 0; i < operation.operand_count(); ++i) {
    if (!operation.operand(i)) return Invalid("operand ", i, " is missing");
  }
  return structural->result_types(operation);
}

}  // namespace

const StructuralDef* AsStructural(const phi::OpDef& def) {
  return def.has(phi::Trait::kStructural) ? static_cast<const StructuralDef*>(&def) : nullptr;
}

absl::StatusOr<std::vector<Type>> ResultTypes(const Operation& operation) {
  absl::StatusOr<std::vector<Type>> types = CheckAndInfer(operation);
  if (!types.ok()) return WithContext(types.status(), operation.Describe());
  return types;
}

absl::Status InferTypes(Operation& operation) {
  const StructuralDef* structural = AsStructural(operation.def());
  if (structural != nullptr && structural->infer_regions != nullptr) {
    PROA_RETURN_IF_ERROR(structural->infer_regions(operation));
  } else {
    for (int i = 0; i < operation.region_count(); ++i)
      PROA_RETURN_IF_ERROR(InferTypes(operation.region(i)));
  }
  PROA_ASSIGN_OR_RETURN(std::vector<Type> types, ResultTypes(operation));
  if (std::ssize(types) != operation.result_count()) {
    return Invalid(operation.Describe(), ": must have ", types.size(), " results, but has ",
                   operation.result_count());
  }
  operation.SetInferredTypes(std::move(types));
  return absl::OkStatus();
}

absl::Status InferTypes(const Block& block) {
  for (Operation* operation : block) PROA_RETURN_IF_ERROR(InferTypes(*operation));
  return absl::OkStatus();
}

}  // namespace proa::ir
