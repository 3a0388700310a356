#include "proa/passes/autodiff/activity.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/passes/autodiff/detach.h"

namespace proa::passes {
namespace {

using Flow = absl::FunctionRef<void(Slot from, Slot to)>;
using Graph = absl::flat_hash_map<Slot, std::vector<Slot>>;

// The member number of a made-up slot at which many flows meet, which keeps their count linear.
constexpr int kJunction = -1;
// The same between an op's integers, which must not be reached from its floats.
constexpr int kIntegerJunction = -2;

bool IsDifferentiable(Slot slot) {
  if (slot.member < 0) return slot.member == kJunction;
  return passes::IsDifferentiable(slot.meta().dtype);
}

void StructuralFlows(const ir::Operation& operation, Flow flow) {
  for (const ir::Value result : operation.results()) {
    const int i = result.index();
    if (operation.is<ir::CombineAttrs>()) {
      for (int j = 0; j < operation.operand_count(); ++j) flow({operation.operand(j)}, {result, j});
    } else if (operation.is<ir::UnpackAttrs>()) {
      flow({operation.operand(0), i}, {result});
    } else if (operation.is<ir::MemberAttrs>()) {
      flow({operation.operand(0), operation.op().as<ir::MemberAttrs>().index}, {result});
    } else if (operation.is<DetachAttrs>()) {
      if (operation.operand_count() > 1) flow({operation.operand(1)}, {result});
    } else if (operation.is<ir::IfAttrs>()) {
      for (const int branch : {0, 1}) flow({operation.region(branch).back()->operand(i)}, {result});
    } else if (operation.is<ir::WhileAttrs>()) {
      const Slot carried{result, kJunction};
      flow({operation.operand(i + 1)}, carried);
      flow({operation.region(0).back()->operand(i + 1)}, carried);
      flow(carried, {operation.region(0).argument(i)});
      flow(carried, {result});
    }
  }
}

void OpFlows(const ir::Operation& operation, const phi::RuleRegistry& rules, int kind, Flow flow) {
  const phi::GradientRule* rule = rules.GradientOf(operation.def());
  if (operation.result_count() == 0 || (rule != nullptr && rule->run == nullptr)) return;
  const Slot junction{operation.result(), kind};
  for (int i = 0; i < operation.operand_count(); ++i) {
    // As in Paddle, a mutable attribute takes no gradient.
    if (operation.def().inputs[i].kind == phi::OperandKind::kScalar) continue;
    for (int j = 0; j < SlotCount(operation.operand(i)); ++j)
      flow({operation.operand(i), j}, junction);
  }
  for (const ir::Value result : operation.results()) {
    for (int j = 0; j < SlotCount(result); ++j) flow(junction, {result, j});
  }
}

void ForEachFlow(const ir::Operation& operation, const phi::RuleRegistry& rules, bool of_integers,
                 Flow flow) {
  const phi::OpDef& def = operation.def();
  // An op with no rule is an error for floats. Integers, as in a bitwise op, just stop there.
  const bool passes_integers =
      of_integers && (def.has(phi::Trait::kStructural) || rules.GradientOf(def) != nullptr ||
                      rules.DecompositionOf(def) != nullptr);
  const auto filtered = [&](Slot from, Slot to) {
    if (IsDifferentiable(from) ? IsDifferentiable(to) : passes_integers) flow(from, to);
  };
  if (def.has(phi::Trait::kStructural)) return StructuralFlows(operation, filtered);
  OpFlows(operation, rules, kJunction, filtered);
  if (!passes_integers) return;
  OpFlows(operation, rules, kIntegerJunction, [&](Slot from, Slot to) {
    if (!IsDifferentiable(from) && !IsDifferentiable(to)) flow(from, to);
  });
}

absl::flat_hash_set<Slot> Reachable(const Graph& graph, absl::Span<const ir::Value> starts,
                                    const GradientRequest& request) {
  absl::flat_hash_set<Slot> reached;
  std::vector<Slot> pending;
  for (const ir::Value start : starts) {
    if (start) pending.push_back({start});
  }
  while (!pending.empty()) {
    const Slot slot = pending.back();
    pending.pop_back();
    const bool stopped = slot.member >= 0 && request.stop_gradient.contains(slot.value);
    if (stopped || !(request.of_integers || IsDifferentiable(slot)) || !reached.insert(slot).second)
      continue;
    if (const auto next = graph.find(slot); next != graph.end()) {
      pending.insert(pending.end(), next->second.begin(), next->second.end());
    }
  }
  return reached;
}

// What each slot flows into, and what flows into it.
std::pair<Graph, Graph> FlowGraphs(absl::Span<const ir::Block* const> blocks,
                                   const phi::RuleRegistry& rules, bool of_integers) {
  Graph forward;
  Graph backward;
  for (const ir::Block* block : blocks) {
    block->Walk([&](const ir::Operation* operation) {
      ForEachFlow(*operation, rules, of_integers, [&](Slot from, Slot to) {
        forward[from].push_back(to);
        backward[to].push_back(from);
      });
    });
  }
  return {std::move(forward), std::move(backward)};
}

absl::flat_hash_map<Slot, int> FirstPlaces(absl::Span<const ir::Value> values) {
  absl::flat_hash_map<Slot, int> places;
  for (int i = 0; i < std::ssize(values); ++i) places.try_emplace(Slot{values[i]}, i);
  return places;
}

}  // namespace

Activity::Activity(absl::Span<const ir::Block* const> blocks, const phi::RuleRegistry& rules,
                   const GradientRequest& request)
    : rules_(rules), of_integers_(request.of_integers) {
  const auto [forward, backward] = FlowGraphs(blocks, rules, of_integers_);
  active_ = Reachable(forward, request.inputs, request);
  const absl::flat_hash_set<Slot> useful = Reachable(backward, request.outputs, request);
  absl::erase_if(active_, [&](Slot slot) { return !useful.contains(slot); });
}

bool Activity::flows_through(const ir::Operation& operation) const {
  return contains({operation.result(), kJunction}) ||
         contains({operation.result(), kIntegerJunction});
}

void Activity::Add(absl::Span<ir::Operation* const> operations) {
  for (const ir::Operation* operation : operations) {
    ForEachFlow(*operation, rules_, of_integers_, [&](Slot from, Slot to) {
      if (contains(from)) active_.insert(to);
    });
  }
}

void Activity::Remove(absl::Span<ir::Operation* const> operations) {
  for (const ir::Operation* operation : operations) {
    ForEachFlow(*operation, rules_, of_integers_,
                [&](Slot /*from*/, Slot to) { active_.erase(to); });
  }
}

std::vector<Upstream> FindUpstream(const ir::Block& block, const phi::RuleRegistry& rules,
                                   const GradientRequest& request) {
  const auto [forward, backward] = FlowGraphs({&block}, rules, request.of_integers);
  const absl::flat_hash_set<Slot> varied = Reachable(forward, request.inputs, request);
  const absl::flat_hash_map<Slot, int> inputs = FirstPlaces(request.inputs);
  const absl::flat_hash_map<Slot, int> outputs = FirstPlaces(request.outputs);
  std::vector<Upstream> found(request.outputs.size());
  for (int i = 0; i < std::ssize(found); ++i) {
    absl::flat_hash_set<Slot> seen;
    std::vector<Slot> pending = {{request.outputs[i]}};
    while (!pending.empty()) {
      const Slot slot = pending.back();
      pending.pop_back();
      if (!varied.contains(slot) || !seen.insert(slot).second) continue;
      if (const auto output = outputs.find(slot); output != outputs.end() && output->second != i) {
        found[i].outputs.push_back(output->second);
      } else if (const auto input = inputs.find(slot); input != inputs.end()) {
        found[i].inputs.push_back(input->second);
      } else if (const auto next = backward.find(slot); next != backward.end()) {
        pending.insert(pending.end(), next->second.begin(), next->second.end());
      }
    }
  }
  return found;
}

}  // namespace proa::passes
