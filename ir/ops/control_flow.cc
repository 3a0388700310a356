#include "proa/ir/ops/control_flow.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "proa/ir/core/infer.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

using ::proa::phi::Dim;
using ::proa::phi::TensorMeta;
using Types = absl::StatusOr<std::vector<Type>>;

absl::Status CheckCondition(absl::Span<const Value> values) {
  if (values.empty() || values[0].type().is_vector())
    return Invalid("needs a tensor as its condition");
  const TensorMeta& meta = values[0].meta();
  if (meta.dtype == phi::DType::kBool && !Differ(meta.numel(), 1)) return absl::OkStatus();
  return Invalid("its condition must be one bool, but is ", meta.dtype, " ", meta.ShapeString());
}

absl::StatusOr<std::vector<Value>> Yielded(const Block& block) {
  if (!YieldOp(block.back())) return Invalid("a region must end in a yield");
  PROA_RETURN_IF_ERROR(ResultTypes(*block.back()).status());
  return block.back()->operands();
}

// What is true of a tensor that is one or the other.
absl::StatusOr<TensorMeta> Join(const TensorMeta& a, const Type& other, size_t index) {
  if (other.is_vector()) return Invalid("value ", index, " must be a tensor, but is a list");
  const TensorMeta& b = other.meta();
  if (a.dtype != b.dtype)
    return Invalid("value ", index, " is ", a.dtype, " on one path and ", b.dtype, " on another");
  if (!a.ranked || !b.has_rank(a.rank())) return TensorMeta::Unranked(a.dtype);
  TensorMeta joined(a.dtype, a.dims, a.layout == b.layout ? a.layout : phi::Layout::kNchw);
  for (int i = 0; i < a.rank(); ++i) {
    if (a.dims[i] != b.dims[i]) joined.dims[i] = Dim::Unknown();
  }
  return joined;
}

// A symbol names one number, and a loop's value can have another in each round.
TensorMeta WithoutSymbols(TensorMeta meta) {
  std::ranges::replace_if(meta.dims, &Dim::is_symbol, Dim::Unknown());
  return meta;
}

// Widening only ever loses ranks, numbers and layouts, so this falls until a loop's types settle.
int Knowledge(const TensorMeta& meta) {
  return static_cast<int>(meta.ranked) + static_cast<int>(meta.layout == phi::Layout::kNhwc) +
         static_cast<int>(std::ranges::count_if(meta.dims, &Dim::is_number));
}

Types YieldTypes(const Operation& operation) {
  for (const Value operand : operation.operands()) {
    if (operand.type().is_vector()) return Invalid("cannot yield a list");
  }
  return std::vector<Type>();
}

Types IfTypes(const Operation& operation) {
  if (operation.operand_count() > 1)
    return Invalid("takes 1 operand, but has ", operation.operand_count());
  PROA_RETURN_IF_ERROR(CheckCondition(operation.operands()));
  if (operation.region(0).argument_count() + operation.region(1).argument_count() > 0) {
    return Invalid("its regions take no arguments");
  }
  PROA_ASSIGN_OR_RETURN(const std::vector<Value> a, Yielded(operation.region(0)));
  PROA_ASSIGN_OR_RETURN(const std::vector<Value> b, Yielded(operation.region(1)));
  if (a.size() != b.size())
    return Invalid("one branch yields ", a.size(), " values and the other ", b.size());
  std::vector<Type> types;
  for (size_t i = 0; i < a.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(TensorMeta joined, Join(a[i].meta(), b[i].type(), i));
    types.emplace_back(std::move(joined));
  }
  return types;
}

Types WhileTypes(const Operation& operation) {
  const Block& body = operation.region(0);
  const std::vector<Value> initial = operation.operands();
  PROA_RETURN_IF_ERROR(CheckCondition(initial));
  PROA_ASSIGN_OR_RETURN(const std::vector<Value> next, Yielded(body));
  if (next.size() != initial.size() || body.argument_count() + 1 != operation.operand_count()) {
    return Invalid("carries ", initial.size() - 1, " values, but its body takes ",
                   body.argument_count(), " and yields ", next.size(),
                   ", which must include a condition");
  }
  PROA_RETURN_IF_ERROR(CheckCondition(next));
  std::vector<Type> types;
  for (int i = 0; i < body.argument_count(); ++i) {
    if (body.argument(i).type().is_vector()) return Invalid("cannot carry a list");
    PROA_ASSIGN_OR_RETURN(TensorMeta joined,
                          Join(body.argument(i).meta(), initial[i + 1].type(), i));
    PROA_ASSIGN_OR_RETURN(joined, Join(joined, next[i + 1].type(), i));
    types.emplace_back(WithoutSymbols(std::move(joined)));
  }
  return types;
}

// The arguments are never narrowed again, so nested loops settle in polynomial time.
absl::Status InferBody(Operation& operation) {
  for (bool first = true;; first = false) {
    PROA_ASSIGN_OR_RETURN(const std::vector<Type> types, ResultTypes(operation));
    const Block& body = operation.region(0);
    bool settled = !first;
    for (int i = 0; i < body.argument_count(); ++i) {
      settled &= Knowledge(types[i].meta()) == Knowledge(body.argument(i).meta());
    }
    if (settled) return absl::OkStatus();
    for (int i = 0; i < body.argument_count(); ++i) body.argument(i).set_type(types[i]);
    PROA_RETURN_IF_ERROR(InferTypes(body));
  }
}

constexpr StructuralDef kYield = [] {
  StructuralDef def = DefineStructural<YieldAttrs>("cf", "yield", YieldTypes);
  def.terminator = true;
  return def;
}();

constexpr StructuralDef kIf = [] {
  StructuralDef def = DefineStructural<IfAttrs>("pd_op", "if", IfTypes);
  def.regions = 2;
  return def;
}();

constexpr StructuralDef kWhile = [] {
  StructuralDef def = DefineStructural<WhileAttrs>("pd_op", "while", WhileTypes);
  def.regions = 1;
  def.infer_regions = InferBody;
  return def;
}();

}  // namespace

const phi::OpDef& YieldAttrs::Def() { return kYield; }
const phi::OpDef& IfAttrs::Def() { return kIf; }
const phi::OpDef& WhileAttrs::Def() { return kWhile; }

absl::StatusOr<IfOp> IfOp::Build(Builder& builder, Value condition,
                                 std::unique_ptr<Block> then_block,
                                 std::unique_ptr<Block> else_block) {
  std::vector<std::unique_ptr<Block>> regions;
  regions.push_back(std::move(then_block));
  regions.push_back(std::move(else_block));
  return Wrap(builder.Create(IfAttrs{}, {condition}, std::move(regions)));
}

std::unique_ptr<Block> WhileOp::NewBody(Program& program, absl::Span<const Value> initial) {
  auto body = std::make_unique<Block>(program);
  for (const Value value : initial) {
    body->AddArgument(value.type().is_vector() ? value.type() : WithoutSymbols(value.meta()));
  }
  return body;
}

absl::StatusOr<WhileOp> WhileOp::Build(Builder& builder, Value condition,
                                       absl::Span<const Value> initial,
                                       std::unique_ptr<Block> body) {
  std::vector<Value> operands = {condition};
  operands.insert(operands.end(), initial.begin(), initial.end());
  std::vector<std::unique_ptr<Block>> regions;
  regions.push_back(std::move(body));
  return Wrap(builder.Create(WhileAttrs{}, operands, std::move(regions)));
}

void RegisterControlFlowOps(phi::OpRegistry& registry) {
  for (const StructuralDef* def : {&kYield, &kIf, &kWhile}) registry.Add(*def);
}

}  // namespace proa::ir
