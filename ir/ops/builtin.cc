#include "proa/ir/ops/builtin.h"

#include <array>

#include "proa/ir/core/infer.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

using ::proa::phi::AttributeDef;
using ::proa::phi::DefineAttribute;
using ::proa::phi::Trait;
using Types = absl::StatusOr<std::vector<Type>>;

absl::Status CheckOperandCount(const Operation& operation, int count) {
  if (operation.operand_count() == count) return absl::OkStatus();
  return Invalid("takes ", count, " operands, but has ", operation.operand_count());
}

absl::Status CheckOneOperand(const Operation& operation, bool vector) {
  PROA_RETURN_IF_ERROR(CheckOperandCount(operation, 1));
  if (operation.operand(0).type().is_vector() == vector) return absl::OkStatus();
  return Invalid("its operand must be ", vector ? "a list" : "a tensor");
}

Types DeclaredType(const Operation& operation) {
  PROA_RETURN_IF_ERROR(CheckOperandCount(operation, 0));
  if (operation.result_count() != 1 || operation.result().type().is_vector()) {
    return Invalid("needs one result, with a stated tensor type");
  }
  phi::TensorMeta meta = operation.result().meta();
  phi::Shape known;
  for (phi::Dim& dim : meta.dims) {
    known.push_back(dim.is_number() ? dim.number() : 1);
    // Nothing checks that two inputs agree, so a symbol that they share must not be trusted.
    if (!dim.is_number()) dim = phi::Dim::Unknown();
  }
  PROA_RETURN_IF_ERROR(CheckedBytes(meta.dtype, known).status());
  return std::vector<Type>{meta};
}

Types ParameterType(const Operation& operation) {
  PROA_ASSIGN_OR_RETURN(std::vector<Type> types, DeclaredType(operation));
  if (!types[0].meta().shape())
    return Invalid("its shape ", types[0].meta().ShapeString(), " must be known");
  return types;
}

Types FetchType(const Operation& operation) {
  PROA_RETURN_IF_ERROR(CheckOneOperand(operation, false));
  return std::vector<Type>();
}

Types ConstantType(const Operation& operation) {
  PROA_RETURN_IF_ERROR(CheckOperandCount(operation, 0));
  const phi::Tensor& value = operation.op().as<ConstantAttrs>().value;
  if (!value.defined()) return Invalid("has no value");
  return std::vector<Type>{value.view().info()};
}

Types CombineType(const Operation& operation) {
  std::vector<phi::TensorInfo> members;
  for (const Value operand : operation.operands()) {
    if (operand.type().is_vector()) return Invalid("a list cannot hold a list");
    members.push_back(operand.type().tensors()[0]);
  }
  return std::vector{Type::Vector(members)};
}

Types UnpackTypes(const Operation& operation) {
  PROA_RETURN_IF_ERROR(CheckOneOperand(operation, true));
  const absl::Span<const phi::TensorInfo> members = operation.operand(0).type().tensors();
  return std::vector<Type>(members.begin(), members.end());
}

Types MemberType(const Operation& operation) {
  PROA_RETURN_IF_ERROR(CheckOneOperand(operation, true));
  const absl::Span<const phi::TensorInfo> members = operation.operand(0).type().tensors();
  const int32_t index = operation.op().as<MemberAttrs>().index;
  if (index < 0 || index >= std::ssize(members)) {
    return Invalid("index ", index, " is out of range for a list of ", members.size());
  }
  return std::vector<Type>{members[index]};
}

template <typename Attrs>
constexpr std::array kName = {DefineAttribute<Attrs, &Attrs::name>("name", "str", true)};
constexpr std::array kValue = {
    DefineAttribute<ConstantAttrs, &ConstantAttrs::value>("value", "tensor", true)};
constexpr std::array kIndex = {
    DefineAttribute<MemberAttrs, &MemberAttrs::index>("index", "i32", true)};

template <typename Attrs>
constexpr StructuralDef Define(std::string_view dialect, std::string_view name,
                               absl::Span<const AttributeDef> attributes,
                               Types (*types)(const Operation&)) {
  StructuralDef def = DefineStructural<Attrs>(dialect, name, types);
  def.attributes = attributes;
  return def;
}

// The program's interface stays whole, whether or not it is used.
constexpr StructuralDef OfInterface(StructuralDef def) {
  def.traits |= TraitSet(Trait::kEffect);
  def.top_level = true;
  return def;
}

constexpr StructuralDef AtTopLevel(StructuralDef def) {
  def.top_level = true;
  return def;
}

constexpr auto kData =
    OfInterface(Define<DataAttrs>("pd_op", "data", kName<DataAttrs>, DeclaredType));
constexpr auto kFetch =
    OfInterface(Define<FetchAttrs>("pd_op", "fetch", kName<FetchAttrs>, FetchType));
constexpr auto kParameter = AtTopLevel(
    Define<ParameterAttrs>("builtin", "parameter", kName<ParameterAttrs>, ParameterType));
constexpr auto kConstant = Define<ConstantAttrs>("builtin", "constant", kValue, ConstantType);
constexpr auto kCombine = Define<CombineAttrs>("builtin", "combine", {}, CombineType);
constexpr auto kUnpack = Define<UnpackAttrs>("builtin", "split", {}, UnpackTypes);
constexpr auto kMember = Define<MemberAttrs>("builtin", "slice", kIndex, MemberType);

}  // namespace

const phi::OpDef& DataAttrs::Def() { return kData; }
const phi::OpDef& FetchAttrs::Def() { return kFetch; }
const phi::OpDef& ParameterAttrs::Def() { return kParameter; }
const phi::OpDef& ConstantAttrs::Def() { return kConstant; }
const phi::OpDef& CombineAttrs::Def() { return kCombine; }
const phi::OpDef& UnpackAttrs::Def() { return kUnpack; }
const phi::OpDef& MemberAttrs::Def() { return kMember; }

void RegisterBuiltinOps(phi::OpRegistry& registry) {
  for (const StructuralDef* def :
       {&kData, &kFetch, &kParameter, &kConstant, &kCombine, &kUnpack, &kMember}) {
    registry.Add(*def);
  }
}

}  // namespace proa::ir
