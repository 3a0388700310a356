#include "proa/frontend/jit/shared_outputs.h"

#include <algorithm>
#include <iterator>
#include <ranges>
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
  absl::flat_hash_map<const ViewStep*, size_t> known;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]->view == nullptr) continue;
    const CellPtr& base = outputs[i]->view->base;
    const auto source = std::ranges::find(sources, base);
    Step::From from = Step::From::kInput;
    size_t index = source - sources.begin();
    if (source == sources.end()) {
      if (sharers[base] == 1) continue;
      if (!places.contains(base)) places[base] = add_result(value_of(base));
      from = Step::From::kResult;
      index = places[base];
    }
    std::vector<const ViewStep*> chain;
    for (const ViewStep* taken = outputs[i]->view.get(); taken != nullptr;
         taken = taken->previous.get()) {
      chain.push_back(taken);
    }
    for (const ViewStep* taken : std::views::reverse(chain)) {
      const auto [place, is_new] = known.try_emplace(taken, steps_.size());
      if (is_new) {
        Step& step = steps_.emplace_back(
            Step{from, index, taken->retake, taken->op, {}, taken->member, taken->recorded});
        for (const std::vector<ir::Value>& list : taken->operands) {
          std::ranges::transform(list, std::back_inserter(step.operands.emplace_back()),
                                 add_result);
        }
      }
      from = Step::From::kStep;
      index = place->second;
    }
    views_.emplace_back(i, index);
  }
}

phi::Operand SharedOutputs::Take(const Step& step, const phi::Operand& x,
                                 const std::vector<phi::Operand>& results) {
  const eager::GradMode mode(step.recorded);
  if (!step.op) return step.retake(x);
  const phi::Op& op = *step.op;
  phi::OperandLists operands = {{x}};
  for (const std::vector<size_t>& list : step.operands) {
    operands.emplace_back();
    for (const size_t place : list) operands.back().push_back(results[place]);
  }
  return eager::Dispatcher().Emit(op, operands, 0)[0][step.member];
}

void SharedOutputs::Restore(const std::vector<phi::Operand>& inputs,
                            std::vector<phi::Operand>& results) const {
  std::vector<phi::Operand> taken;
  for (const Step& step : steps_) {
    const std::vector<phi::Operand>& from = step.from == Step::From::kInput    ? inputs
                                            : step.from == Step::From::kResult ? results
                                                                               : taken;
    phi::Operand view = Take(step, from[step.index], results);
    taken.push_back(std::move(view));
  }
  for (const auto& [output, step] : views_) {
    const eager::Variable& view = eager::Concrete(taken[step]);
    eager::Variable& result = eager::Concrete(results[output]);
    result.set_array(view.array());
    const eager::GradMode follows_writes(view.group() != nullptr);
    result.MarkViewOf(view);
  }
}

}  // namespace proa::jit
