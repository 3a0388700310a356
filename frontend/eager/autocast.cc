#include "proa/frontend/eager/autocast.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "proa/frontend/eager/placement.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::eager {
namespace {

using phi::DType;

std::shared_ptr<AutocastPolicy>& Current() {
  thread_local std::shared_ptr<AutocastPolicy> policy;
  return policy;
}

CastRule RuleOf(const AutocastPolicy& policy, const phi::OpDef& def) {
  // A cast that went through another dtype would be rounded twice, and a view of a cast is no view.
  if (phi::ConvertsItself(def) || def.has(phi::Trait::kShapeOnly) || def.has(phi::Trait::kView))
    return CastRule::kKeep;
  const auto found = policy.rules.find(&def);
  return found == policy.rules.end() ? policy.otherwise : found->second;
}

// Mutable attributes, such as a scale in a tensor, keep their precision.
absl::InlinedVector<phi::Operand*, 4> Floats(const phi::OpDef& def, phi::OperandLists& inputs) {
  absl::InlinedVector<phi::Operand*, 4> floats;
  for (size_t i = 0; i < std::min(inputs.size(), def.inputs.size()); ++i) {
    const phi::OperandKind kind = def.inputs[i].kind;
    if (kind != phi::OperandKind::kTensor && kind != phi::OperandKind::kTensorList) continue;
    for (phi::Operand& input : inputs[i]) {
      if (phi::Widened(input.dtype()) == DType::kFloat32) floats.push_back(&input);
    }
  }
  return floats;
}

}  // namespace

const std::shared_ptr<AutocastPolicy>& CurrentAutocast() { return Current(); }

void SetAutocast(std::shared_ptr<AutocastPolicy> policy) { Current() = std::move(policy); }

phi::OperandLists CastingEmitter::Emit(const phi::Op& op, absl::Span<const phi::OperandList> inputs,
                                       phi::OutputSet wanted) {
  const AutocastPolicy* policy = Current().get();
  const CastRule rule = policy == nullptr ? CastRule::kKeep : RuleOf(*policy, op.def());
  if (rule == CastRule::kKeep || (policy->gpu_only && !DeviceOfCall(op, inputs).is_gpu()))
    return next_.Emit(op, inputs, wanted);

  phi::OperandLists cast(inputs.begin(), inputs.end());
  const auto floats = Floats(op.def(), cast);
  const bool are_alike = std::ranges::all_of(
      floats, [&](const phi::Operand* each) { return each->dtype() == floats[0]->dtype(); });
  if (rule == CastRule::kPromote && are_alike) return next_.Emit(op, inputs, wanted);
  const DType dtype = rule == CastRule::kNarrow ? policy->dtype : DType::kFloat32;
  for (phi::Operand* input : floats) {
    if (input->dtype() != dtype)
      *input = next_.Emit(phi::CastAttrs{.dtype = dtype}, {{*input}}, 1)[0][0];
  }
  return next_.Emit(op, cast, wanted);
}

}  // namespace proa::eager
