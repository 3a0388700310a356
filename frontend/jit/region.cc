#include "proa/frontend/jit/region.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"

namespace proa::jit {

Region::Region(std::shared_ptr<Graph> graph)
    : graph_(std::move(graph)),
      block_(std::make_unique<ir::Block>(graph_->program_)),
      parent_(graph_->scopes_.back()->block),
      scope_{.block = block_.get()} {}

std::unique_ptr<Region> Region::Branch(std::shared_ptr<Graph> graph) {
  return std::unique_ptr<Region>(new Region(std::move(graph)));
}

std::unique_ptr<Region> Region::Loop(std::shared_ptr<Graph> graph, const Operands& initial) {
  std::vector<phi::TensorMeta> metas;
  for (const phi::Operand& x : initial) metas.push_back(graph->ValueOf(x).meta());
  return Loop(std::move(graph), initial, metas);
}

std::unique_ptr<Region> Region::Loop(std::shared_ptr<Graph> graph, const Operands& initial,
                                     const std::vector<phi::TensorMeta>& metas) {
  std::unique_ptr<Region> body = Branch(std::move(graph));
  body->scope_.is_loop = true;
  body->initial_ = initial;
  body->Enter();
  for (size_t i = 0; i < metas.size(); ++i) {
    body->arguments_.push_back(body->graph_->NewValue(body->block_->AddArgument(metas[i]),
                                                      eager::StopGradient(initial[i]),
                                                      body->graph_->CellOf(initial[i])->device));
  }
  body->Leave();
  return body;
}

void Region::CheckUsable() const {
  if (block_ == nullptr || graph_->scopes_.back()->block != parent_) {
    throw Error(Invalid("a region can be used only where it was made, and until it is added"));
  }
}

void Region::Enter() {
  CheckUsable();
  graph_->Enter(scope_);
}

void Region::Leave() {
  if (std::ranges::count(graph_->scopes_, &scope_) > 0) graph_->Leave(scope_);
}

std::unique_ptr<Region> Region::Widened(const Operands& next) const {
  CheckUsable();
  if (next.size() != arguments_.size()) {
    throw Error(Invalid("a loop takes ", arguments_.size(), " values, but gives ", next.size()));
  }
  std::vector<phi::TensorMeta> metas;
  bool widened = false;
  for (int i = 0; i < std::ssize(next); ++i) {
    phi::TensorMeta& meta = metas.emplace_back(block_->argument(i).meta());
    const phi::TensorMeta after = next[i].meta();
    if (meta.dtype != after.dtype || meta.dims.size() != after.dims.size()) {
      throw Error(Invalid("value ", i, " of a loop is ", meta.dtype, meta.ShapeString(),
                          " before a round, but ", after.dtype, after.ShapeString(), " after it"));
    }
    for (size_t axis = 0; axis < meta.dims.size(); ++axis) {
      if (meta.dims[axis] == after.dims[axis]) continue;
      widened |= meta.dims[axis].is_number();
      meta.dims[axis] = phi::Dim::Unknown();
    }
  }
  return widened ? Loop(graph_, initial_, metas) : nullptr;
}

void Region::Finish(const Operands& values, const std::vector<CellPtr>& cells) {
  Enter();
  const absl::Cleanup leave = [this] { Leave(); };
  std::vector<ir::Value> yielded;
  for (const phi::Operand& value : values) yielded.push_back(graph_->ValueOf(value));
  for (const CellPtr& cell : cells) yielded.push_back(graph_->Lookup(cell));
  OrThrow(ir::YieldOp::Build(graph_->builder_, yielded));
}

phi::Operand Region::Either(ir::Value value, const phi::Operand& a, const phi::Operand& b) const {
  const std::optional<phi::Device> first = graph_->CellOf(a)->device;
  const std::optional<phi::Device> second = graph_->CellOf(b)->device;
  phi::Operand result = graph_->NewValue(value, eager::StopGradient(a) && eager::StopGradient(b),
                                         !first || (second && second->is_gpu()) ? second : first);
  const CellPtr cell = graph_->CellOf(result);
  cell->memory.Join(graph_->CellOf(a)->memory);
  cell->memory.Join(graph_->CellOf(b)->memory);
  return result;
}

Operands Region::AddIf(const phi::Operand& condition, Region& then, const Operands& then_values,
                       Region& otherwise, const Operands& else_values) {
  if (&then == &otherwise || then.graph_ != otherwise.graph_ || then.scope_.is_loop ||
      otherwise.scope_.is_loop || then_values.size() != else_values.size()) {
    throw Error(Invalid("an if takes two branches of one graph, with as many values each"));
  }
  Graph& graph = *then.graph_;
  std::vector<CellPtr> written = then.scope_.written;
  for (const CellPtr& cell : otherwise.scope_.written) {
    if (std::ranges::count(written, cell) == 0) written.push_back(cell);
  }
  const ir::Value chosen = graph.ValueOf(condition);
  then.Finish(then_values, written);
  otherwise.Finish(else_values, written);
  const ir::IfOp added = OrThrow(
      ir::IfOp::Build(graph.builder_, chosen, std::move(then.block_), std::move(otherwise.block_)));
  Operands results;
  int next = 0;
  for (; next < std::ssize(then_values); ++next) {
    results.push_back(then.Either(added->result(next), then_values[next], else_values[next]));
  }
  for (const CellPtr& cell : written) graph.Rebind(cell, added->result(next++));
  return results;
}

Operands Region::AddWhile(const phi::Operand& condition, Region& body,
                          const phi::Operand& next_condition, const Operands& next_values) {
  if (!body.scope_.is_loop || next_values.size() != body.initial_.size()) {
    throw Error(Invalid("a while takes a loop's body, and a next value for each of its arguments"));
  }
  Graph& graph = *body.graph_;
  const std::vector<CellPtr> written = body.scope_.written;
  // An assert may be what keeps a loop from running for ever.
  const auto unless_failed = [&](const phi::Operand& goes_on) {
    if (graph.asserts_hold_ == nullptr) return goes_on;
    return math::LogicalAnd(graph.HandleOn(graph.asserts_hold_), goes_on);
  };
  Operands yielded;
  {
    body.Enter();
    const absl::Cleanup leave = [&] { body.Leave(); };
    yielded.push_back(unless_failed(next_condition));
  }
  yielded.insert(yielded.end(), next_values.begin(), next_values.end());
  body.Finish(yielded, written);

  std::vector<ir::Value> initial;
  for (const phi::Operand& x : body.initial_) initial.push_back(graph.ValueOf(x));
  absl::flat_hash_map<CellPtr, ir::Value> carried;
  for (const CellPtr& cell : written) {
    initial.push_back(graph.Lookup(cell));
    carried[cell] = body.block_->AddArgument(initial.back().meta());
  }
  const ir::Value first = graph.ValueOf(unless_failed(condition));
  // An argument is the initial tensor in the first round, and the one before's in the others.
  for (size_t i = 0; i < next_values.size(); ++i) {
    const bool is_written = graph.CellOf(body.arguments_[i])->memory.is_written();
    for (const phi::Operand& x : {body.initial_[i], next_values[i]}) {
      const CellPtr cell = graph.CellOf(x);
      if (is_written) Memory(cell->memory).Write();
      if (graph.like_eager_ && std::ranges::count(written, cell) > 0) {
        throw eager::TracedValueError(
            "a loop writes a tensor in place that another of its variables may hold");
      }
    }
  }
  // The next round would read a view that missed this one's write.
  for (const auto& [cell, placeholder] : body.scope_.borrowed) graph.CheckFresh(*cell);
  for (const auto& [cell, placeholder] : std::exchange(body.scope_.borrowed, {})) {
    placeholder->result().ReplaceAllUsesWith(carried.contains(cell) ? carried[cell]
                                                                    : placeholder->operand(0));
    placeholder->Erase();
  }
  const ir::WhileOp added =
      OrThrow(ir::WhileOp::Build(graph.builder_, first, initial, std::move(body.block_)));
  Operands results;
  int next = 0;
  for (; next < std::ssize(next_values); ++next) {
    results.push_back(body.Either(added->result(next), body.initial_[next], next_values[next]));
  }
  for (const CellPtr& cell : written) graph.Rebind(cell, added->result(next++));
  return results;
}

}  // namespace proa::jit
