#include "proa/frontend/jit/run_on_tape.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/variable.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/autodiff/detach.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_math.h"
#include "proa/phi/runtime/interrupts.h"

namespace proa::jit {
namespace {

using ::proa::phi::Operand;
using ::proa::phi::OperandList;
using ::proa::phi::OperandLists;
using ValueSet = absl::flat_hash_set<ir::Value>;

struct Step {
  const ir::Operation* operation;
  std::vector<ir::Value> last_uses;  // Values of the same block that nothing later reads.
};

// The operations of `block` that lead to `live` or to its yield, or that have an effect.
std::vector<Step> Schedule(const ir::Block& block, ValueSet live) {
  std::vector<Step> steps;
  for (const ir::Operation* operation = block.back(); operation != nullptr;
       operation = operation->previous()) {
    const auto is_live = [&](ir::Value result) { return live.contains(result); };
    const bool is_interface = operation->is<ir::DataAttrs>() || operation->is<ir::FetchAttrs>();
    const bool always_runs =
        operation->is<ir::YieldAttrs>() || (ir::HasEffect(*operation) && !is_interface);
    if (!always_runs && std::ranges::none_of(operation->results(), is_live)) continue;
    Step& step = steps.emplace_back(operation);
    const auto note_uses = [&](const ir::Operation* user) {
      for (const ir::Value operand : user->operands()) {
        if (operand && operand.block() == &block && live.insert(operand).second)
          step.last_uses.push_back(operand);
      }
    };
    note_uses(operation);
    for (int i = 0; i < operation->region_count(); ++i) operation->region(i).Walk(note_uses);
  }
  std::ranges::reverse(steps);
  return steps;
}

bool IsTrue(const OperandList& condition) {
  const phi::Tensor flag = eager::ToTensor(condition[0]);
  if (flag.numel() != 1) {
    throw Error(Invalid("a condition must have one element, but its shape is ",
                        phi::ToString(flag.shape())));
  }
  return flag.view().ScalarAt(0).as<bool>();
}

// See passes::DetachAttrs.
Operand Detached(const OperandLists& operands) {
  Operand result = eager::FromArray(eager::Concrete(operands[0][0]).array());
  if (operands.size() > 1)
    eager::Concrete(result).set_history(eager::Concrete(operands[1][0]).edge());
  return result;
}

class Run {
 public:
  Run(const ir::Program& program, absl::FunctionRef<Operand(int)> input)
      : program_(program), input_(input) {
    for (const ir::DataOp data : ir::TopLevel<ir::DataOp>(program)) {
      inputs_.try_emplace(data.operation(), static_cast<int>(inputs_.size()));
    }
  }

  std::vector<Operand> Outputs(const std::vector<bool>& wanted) {
    const std::vector<ir::FetchOp> fetches = ir::TopLevel<ir::FetchOp>(program_);
    for (size_t i = 0; i < fetches.size(); ++i) {
      if (wanted[i]) fetched_.insert(fetches[i].x());
    }
    Perform(Schedule(program_.body(), fetched_));
    std::vector<Operand> outputs(fetches.size());
    for (size_t i = 0; i < fetches.size(); ++i) {
      if (!wanted[i]) continue;
      const Operand& value = values_.at(fetches[i].x())[0];
      const bool is_first = fetched_.erase(fetches[i].x()) > 0;
      outputs[i] = is_first ? value : math::Assign(value);
    }
    return outputs;
  }

 private:
  // Gives what the last step gives, which in a region is what that yields.
  OperandLists Perform(const std::vector<Step>& steps) {
    OperandLists results;
    for (const auto& [operation, last_uses] : steps) {
      OperandLists operands;
      for (const ir::Value operand : operation->operands()) {
        operands.push_back(operand ? values_.at(operand) : OperandList());
      }
      results = Apply(*operation, std::move(operands));
      for (const ir::Value result : operation->results()) {
        OperandList& value = values_[result] = std::move(results[result.index()]);
        if (fetched_.contains(result)) value = {math::Assign(value[0])};
      }
      for (const ir::Value value : last_uses) values_.erase(value);
    }
    return results;
  }

  OperandLists PerformRegion(const ir::Block& region) {
    const auto [schedule, is_new] = regions_.try_emplace(&region);
    if (is_new) schedule->second = Schedule(region, {});
    return Perform(schedule->second);
  }

  OperandLists Loop(const ir::Block& body, OperandLists values) {
    while (IsTrue(values[0])) {
      for (int i = 0; i < body.argument_count(); ++i) {
        values_[body.argument(i)] = std::move(values[i + 1]);
      }
      values = PerformRegion(body);
      interrupts_.Poll();
    }
    values.erase(values.begin());
    return values;
  }

  OperandLists Apply(const ir::Operation& operation, OperandLists operands) {
    if (operation.is<ir::DataAttrs>()) return {{input_(inputs_.at(&operation))}};
    if (operation.is<ir::ConstantAttrs>()) {
      return {{eager::Dispatcher().Constant(operation.op().as<ir::ConstantAttrs>().value)}};
    }
    if (operation.is<ir::YieldAttrs>()) return operands;
    if (operation.is<ir::IfAttrs>())
      return PerformRegion(operation.region(IsTrue(operands[0]) ? 0 : 1));
    if (operation.is<ir::WhileAttrs>()) return Loop(operation.region(0), std::move(operands));
    if (operation.is<passes::DetachAttrs>()) return {{Detached(operands)}};
    if (operation.is<ir::MemberAttrs>()) {
      return {{operands[0][operation.op().as<ir::MemberAttrs>().index]}};
    }
    OperandLists results;
    if (operation.is<ir::CombineAttrs>()) {
      OperandList& members = results.emplace_back();
      for (const OperandList& operand : operands) members.push_back(operand[0]);
    } else if (operation.is<ir::UnpackAttrs>()) {
      for (const Operand& member : operands[0]) results.push_back({member});
    } else {
      phi::OutputSet used = 0;
      for (const ir::Value result : operation.results())
        used |= result.used() ? 1U << result.index() : 0;
      results = eager::Dispatcher().Emit(operation.op(), operands, used);
    }
    return results;
  }

  const ir::Program& program_;
  absl::FunctionRef<Operand(int)> input_;
  absl::flat_hash_map<const ir::Operation*, int> inputs_;
  ValueSet fetched_;
  phi::InterruptPoller interrupts_;
  absl::flat_hash_map<ir::Value, OperandList> values_;
  absl::node_hash_map<const ir::Block*, std::vector<Step>> regions_;
};

}  // namespace

std::vector<Operand> RunOnTape(const ir::Program& program, absl::FunctionRef<Operand(int)> input,
                               const std::vector<bool>& wanted) {
  // A program does not say where its new tensors were made. From the host, they can join an op on
  // any device.
  const eager::DeviceScope on_host(phi::Device::kCpu);
  return Run(program, input).Outputs(wanted);
}

}  // namespace proa::jit
