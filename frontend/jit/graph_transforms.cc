// What is done to a Graph as a whole.

#include <algorithm>
#include <ranges>
#include <utility>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/jit/graph.h"
#include "proa/frontend/jit/run_program.h"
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

}  // namespace

ir::Value Graph::Variable(const CellPtr& cell) {
  // A capture's gradient is that of the value that a run reads, even if it was updated since.
  const auto capture = std::ranges::find(captures_, cell, &Source::cell);
  if (capture != captures_.end() && scopes_.size() == 1 && !like_eager_) return capture->initial;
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
  passes::GradientRequest request;
  for (const phi::Operand& output : outputs) request.outputs.push_back(ValueOf(output));
  for (const phi::Operand& seed : seeds)
    request.seeds.push_back(seed ? ValueOf(seed) : ir::Value());
  for (const phi::Operand& x : no_grad) request.stop_gradient.insert(ValueOf(x));
  for (const phi::Operand& input : inputs) request.inputs.push_back(Variable(CellOf(input)));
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
  ++revision_;
  // A fetch follows its value through the rewrite.
  std::vector<std::pair<ir::Value*, ir::FetchOp>> followed;
  for (auto& [cell, value] : top_.values) {
    followed.emplace_back(&value, OrThrow(ir::FetchOp::Build(builder_, value, "")));
  }
  const passes::Pass pass =
      passes::Decompose(eager::GetRegistries().rules, {std::move(allow), std::move(deny)});
  const absl::Status status = pass.run(program_).status();
  for (const auto& [value, fetch] : followed) {
    *value = fetch.x();
    fetch->Erase();
  }
  OrThrow(status);
}

std::shared_ptr<Graph> Graph::Clone(std::optional<bool> training) const {
  CheckTopLevel("a clone");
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
