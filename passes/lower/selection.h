#ifndef PROA_PASSES_LOWER_SELECTION_H_
#define PROA_PASSES_LOWER_SELECTION_H_

#include <vector>

#include "proa/phi/core/kernel.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

// What is known of a step's operands when its kernel is chosen. The step must outlive it.
class StepOperands {
 public:
  StepOperands(const phi::Plan& plan, const phi::Step& step) : step_(step) {
    for (const auto* ids : {&step.inputs, &step.outputs}) {
      for (const phi::ValueId id : *ids)
        all_.push_back({plan.values[id].meta, plan.values[id].constant, plan.values[id].used});
    }
  }

  phi::PrepareArgs Args(phi::Team& team) const {
    return {step_.op,
            {step_.input_arity, all_.data()},
            {step_.output_arity, all_.data() + step_.inputs.size()},
            team};
  }

 private:
  const phi::Step& step_;
  std::vector<phi::StaticOperand> all_;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_LOWER_SELECTION_H_
