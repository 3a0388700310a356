#include "proa/frontend/jit/shared_outputs.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"

namespace proa::jit {

SharedOutputs::SharedOutputs(const std::vector<CellPtr>& sources,
                             const std::vector<CellPtr>& outputs,
                             absl::FunctionRef<ir::Value(const CellPtr&)> value_of,
                             std::vector<ir::Value>& results) {
  absl::flat_hash_map<CellPtr, int> sharers;
  absl::flat_hash_map<CellPtr, size_t> places;
  for (size_t i = 0; i < outputs.size(); ++i) {
    ++sharers[outputs[i]->view ? outputs[i]->view->base : outputs[i]];
    places.try_emplace(outputs[i], i);
  }
  const auto add_result = [&](ir::Value value) {
    results.push_back(value);
    return results.size() - 1;
  };
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]->view == nullptr) continue;
    const CellPtr& base = outputs[i]->view->base;
    const auto source = std::ranges::find(sources, base);
    View view{.output = i, .is_of_input = source != sources.end()};
    if (view.is_of_input) {
      view.base = source - sources.begin();
    } else if (sharers[base] > 1) {
      if (!places.contains(base)) places[base] = add_result(value_of(base));
      view.base = places[base];
    } else {
      continue;
    }
    for (const ViewStep* taken = outputs[i]->view.get(); taken != nullptr;
         taken = taken->previous.get()) {
      Step& step = view.steps.emplace_back(
          Step{taken->retake, taken->op, {}, taken->member, taken->recorded});
      for (const std::vector<ir::Value>& list : taken->operands) {
        std::ranges::transform(list, std::back_inserter(step.operands.emplace_back()), add_result);
      }
    }
    std::ranges::reverse(view.steps);
    views_.push_back(std::move(view));
  }
}

void SharedOutputs::Restore(const std::vector<phi::Operand>& inputs,
                            std::vector<phi::Operand>& results) const {
  for (const View& view : views_) {
    const phi::Operand& base = (view.is_of_input ? inputs : results)[view.base];
    phi::Operand x = base;
    for (const Step& step : view.steps) {
      const eager::GradMode mode(step.recorded);
      if (!step.op) {
        x = step.retake(x);
        continue;
      }
      const phi::Op& op = *step.op;
      phi::OperandLists operands = {{x}};
      for (const std::vector<size_t>& list : step.operands) {
        operands.emplace_back();
        for (const size_t place : list) operands.back().push_back(results[place]);
      }
      x = eager::Dispatcher().Emit(op, operands, 0)[0][step.member];
    }
    const eager::Variable& taken = eager::Concrete(x);
    if (taken.array().buffer != eager::Concrete(base).array().buffer) continue;
    eager::Variable& result = eager::Concrete(results[view.output]);
    result.set_array(taken.array());
    const eager::GradMode follows_writes(taken.group() != nullptr);
    result.MarkViewOf(taken);
  }
}

}  // namespace proa::jit
