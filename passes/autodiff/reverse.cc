#include "proa/passes/autodiff/reverse.h"

#include <algorithm>
#include <array>
#include <memory>
#include <ranges>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/autodiff/activity.h"
#include "proa/passes/autodiff/detach.h"
#include "proa/passes/autodiff/gradient_table.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/passes/autodiff/region_residuals.h"
#include "proa/passes/decompose/checking_emitter.h"
#include "proa/passes/decompose/expand.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"

namespace proa::passes {
namespace {

using ::proa::phi::Operand;
using ::proa::phi::OperandList;
using Operations = std::vector<ir::Operation*>;

Operations OperationsOf(const ir::Block& block) {
  Operations operations;
  for (ir::Operation* operation : block) operations.push_back(operation);
  return operations;
}

bool IsInside(ir::Value value, const ir::Operation* owner) {
  const ir::Operation* parent = value.block()->parent();
  while (parent != nullptr && parent != owner) parent = parent->block()->parent();
  return parent != nullptr;
}

// What the operation's regions take from outside and one of `tables` has a gradient for.
std::vector<Slot> ReachedFromRegions(const ir::Operation* owner,
                                     absl::Span<const GradientTable> tables) {
  std::vector<Slot> slots;
  absl::flat_hash_set<ir::Value> seen;
  const auto visit = [&](const ir::Operation* operation) {
    for (const ir::Value value : operation->operands()) {
      if (!value || !seen.insert(value).second || IsInside(value, owner)) continue;
      for (Slot slot{value}; slot.member < SlotCount(value); ++slot.member) {
        const auto has = [&](const GradientTable& table) { return !!table.Find(slot); };
        if (std::ranges::any_of(tables, has)) slots.push_back(slot);
      }
    }
  };
  for (int i = 0; i < owner->region_count(); ++i) owner->region(i).Walk(visit);
  return slots;
}

void ThroughStructure(const ir::Operation& operation, GradientTable& table) {
  if (operation.is<ir::CombineAttrs>()) {
    for (int i = 0; i < operation.operand_count(); ++i) {
      table.Add({operation.operand(i)}, table.Find({operation.result(), i}));
    }
  } else if (operation.is<ir::UnpackAttrs>()) {
    for (const ir::Value result : operation.results()) {
      table.Add({operation.operand(0), result.index()}, table.Find({result}));
    }
  } else if (operation.is<DetachAttrs>() && operation.operand_count() > 1) {
    table.Add({operation.operand(1)}, table.Find({operation.result()}));
  } else if (operation.is<ir::MemberAttrs>()) {
    table.Add({operation.operand(0), operation.op().as<ir::MemberAttrs>().index},
              table.Find({operation.result()}));
  }
}

class Walker {
 public:
  Walker(IrEmitter& emitter, const phi::RuleRegistry& rules, Activity& activity,
         Composites composites)
      : emitter_(emitter), rules_(rules), activity_(activity), composites_(composites) {}

  // The list is a copy, as the block gains operations on the way.
  void Sweep(const Operations& operations, GradientTable& table) {
    const std::string location = emitter_.builder().location();
    for (ir::Operation* operation : std::views::reverse(operations)) {
      const auto reached = [&](ir::Value result) { return table.Has(result); };
      if (std::ranges::none_of(operation->results(), reached)) continue;
      emitter_.builder().set_location(absl::StrCat("gradient of ", operation->Describe()));
      const absl::Status status = Catch([&] { Visit(operation, table); });
      emitter_.builder().set_location(location);
      if (!status.ok()) throw Error(WithContext(status, operation->Describe()));
    }
  }

 private:
  void Visit(ir::Operation* operation, GradientTable& table) {
    if (const ir::IfOp branch(operation); branch) {
      ThroughBranches(branch, table);
    } else if (const ir::WhileOp loop(operation); loop) {
      ThroughLoop(loop, table);
    } else if (operation->def().has(phi::Trait::kStructural)) {
      ThroughStructure(*operation, table);
    } else if (activity_.flows_through(*operation)) {
      const phi::GradientRule* rule = rules_.GradientOf(operation->def());
      if (rule != nullptr) {
        table.Apply(*rule, *operation);
      } else {
        ThroughDecomposition(operation, table);
      }
    }
  }

  Expansion Decompose(ir::Operation* operation) {
    const phi::Decomposition decomposition = rules_.DecompositionOf(operation->def());
    if (decomposition == nullptr) throw Error(Unsupported("it has no gradient rule"));
    if (composites_ == Composites::kReplace) {
      const EmitAt before(emitter_, *operation->block(), operation);
      emitter_.builder().set_location(absl::StrCat("part of ", operation->Describe()));
      CheckingEmitter checking(emitter_.builder(), *operation);
      return OrThrow(Expand(checking, *operation, decomposition));
    }
    Expansion expansion = OrThrow(Expand(emitter_, *operation, decomposition));
    if (std::ranges::any_of(expansion.operations,
                            [](const auto* part) { return HasEffect(*part); })) {
      throw Error(
          Unsupported("it is random, so it must be decomposed before it is differentiated"));
    }
    return expansion;
  }

  void ThroughDecomposition(ir::Operation* operation, GradientTable& table) {
    const Expansion expansion = Decompose(operation);
    activity_.Add(expansion.operations);
    for (const ir::Value result : operation->results()) {
      const ir::Value expanded = expansion.results[result.index()];
      if (!expanded && table.Has(result)) {
        throw Error(Unsupported("its output ", result.index(), " has no gradient"));
      }
      if (!expanded) continue;
      if (composites_ == Composites::kReplace) result.ReplaceAllUsesWith(expanded);
      for (int i = 0; i < SlotCount(result); ++i) table.Add({expanded, i}, table.Find({result, i}));
    }
    Sweep(expansion.operations, table);
    activity_.Remove(expansion.operations);
    for (const ir::Operation* part : expansion.operations) {
      for (const ir::Value result : part->results()) table.Remove(result);
    }
  }

  void ThroughBranches(ir::IfOp forward, GradientTable& table) {
    std::array<GradientTable, 2> inner = {GradientTable(emitter_, activity_),
                                          GradientTable(emitter_, activity_)};
    std::array<std::unique_ptr<ir::Block>, 2> blocks;
    for (const int branch : {0, 1}) {
      const ir::Block& region = forward->region(branch);
      blocks[branch] = std::make_unique<ir::Block>(region.program());
      const EmitAt in_block(emitter_, *blocks[branch]);
      for (const ir::Value result : forward->results()) {
        inner[branch].Add({region.back()->operand(result.index())}, table.Find({result}));
      }
      Sweep(OperationsOf(region), inner[branch]);
    }
    const std::vector<Slot> outer = ReachedFromRegions(forward.operation(), inner);
    if (outer.empty()) return;
    for (const int branch : {0, 1}) {
      const EmitAt in_block(emitter_, *blocks[branch]);
      OperandList yielded;
      for (const Slot slot : outer) yielded.push_back(inner[branch].FindOrZeros(slot));
      OrThrow(ir::YieldOp::Build(emitter_.builder(), Values(yielded)));
    }
    const ir::Value condition = forward.condition();
    KeepFromBranches(emitter_, forward, {blocks[0].get(), blocks[1].get()});
    const ir::IfOp backward = OrThrow(
        ir::IfOp::Build(emitter_.builder(), condition, std::move(blocks[0]), std::move(blocks[1])));
    for (const ir::Value result : backward->results())
      table.Add(outer[result.index()], emitter_.ToOperand(result));
  }

  // A loop that counts the rounds down. It carries the gradients of what `forward` carries, and
  // then the sums so far for what its body takes from outside.
  void ThroughLoop(ir::WhileOp forward, GradientTable& table) {
    std::vector<int> carried;
    std::vector<Slot> targets;
    OperandList initial = {Operand()};
    for (int i = 0; i < forward->result_count(); ++i) {
      if (!table.needs({forward->result(i)}) && !table.needs({forward.body().argument(i)}))
        continue;
      carried.push_back(i);
      targets.push_back({forward->operand(i + 1)});
      initial.push_back(table.FindOrZeros({forward->result(i)}));
    }
    auto body = std::make_unique<ir::Block>(forward.body().program());
    const auto [round, outer] = ReverseRound(forward, carried, *body);
    for (const Slot slot : outer) {
      targets.push_back(slot);
      initial.push_back(table.Filled(slot, 0));
    }
    initial[0] = emitter_.ToOperand(KeepFromRounds(emitter_, forward, *body, round));
    const ir::WhileOp backward = OrThrow(ir::WhileOp::Build(
        emitter_.builder(), IrEmitter::ToValue(initial[0] > 0), Values(initial), std::move(body)));
    for (int i = 0; i < std::ssize(targets); ++i)
      table.Add(targets[i], emitter_.ToOperand(backward->result(i + 1)));
  }

  // Fills in that loop's body. Gives the number of its round, and the slots that it sums for.
  std::pair<ir::Value, std::vector<Slot>> ReverseRound(ir::WhileOp forward,
                                                       absl::Span<const int> carried,
                                                       ir::Block& body) {
    const EmitAt in_body(emitter_, body);
    const auto argument = [&](phi::TensorMeta meta) {
      std::ranges::replace_if(meta.dims, &phi::Dim::is_symbol, phi::Dim::Unknown());
      return emitter_.ToOperand(body.AddArgument(std::move(meta)));
    };
    const Operand left = argument({phi::DType::kInt64, {1}});
    const Operand round = left - math::Like(left, 1);
    GradientTable inner(emitter_, activity_);
    for (const int i : carried) {
      inner.Add({forward.body().back()->operand(i + 1)},
                argument(forward.body().argument(i).meta()));
    }
    Sweep(OperationsOf(forward.body()), inner);

    OperandList yielded = {round > 0, round};
    for (const int i : carried) yielded.push_back(inner.FindOrZeros({forward.body().argument(i)}));
    std::vector<Slot> outer = ReachedFromRegions(forward.operation(), {&inner, 1});
    for (const Slot slot : outer) yielded.push_back(argument(slot.meta()) + inner.Find(slot));
    OrThrow(ir::YieldOp::Build(emitter_.builder(), Values(yielded)));
    return {IrEmitter::ToValue(round), std::move(outer)};
  }

  static std::vector<ir::Value> Values(const OperandList& operands) {
    std::vector<ir::Value> values(operands.size());
    std::ranges::transform(operands, values.begin(), IrEmitter::ToValue);
    return values;
  }

  IrEmitter& emitter_;
  const phi::RuleRegistry& rules_;
  Activity& activity_;
  Composites composites_;
};

void CheckRequest(const GradientRequest& request) {
  if (request.seeds.size() > request.outputs.size()) {
    throw Error(Invalid("there are ", request.seeds.size(), " seeds for ", request.outputs.size(),
                        " outputs"));
  }
  const auto is_tensor = [](ir::Value value) { return value && !value.type().is_vector(); };
  if (!std::ranges::all_of(request.outputs, is_tensor) ||
      !std::ranges::all_of(request.inputs, is_tensor)) {
    throw Error(Invalid(
        "gradients are of tensors and with respect to tensors, but one is a list or absent"));
  }
}

}  // namespace

std::vector<ir::Value> Reverse(absl::Span<const ir::Block* const> forward, ir::Builder& builder,
                               const phi::RuleRegistry& rules, const GradientRequest& request,
                               Composites composites) {
  CheckRequest(request);
  IrEmitter emitter(builder);
  // A decomposition reads a vector's members, so what unpacks them must be there to be walked.
  const auto unpack = [&](const ir::Operation* operation) {
    if (rules.GradientOf(operation->def()) != nullptr ||
        rules.DecompositionOf(operation->def()) == nullptr)
      return;
    for (const ir::Value operand : operation->operands()) emitter.ToOperands(operand);
  };
  for (const ir::Block* block : forward) block->Walk(unpack);
  Operations operations;
  for (const ir::Block* block : forward) {
    for (ir::Operation* operation : *block) operations.push_back(operation);
  }
  Activity activity(forward, rules, request);
  GradientTable table(emitter, activity);
  for (size_t i = 0; i < request.outputs.size(); ++i) {
    const Slot output{request.outputs[i]};
    if (!table.needs(output)) continue;
    const bool seeded = i < request.seeds.size() && request.seeds[i];
    table.Add(output, seeded ? emitter.ToOperand(request.seeds[i]) : table.Filled(output, 1));
  }
  Walker(emitter, rules, activity, composites).Sweep(operations, table);
  std::vector<ir::Value> gradients;
  gradients.reserve(request.inputs.size());
  for (const ir::Value input : request.inputs)
    gradients.push_back(IrEmitter::ToValue(table.Find({input})));
  return gradients;
}

}  // namespace proa::passes
