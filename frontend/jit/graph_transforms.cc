// What is done to a Graph as a whole.

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/jit/graph.h"
#include "proa/frontend/jit/run_program.h"
#include "proa/ir/core/infer.h"
#include "proa/ir/core/verifier.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/copier.h"
#include "proa/passes/autodiff/gradients.h"
#include "proa/passes/decompose/decompose.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/random_ops.h"

namespace proa::jit {
namespace {

phi::Op InMode(const phi::Op& op, bool training) {
  if (op.is<phi::DropoutAttrs>()) return OrThrow(op.With("is_test", phi::Scalar(!training)));
  if (!op.is<phi::BatchNormAttrs>()) return op;
  phi::BatchNormAttrs attrs = op.as<phi::BatchNormAttrs>();
  // With trainable_statistics it uses the batch's own in either mode.
  if (!attrs.trainable_statistics) attrs.is_test = attrs.use_global_stats = !training;
  return attrs;
}

// The operation that each value is a result of, or an argument in.
using Owners = absl::flat_hash_map<ir::Value, const ir::Operation*>;

Owners OwnersIn(const ir::Block& body, absl::FunctionRef<bool(const ir::Operation*)> counts) {
  Owners owners;
  body.Walk([&](const ir::Operation* operation) {
    if (!counts(operation)) return;
    for (const ir::Value result : operation->results()) owners[result] = operation;
    for (int i = 0; i < operation->region_count(); ++i) {
      const ir::Block& region = operation->region(i);
      for (int j = 0; j < region.argument_count(); ++j) owners[region.argument(j)] = operation;
    }
  });
  return owners;
}

}  // namespace

ir::Value Graph::Variable(const CellPtr& cell) {
  // A capture's gradient is that of the value that a run reads, even if it was updated since.
  const auto capture = std::ranges::find(captures_, cell, &Source::cell);
  if (capture != captures_.end() && scopes_.size() == 1 && !like_eager_) return capture->initial;
  // So is that of an input, which a run is fed.
  const auto input = std::ranges::find(inputs_, cell, &Source::cell);
  if (input != inputs_.end() && cell->memory.is_written() && scopes_.size() == 1 && !like_eager_)
    return input->initial;
  // A loop's placeholder would miss the paths that start before the loop.
  ir::Value value = Lookup(cell);
  for (const Scope* scope : std::views::reverse(scopes_)) {
    if (std::ranges::count(scope->borrowed, std::pair(cell, value.defining_op())) > 0)
      value = value.defining_op()->operand(0);
  }
  return value;
}

Operands Graph::Gradients(const Operands& outputs, const Operands& inputs, const Operands& seeds,
                          const Operands& no_grad) {
  if (!seeds.empty() && seeds.size() != outputs.size()) {
    throw Error(Invalid("there are ", outputs.size(), " outputs, but ", seeds.size(),
                        " gradients for them"));
  }
  if (edits_.insert_before != nullptr)
    throw Error(Invalid("gradients go at the end of a program; reset the insertion point first"));
  CheckEdits();
  has_gradients_ = true;
  passes::GradientRequest request;
  for (const phi::Operand& output : outputs) request.outputs.push_back(ValueOf(output));
  for (const phi::Operand& seed : seeds)
    request.seeds.push_back(seed ? ValueOf(seed) : ir::Value());
  for (const phi::Operand& x : no_grad) request.stop_gradient.insert(ValueOf(x));
  for (const phi::Operand& input : inputs) {
    request.inputs.push_back(Variable(CellOf(input)));
    request.of_integers |= !eager::IsDifferentiable(input.dtype()) && !eager::StopGradient(input);
  }
  // A path through the earlier rounds of a loop cannot be followed from inside it. It would end at
  // one of the loop's arguments, so those are asked for too.
  bool is_from_before = false;
  for (const Scope* scope : scopes_) {
    for (const auto& [cell, value] : scope->values) {
      if (is_from_before && value.defining_op() == nullptr && value.block() == scope->block &&
          !cell->stop_gradient) {
        request.inputs.push_back(value);
      }
    }
    is_from_before |=
        std::ranges::count(request.inputs, scope->block, &ir::Value::block) > 0 && like_eager_;
    if (scope != scopes_.back()) request.enclosing.push_back(scope->block);
  }
  ++revision_;
  const std::vector<ir::Value> found =
      OrThrow(passes::AppendGradients(builder_, eager::GetRegistries().rules, request));
  if (std::ranges::any_of(found | std::views::drop(inputs.size()), &ir::Value::operator bool)) {
    throw eager::TracedValueError(
        "a gradient that is taken inside a loop cannot go through its earlier rounds");
  }
  Operands gradients(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (found[i] && !eager::StopGradient(inputs[i]))
      gradients[i] = NewValue(found[i], false, CellOf(inputs[i])->device);
  }
  return gradients;
}

void Graph::Decompose(std::vector<std::string> allow, std::vector<std::string> deny) {
  CheckTopLevel("a decomposition");
  const passes::Pass pass =
      passes::Decompose(eager::GetRegistries().rules, {std::move(allow), std::move(deny)});
  std::vector<CellPtr> all;
  for (const auto& [cell, value] : top_.values) all.push_back(cell);
  Rewrite(all, [&] { OrThrow(pass.run(program_)); });
}

void Graph::CheckEdits() const {
  if (!edits_.may_be_invalid) return;
  absl::Status status = ir::InferTypes(program_.body());
  if (status.ok()) status = ir::Verify(program_);
  if (!status.ok()) throw Error(WithContext(status, "edits have left the program invalid"));
}

void Graph::Erasing(absl::FunctionRef<void()> change) {
  // A new operation may come to lie where an old one did. It cannot have other attributes at the
  // old ones' address while they are held here, and that tells the two apart.
  absl::flat_hash_map<const ir::Operation*, phi::Op> before;
  const Owners owners_before = OwnersIn(program_.body(), [&](const ir::Operation* operation) {
    return before.try_emplace(operation, operation->op()).second;
  });
  std::vector<ir::Operation*> later;
  for (ir::Operation* next = edits_.insert_before; next != nullptr; next = next->next())
    later.push_back(next);

  const absl::Cleanup forget = [&] {
    ++revision_;
    absl::flat_hash_set<const ir::Operation*> alive;
    const Owners owners = OwnersIn(program_.body(), [&](const ir::Operation* operation) {
      const auto old = before.find(operation);
      return old != before.end() && old->second.attrs() == operation->op().attrs() &&
             alive.insert(operation).second;
    });
    const auto is_gone = [&](ir::Value value) {
      const auto owner = owners.find(value);
      const auto old = owners_before.find(value);
      return owner == owners.end() || old == owners_before.end() || owner->second != old->second;
    };
    absl::erase_if(edits_.held, [&](const auto& entry) {
      if (!alive.contains(entry.first)) entry.second->operation = nullptr;
      return entry.second->operation == nullptr;
    });
    for (auto* values : {&top_.values, &edits_.inner})
      absl::erase_if(*values, [&](const auto& entry) { return is_gone(entry.second); });
    for (std::vector<Source>* sources : {&inputs_, &captures_}) {
      std::erase_if(*sources, [&](const Source& source) {
        if (!is_gone(source.initial)) {
          top_.values.try_emplace(source.cell, source.initial);  // If what wrote it is gone.
          return false;
        }
        if (source.tensor) captured_.erase(Identity(source.tensor));
        return true;
      });
    }
    if (!top_.values.contains(asserts_hold_)) asserts_hold_ = nullptr;
    const auto next = std::ranges::find_if(later, [&](const ir::Operation* operation) {
      return alive.contains(operation) && operation->block() == top_.block;
    });
    edits_.insert_before = next == later.end() ? nullptr : *next;
    PlaceBuilder();
  };
  change();
}

void Graph::Rewrite(const std::vector<CellPtr>& kept, absl::FunctionRef<void()> change) {
  CheckEdits();
  // A fetch follows its value. These are the last ones, whatever the change does.
  ir::Builder end(program_.body());
  for (const CellPtr& cell : kept) OrThrow(ir::FetchOp::Build(end, top_.values.at(cell), ""));
  std::vector<ir::Value> followed;
  const absl::Cleanup rebind = [&, asserts = asserts_hold_] {
    for (size_t i = 0; i < followed.size(); ++i) {
      top_.values[kept[i]] = followed[i];
      if (kept[i] == asserts) asserts_hold_ = asserts;
    }
  };
  Erasing([&] {
    const absl::Cleanup unfetch = [&] {
      const std::vector<ir::FetchOp> fetches = ir::TopLevel<ir::FetchOp>(program_);
      for (const ir::FetchOp fetch : absl::MakeConstSpan(fetches).last(kept.size())) {
        followed.push_back(fetch.x());
        fetch->Erase();
      }
    };
    change();
  });
}

std::shared_ptr<Graph> Graph::Clone(std::optional<bool> training) const {
  CheckTopLevel("a clone");
  CheckEdits();
  auto twin = std::make_shared<Graph>(like_eager_);
  ir::Copier copier([&](const phi::Op& op) { return training ? InMode(op, *training) : op; });
  for (const ir::Operation* operation : program_.body())
    OrThrow(copier.Copy(*operation, twin->builder_));
  for (const auto& [cell, value] : top_.values) twin->top_.values[cell] = copier.Find(value);
  for (const Source& input : inputs_)
    twin->inputs_.push_back({input.cell, copier.Find(input.initial)});
  absl::flat_hash_map<ir::Value, CellPtr> by_value;
  for (const auto& [cell, initial, tensor] : captures_) {
    twin->captures_.push_back({cell, copier.Find(initial), tensor});
    by_value[copier.Find(initial)] = cell;
    if (training == false) twin->top_.values[cell] = copier.Find(initial);
  }
  twin->captured_ = captured_;
  twin->has_gradients_ = has_gradients_;
  twin->captures_made_ = captures_made_;
  twin->observations_ = observations_;
  twin->asserts_hold_ = asserts_hold_;
  for (const ir::Operation* operation : twin->program_.body()) {
    if (training != true || !operation->is<phi::BatchNormAttrs>()) continue;
    for (const int statistic : {1, 2}) {
      const auto capture = by_value.find(operation->operand(statistic));
      if (capture != by_value.end())
        twin->top_.values[capture->second] = operation->result(statistic);
    }
  }
  return twin;
}

Operands Graph::Inline(const ir::Program& program, const Operands& arguments) {
  const bool recording = eager::GradEnabled();
  const bool stop_gradient = !recording || std::ranges::all_of(arguments, eager::StopGradient);
  const phi::Device device = DeviceOfProgram(arguments);
  ir::Copier copier;
  Operands results;
  size_t next = 0;
  for (const ir::Operation* operation : program.body()) {
    if (operation->is<ir::DataAttrs>() || operation->is<ir::ParameterAttrs>()) {
      copier.Map(operation->result(), ValueOf(arguments.at(next++)));
    } else if (operation->is<ir::FetchAttrs>()) {
      const ir::Value value = copier.Find(operation->operand(0));
      results.push_back(NewValue(recording ? value : Stopped(value), stop_gradient, device));
    } else {
      OrThrow(copier.Copy(*operation, builder_));
    }
  }
  return results;
}

}  // namespace proa::jit
