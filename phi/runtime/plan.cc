#include "proa/phi/runtime/plan.h"

#include "absl/strings/str_cat.h"

namespace proa::phi {

std::string Step::Describe() const {
  return location.empty() ? std::string(op.name()) : absl::StrCat(op.name(), " (", location, ")");
}

void ForEachStep(const Routine& routine, absl::FunctionRef<void(const Step&)> visit) {
  for (const Instruction& instruction : routine.instructions) {
    if (const auto* segment = std::get_if<Segment>(&instruction.action)) {
      for (const Step& step : segment->steps) visit(step);
    } else if (const auto* branch = std::get_if<Branch>(&instruction.action)) {
      ForEachStep(branch->then_routine, visit);
      ForEachStep(branch->else_routine, visit);
    } else {
      ForEachStep(std::get<Loop>(instruction.action).body, visit);
    }
  }
}

std::vector<ValueId> Step::ShapeDecidingInputs() const {
  std::vector<ValueId> deciding;
  for (int i = 0; i < input_arity.size(); ++i) {
    if (!op.def().inputs[i].decides_shape) continue;
    const absl::Span<const ValueId> list = Operands(input_arity, inputs.data()).list(i);
    deciding.insert(deciding.end(), list.begin(), list.end());
  }
  return deciding;
}

}  // namespace proa::phi
