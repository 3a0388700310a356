#include "proa/frontend/formats/stand_ins.h"

#include <algorithm>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::Value;

// Paddle 2's stand-in holds this number. Paddle 3's is a zero of rank 0.
constexpr float kNoValue = 1.77113e27F;

bool IsStandIn(Value value) {
  const ir::Operation* source = value.defining_op();
  while (source != nullptr && source->is<phi::AssignAttrs>()) {
    source = source->operand(0).defining_op();
  }
  if (source == nullptr) return false;
  if (source->is<phi::AssignValueAttrs>()) {
    const auto& values = source->op().as<phi::AssignValueAttrs>().values;
    return values.size() == 1 && values[0].as<float>() == kNoValue;
  }
  if (!source->is<phi::FullAttrs>()) return false;
  const auto& full = source->op().as<phi::FullAttrs>();
  return full.value.as<float>() == kNoValue || (full.shape.empty() && full.value.as<double>() == 0);
}

absl::Status MatchTo(const ir::Operation& other, ir::Operation& yield) {
  ir::Builder builder(*yield.block());
  builder.InsertBefore(&yield);
  builder.set_location(yield.location());
  for (int i = 0; i < std::min(yield.operand_count(), other.operand_count()); ++i) {
    // A zero of integers may be the program's own.
    if (!IsFloat(yield.operand(i).meta().dtype)) continue;
    PROA_ASSIGN_OR_RETURN(const Value value,
                          CastIfStandIn(builder, yield.operand(i), other.operand(i).meta().dtype));
    yield.set_operand(i, value);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Value> CastIfStandIn(ir::Builder& builder, Value value, phi::DType dtype) {
  if (!IsStandIn(value) || dtype == value.meta().dtype || dtype == phi::DType::kUndefined) {
    return value;
  }
  return builder.Apply(phi::CastAttrs{.dtype = dtype}, {value});
}

absl::Status MatchStandIns(ir::Block& a, ir::Block& b) {
  PROA_RETURN_IF_ERROR(MatchTo(*a.back(), *b.back()));
  return MatchTo(*b.back(), *a.back());
}

}  // namespace proa::formats
