#include "proa/passes/autodiff/region_residuals.h"

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proa/passes/autodiff/captures.h"
#include "proa/passes/autodiff/stack.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::passes {
namespace {

using ::proa::phi::Operand;
using ::proa::phi::OperandList;
using Replacements = absl::flat_hash_map<ir::Value, ir::Value>;

void ReplaceIn(const ir::Block& block, const Replacements& replacements) {
  block.Walk([&](ir::Operation* operation) {
    for (int i = 0; i < operation->operand_count(); ++i) {
      const auto found = replacements.find(operation->operand(i));
      if (found != replacements.end()) operation->set_operand(i, found->second);
    }
  });
}

// A block with the region's arguments and operations, except for its yield, which is left behind.
std::unique_ptr<ir::Block> TakeOver(const ir::Block& region) {
  auto block = std::make_unique<ir::Block>(region.program());
  for (int i = 0; i < region.argument_count(); ++i) {
    region.argument(i).ReplaceAllUsesWith(block->AddArgument(region.argument(i).type()));
  }
  for (ir::Operation* operation : region) {
    if (operation != region.back()) operation->MoveTo(*block, nullptr);
  }
  return block;
}

ir::Value Truth(IrEmitter& emitter, bool truth) {
  return IrEmitter::ToValue(math::Fill(emitter, {}, truth, phi::DType::kBool));
}

// What the other branch yields in the place of a kept value: enough to preserve its type.
ir::Value StandIn(IrEmitter& emitter, const phi::TensorMeta& meta) {
  phi::Shape shape;
  for (const phi::Dim dim : meta.dims) shape.push_back(dim.is_number() ? dim.number() : 1);
  return IrEmitter::ToValue(math::Fill(emitter, shape, 0, meta.dtype));
}

// A value that is carried unchanged is the same in every round.
void ReadInvariantsFromOutside(ir::WhileOp loop, const ir::Block& backward) {
  Replacements invariants;
  for (int i = 0; i < loop.body().argument_count(); ++i) {
    const ir::Value argument = loop.body().argument(i);
    if (loop.body().back()->operand(i + 1) == argument) invariants[argument] = loop->operand(i + 1);
  }
  ReplaceIn(backward, invariants);
}

// Makes `loop`, whose body has been taken over, give the results of `successor`.
void PassOn(IrEmitter& emitter, ir::WhileOp loop, ir::WhileOp successor) {
  const ir::Value never = Truth(emitter, false);
  loop->set_operand(0, never);
  loop.body().back()->set_operand(0, never);
  for (int i = 0; i < loop->result_count(); ++i) {
    loop->set_operand(i + 1, successor->result(i));
    loop.body().back()->set_operand(i + 1, loop.body().argument(i));
  }
}

// Puts what computes `value` within `block` before all else there.
void MoveToFront(ir::Value value, ir::Block& block) {
  ir::Operation* operation = value.defining_op();
  if (operation == nullptr || operation->block() != &block) return;
  if (operation != block.front()) operation->MoveTo(block, block.front());
  for (const ir::Value operand : operation->operands()) MoveToFront(operand, block);
}

// The values that a loop being built carries.
struct Carried {
  // Carries one more, and gives the body's argument for it.
  Operand Add(IrEmitter& emitter, const Operand& start, phi::Dims dims) {
    initial.push_back(IrEmitter::ToValue(start));
    return emitter.ToOperand(body->AddArgument(phi::TensorMeta(start.dtype(), std::move(dims))));
  }

  std::unique_ptr<ir::Block> body;
  std::vector<ir::Value> initial;
  std::vector<ir::Value> yielded;
};

// Adds a count of the rounds, and then the state of each value's stack.
std::vector<Stack> AddStacks(IrEmitter& emitter, absl::Span<const ir::Value> values,
                             Carried& loop) {
  const Operand round = loop.Add(emitter, math::Fill(emitter, {1}, 0, phi::DType::kInt64), {1});
  {
    const EmitAt in_body(emitter, *loop.body);
    loop.yielded.push_back(IrEmitter::ToValue(round + math::Like(round, 1)));
  }
  std::vector<Stack> stacks;
  for (const ir::Value value : values) {
    const Stack& stack = stacks.emplace_back(value.meta());
    OperandList state;
    for (const Operand& empty : stack.Empty(emitter)) {
      state.push_back(loop.Add(emitter, empty, {phi::Dim::Unknown(), phi::Dim::Unknown()}));
    }
    const EmitAt in_body(emitter, *loop.body);
    for (const Operand& next : stack.Push(emitter, state, round, emitter.ToOperand(value))) {
      loop.yielded.push_back(IrEmitter::ToValue(next));
    }
  }
  return stacks;
}

}  // namespace

void KeepFromBranches(IrEmitter& emitter, ir::IfOp forward,
                      const std::array<ir::Block*, 2>& backward) {
  std::vector<std::pair<int, ir::Value>> kept;
  for (const int branch : {0, 1}) {
    for (const ir::Value value : MinimizeCaptures(*backward[branch], forward->region(branch))) {
      kept.emplace_back(branch, value);
    }
  }
  if (kept.empty()) return;

  const EmitAt before(emitter, *forward->block(), forward.operation());
  emitter.builder().set_location(forward->location());
  std::array<std::unique_ptr<ir::Block>, 2> regions;
  for (const int branch : {0, 1}) {
    regions[branch] = TakeOver(forward->region(branch));
    const EmitAt in_region(emitter, *regions[branch]);
    std::vector<ir::Value> yielded = forward->region(branch).back()->operands();
    for (const auto& [owner, value] : kept) {
      yielded.push_back(owner == branch ? value : StandIn(emitter, value.meta()));
    }
    OrThrow(ir::YieldOp::Build(emitter.builder(), yielded));
  }
  const ir::IfOp successor = OrThrow(ir::IfOp::Build(emitter.builder(), forward.condition(),
                                                     std::move(regions[0]), std::move(regions[1])));

  Replacements outside;
  int next = forward->result_count();
  for (const auto& [owner, value] : kept) outside[value] = successor->result(next++);
  forward->set_operand(0, Truth(emitter, true));
  for (const int branch : {0, 1}) {
    ReplaceIn(*backward[branch], outside);
    for (int i = 0; i < forward->result_count(); ++i) {
      forward->region(branch).back()->set_operand(i, successor->result(i));
    }
  }
}

ir::Value KeepFromRounds(IrEmitter& emitter, ir::WhileOp forward, ir::Block& backward,
                         ir::Value round) {
  ReadInvariantsFromOutside(forward, backward);
  std::vector<ir::Value> kept = MinimizeCaptures(backward, forward.body());

  const EmitAt before(emitter, *forward->block(), forward.operation());
  emitter.builder().set_location(forward->location());
  Carried loop{TakeOver(forward.body()), forward->operands(), forward.body().back()->operands()};
  loop.initial.erase(loop.initial.begin());
  for (ir::Value& value : kept) {
    if (value.defining_op() == nullptr) value = loop.body->argument(value.index());
  }
  const std::vector<Stack> stacks = AddStacks(emitter, kept, loop);
  ir::Builder in_body(*loop.body);
  OrThrow(ir::YieldOp::Build(in_body, loop.yielded));
  const ir::WhileOp successor = OrThrow(ir::WhileOp::Build(emitter.builder(), forward.condition(),
                                                           loop.initial, std::move(loop.body)));
  PassOn(emitter, forward, successor);

  MoveToFront(round, backward);  // Views of kept values were made again before it.
  const EmitAt after_round(emitter, backward, round.defining_op()->next());
  int next = forward->result_count();
  const ir::Value rounds = successor->result(next++);
  Replacements read;
  for (size_t i = 0; i < kept.size(); ++i) {
    OperandList state(stacks[i].state_size());
    for (Operand& matrix : state) matrix = emitter.ToOperand(successor->result(next++));
    read[kept[i]] = IrEmitter::ToValue(stacks[i].Read(state, emitter.ToOperand(round)));
  }
  ReplaceIn(backward, read);
  return rounds;
}

}  // namespace proa::passes
