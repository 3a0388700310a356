#include "proa/frontend/jit/editor.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <ranges>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/variable.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/infer.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/text/printer.h"
#include "proa/passes/autodiff/detach.h"
#include "proa/passes/pipeline.h"
#include "proa/phi/core/status.h"

namespace proa::jit {
namespace {

constexpr std::string_view kFreeze = "freeze-parameters";
constexpr std::string_view kMerge = "cse";
constexpr std::string_view kDeadCode = "dce";

bool IsDetach(const ir::Operation* operation) {
  return operation != nullptr && operation->is<passes::DetachAttrs>();
}

ir::Value BehindDetaches(ir::Value value) {
  while (IsDetach(value.defining_op())) value = value.defining_op()->operand(0);
  return value;
}

// Whether no gradient gets from it to the value behind its detach ops.
bool StopsGradients(ir::Value value) {
  for (; IsDetach(value.defining_op()); value = value.defining_op()->operand(0)) {
    const ir::Operation& detach = *value.defining_op();
    if (detach.operand_count() == 1 || detach.operand(1) != detach.operand(0)) return true;
  }
  return false;
}

// The value, and then its detached copies, each after the one that it is made from.
std::vector<ir::Value> WithDetached(ir::Value value) {
  std::vector<ir::Value> found = {value};
  for (size_t i = 0; i < found.size(); ++i) {
    for (const ir::Use* use : found[i].uses()) {
      const ir::Operation* user = use->user();
      if (IsDetach(user) && user->operand(0) == found[i] &&
          std::ranges::count(found, user->result()) == 0) {
        found.push_back(user->result());
      }
    }
  }
  return found;
}

void CheckCanStandFor(ir::Value old, ir::Value value, const ir::Operation& user) {
  const auto dtype = [](const phi::TensorInfo& tensor) { return tensor.meta.dtype; };
  if (old &&
      (old.type().is_vector() != value.type().is_vector() ||
       !std::ranges::equal(old.type().tensors(), value.type().tensors(), {}, dtype, dtype))) {
    throw Error(Invalid(user.Describe(), ": ", ir::ToString(value.type()),
                        " cannot take the place of ", ir::ToString(old.type())));
  }
  const ir::Block* block = user.block();
  while (block != value.block() && block->parent() != nullptr) block = block->parent()->block();
  if (block != value.block()) {
    throw Error(Invalid(user.Describe(), ": a value of a branch or a loop is out of scope here"));
  }
}

bool HaveOneShape(ir::Value a, ir::Value b) {
  return a && !a.type().is_vector() && !b.type().is_vector() && SameShape(a.meta(), b.meta());
}

// Whether it is part of a region that has not been added to the program.
bool IsUnfinished(const ir::Block* block) {
  while (block->parent() != nullptr) block = block->parent()->block();
  return block != &block->program().body();
}

// Whether it is a result that no one has asked for, of an op whose first result is used.
bool IsLeftOver(ir::Value value) {
  const ir::Operation* source = value.defining_op();
  return source != nullptr && value.index() > 0 && source->result().used() &&
         !source->def().has(phi::Trait::kStructural) &&
         source->def().outputs[value.index()].optional;
}

}  // namespace

ir::Operation& OperationRef::get() const {
  if (held->operation == nullptr) throw Error(Invalid("this op has been removed from its program"));
  return *held->operation;
}

std::vector<passes::Pass> Editor::Passes() {
  const eager::Registries& registries = eager::GetRegistries();
  std::vector<passes::Pass> found;
  for (passes::Pass& pass :
       passes::InferencePipeline(passes::kMaxOptLevel, registries.kernels, &registries.rules)) {
    if (std::ranges::count(found, pass.name, &passes::Pass::name) == 0)
      found.push_back(std::move(pass));
  }
  return found;
}

OperationRef Editor::Hold(ir::Operation* operation) const {
  std::shared_ptr<HeldOperation>& held = graph_->edits_.held[operation];
  if (held == nullptr) held = std::make_shared<HeldOperation>(HeldOperation{operation});
  return {graph_, held};
}

ir::Operation& Editor::Get(const OperationRef& operation) const {
  if (operation.graph != graph_) throw Error(Invalid("this op belongs to another program"));
  return operation.get();
}

ir::Block& Editor::BlockOf(const OperationRef& owner, int region) const {
  const ir::Operation& operation = Get(owner);
  if (region < 0 || region >= operation.region_count())
    throw Error(Invalid(operation.Describe(), " has no region ", region));
  return operation.region(region);
}

std::vector<OperationRef> Editor::Visible(const ir::Block& block) const {
  std::vector<OperationRef> found;
  for (ir::Operation* operation : block) {
    if (!IsDetach(operation)) found.push_back(Hold(operation));
  }
  return found;
}

std::vector<OperationRef> Editor::TopLevel() const { return Visible(graph_->program_.body()); }

std::vector<OperationRef> Editor::Region(const OperationRef& owner, int region) const {
  return Visible(BlockOf(owner, region));
}

Operands Editor::Arguments(const OperationRef& owner, int region) const {
  const ir::Block& block = BlockOf(owner, region);
  Operands found;
  for (int i = 0; i < block.argument_count(); ++i) found.push_back(TensorOf(block.argument(i)));
  return found;
}

std::optional<OperationRef> Editor::Parent(const OperationRef& operation) const {
  ir::Operation* parent = Get(operation).block()->parent();
  return parent == nullptr ? std::nullopt : std::optional(Hold(parent));
}

Operands Editor::Inputs(const OperationRef& operation) const {
  Operands found;
  for (const ir::Value value : Get(operation).operands())
    found.push_back(value ? TensorOf(BehindDetaches(value)) : phi::Operand());
  return found;
}

Operands Editor::Results(const OperationRef& operation) const {
  Operands found;
  for (const ir::Value value : Get(operation).results()) found.push_back(TensorOf(value));
  return found;
}

ir::Value Editor::Detached(const phi::Operand& x) const {
  if (!x) throw Error(Invalid("a value is needed here, but none was given"));
  const Graph& graph = *graph_;
  if (eager::AsVariable(x) != nullptr) {
    const auto cell = graph.captured_.find(Graph::Identity(x));
    if (cell == graph.captured_.end()) throw Error(Invalid("the program does not use this tensor"));
    return std::ranges::find(graph.captures_, cell->second, &Graph::Source::cell)->initial;
  }
  const CellPtr cell = graph_->CellOf(x);
  for (const auto* values : {&graph.top_.values, &graph.edits_.inner}) {
    if (const auto found = values->find(cell); found != values->end()) return found->second;
  }
  throw Error(Invalid("this value has been removed from its program, or belongs to another one, ",
                      "or was made inside a branch or a loop"));
}

ir::Value Editor::ValueOf(const phi::Operand& x) const { return BehindDetaches(Detached(x)); }

phi::Operand Editor::Own(const phi::Operand& x) const {
  Detached(x);
  return eager::AsVariable(x) != nullptr ? x : graph_->HandleOn(graph_->CellOf(x));
}

void Editor::Index() const {
  Edits& edits = graph_->edits_;
  if (edits.indexed_at == graph_->revision_) return;
  edits.indexed_at = graph_->revision_;
  edits.cells.clear();
  edits.need_gradients.clear();
  for (const auto* values : {&graph_->top_.values, &edits.inner}) {
    for (const auto& [cell, value] : *values) {
      if (IsDetach(value.defining_op())) {
        // An input must be known by its own tensor, or else by one that a run can be given.
        const ir::Operation* source = BehindDetaches(value).defining_op();
        if (source == nullptr || !source->is<ir::DataAttrs>() || !cell->name.empty())
          edits.cells.try_emplace(BehindDetaches(value), cell);
      } else if (CellPtr& known = edits.cells[value]; known == nullptr || known->name.empty()) {
        known = cell;
      }
      if (!cell->stop_gradient) edits.need_gradients.insert(value);
    }
  }
  for (const Graph::Source& capture : graph_->captures_) {
    if (!eager::StopGradient(capture.tensor)) edits.need_gradients.insert(capture.initial);
  }
  const auto needs = [&](ir::Value value) { return edits.need_gradients.contains(value); };
  graph_->program_.body().Walk([&](const ir::Operation* operation) {
    std::vector<ir::Value> sources = operation->operands();
    if (IsDetach(operation)) sources.erase(sources.begin());
    for (int i = 0; i < operation->region_count(); ++i)
      std::ranges::copy(operation->region(i).back()->operands(), std::back_inserter(sources));
    if (std::ranges::none_of(sources, needs)) return;
    for (const ir::Value result : operation->results()) edits.need_gradients.insert(result);
  });
}

phi::Operand Editor::TensorOf(ir::Value value) const {
  const ir::Operation* source = value.defining_op();
  if (source != nullptr && source->is<ir::ParameterAttrs>()) {
    const auto capture = std::ranges::find(graph_->captures_, value, &Graph::Source::initial);
    if (capture != graph_->captures_.end()) return capture->tensor;
  }
  Index();
  Edits& edits = graph_->edits_;
  CellPtr& cell = edits.cells[value];
  if (cell != nullptr) return graph_->HandleOn(cell);

  cell = std::make_shared<Cell>();
  if (value.type().is_vector()) {
    const auto members = value.type().tensors();
    cell->meta = phi::TensorMeta(members.empty() ? phi::DType::kFloat32 : members[0].meta.dtype,
                                 {static_cast<int64_t>(members.size())});
  } else {
    cell->meta = value.meta();
  }
  if (source != nullptr && source->is<ir::DataAttrs>())
    cell->name = source->op().as<ir::DataAttrs>().name;
  cell->stop_gradient =
      !edits.need_gradients.contains(value) || !eager::IsDifferentiable(cell->meta.dtype);
  cell->device = graph_->current_device_;
  const bool is_inner = value.type().is_vector() || value.block() != graph_->top_.block;
  (is_inner ? edits.inner : graph_->top_.values)[cell] = value;
  return graph_->HandleOn(cell);
}

std::optional<OperationRef> Editor::Definer(const phi::Operand& x) const {
  ir::Operation* source = ValueOf(x).defining_op();
  return source == nullptr ? std::nullopt : std::optional(Hold(source));
}

std::vector<std::pair<OperationRef, int>> Editor::Uses(const phi::Operand& x) const {
  std::vector<std::pair<OperationRef, int>> found;
  for (const ir::Value value : WithDetached(ValueOf(x))) {
    absl::flat_hash_set<const ir::Operation*> seen;
    for (const ir::Use* use : value.uses()) {
      ir::Operation* user = use->user();
      if (IsDetach(user) || !seen.insert(user).second) continue;
      // Such a region may be dropped unseen, with its operations.
      if (IsUnfinished(user->block())) continue;
      for (int i = user->operand_count() - 1; i >= 0; --i) {
        if (user->operand(i) == value) found.emplace_back(Hold(user), i);
      }
    }
  }
  return found;
}

void Editor::CheckEditable() const {
  if (graph_->like_eager_) throw Error(Invalid("a program cannot be edited while it is traced"));
  graph_->CheckTopLevel("an edit");
}

void Editor::NoteEdit(bool changes_types) const {
  ++graph_->revision_;
  graph_->edits_.may_be_invalid = true;
  // New ops must see the new shapes. A later edit may yet mend what fails here.
  if (changes_types) ir::InferTypes(graph_->program_.body()).IgnoreError();
}

void Editor::SetOperand(const OperationRef& user, int index, const phi::Operand& x) const {
  CheckEditable();
  ir::Operation& operation = Get(user);
  if (index < 0 || index >= operation.operand_count())
    throw Error(Invalid(operation.Describe(), " has no operand ", index));
  if (eager::AsVariable(x) != nullptr) graph_->CellOf(x);
  const ir::Value old = operation.operand(index);
  const ir::Value value = Detached(x);
  CheckCanStandFor(old, value, operation);
  operation.set_operand(index, value);
  NoteEdit(!HaveOneShape(old, value));
}

void Editor::ReplaceAllUses(const phi::Operand& old, const phi::Operand& x) const {
  CheckEditable();
  if (eager::AsVariable(x) != nullptr) graph_->CellOf(x);
  const ir::Value before = ValueOf(old);
  const ir::Value after = Detached(x);
  if (BehindDetaches(after) == before) return;
  // The detach ops stay with the old value, since handles on it may stand for their results.
  std::vector<std::pair<ir::Use*, bool>> uses;
  for (const ir::Value value : WithDetached(before)) {
    for (ir::Use* use : value.uses()) {
      if (IsDetach(use->user())) continue;
      CheckCanStandFor(before, after, *use->user());
      uses.emplace_back(use, StopsGradients(value));
    }
  }
  for (const auto& [use, is_stopped] : uses) {
    ir::Builder builder(*use->user()->block());
    builder.InsertBefore(use->user());
    use->Set(is_stopped ? OrThrow(builder.Apply(passes::DetachAttrs{}, {after})) : after);
  }
  const bool is_at_top = after.block() == graph_->top_.block && !after.type().is_vector();
  for (const Graph::Source& capture : graph_->captures_) {
    ir::Value& written = graph_->top_.values.at(capture.cell);
    if (BehindDetaches(written) == before && before != capture.initial && is_at_top &&
        Compatible(before.type(), after.type())) {
      written = after;
    }
  }
  NoteEdit(!HaveOneShape(before, after));
}

void Editor::SetAttributes(const OperationRef& operation, const phi::Op& op) const {
  CheckEditable();
  ir::Operation& old = Get(operation);
  if (&op.def() != &old.def() || op.def().has(phi::Trait::kStructural))
    throw Error(Invalid(old.Describe(), ": its attributes cannot be changed"));
  ir::Builder builder(*old.block());
  builder.InsertBefore(&old);
  builder.set_location(old.location());
  ir::Operation* made = OrThrow(builder.Create(op, old.operands()));
  const absl::Status fits = Catch([&] {
    for (const ir::Value result : old.results())
      CheckCanStandFor(result, made->result(result.index()), old);
  });
  if (!fits.ok()) made->Erase();
  OrThrow(fits);

  Edits& edits = graph_->edits_;
  for (auto* values : {&graph_->top_.values, &edits.inner}) {
    for (ir::Value& value : std::views::values(*values)) {
      if (value.defining_op() == &old) value = made->result(value.index());
    }
  }
  for (const ir::Value result : old.results())
    result.ReplaceAllUsesWith(made->result(result.index()));
  if (edits.insert_before == &old) edits.insert_before = made;
  edits.held.erase(&old);
  edits.held[made] = operation.held;
  operation.held->operation = made;
  old.Erase();
  graph_->PlaceBuilder();
  NoteEdit(true);
}

void Editor::Remove(const OperationRef& operation) const {
  CheckEditable();
  ir::Operation& target = Get(operation);
  if (target.block()->parent() != nullptr && target.next() == nullptr)
    throw Error(Invalid(target.Describe(), " ends its block, and cannot be removed"));
  std::vector<ir::Value> copies;
  std::vector<ir::Operation*> heirs;
  for (const ir::Value result : target.results()) {
    for (const ir::Value value : WithDetached(result)) {
      if (value != result) copies.push_back(value);
      for (const ir::Use* use : value.uses()) {
        ir::Operation* user = use->user();
        if (!IsDetach(user) || IsUnfinished(user->block())) {
          throw Error(Invalid(target.Describe(), " cannot be removed while ", user->Describe(),
                              " uses its result"));
        }
        if (user->operand(0) != value) heirs.push_back(user);
      }
    }
  }
  graph_->Erasing([&] {
    for (ir::Operation* heir : heirs) heir->set_operand(1, heir->operand(0));
    for (const ir::Value copy : copies) {
      for (ir::Use* use : copy.uses()) use->Set({});
    }
    for (const ir::Value copy : copies) copy.defining_op()->Erase();
    target.Erase();
  });
}

void Editor::MoveBefore(const OperationRef& operation,
                        const std::optional<OperationRef>& next) const {
  CheckEditable();
  ir::Operation& target = Get(operation);
  ir::Block& block = *target.block();
  ir::Operation* yield = block.parent() == nullptr ? nullptr : block.back();
  ir::Operation* place = next ? &Get(*next) : yield;
  if (&target == yield || (place != nullptr && place->block() != &block))
    throw Error(Invalid(target.Describe(), " can move only within its block, and before its end"));
  if (place == &target) return;
  // The hidden ops on either side of it must keep their order with it.
  const auto move_detaches = [&](ir::Value source) {
    ir::Operation* after = source.defining_op();
    const bool is_here = after != nullptr && after->block() == &block;
    const std::vector<ir::Value> copies = WithDetached(source);
    for (const ir::Value copy : copies | std::views::drop(1) | std::views::reverse) {
      ir::Operation* detach = copy.defining_op();
      if (is_here && detach->block() == &block && detach->operand_count() == 1)
        detach->MoveTo(block, after->next());
    }
  };
  target.MoveTo(block, place);
  for (const ir::Value operand : target.operands()) {
    if (operand) move_detaches(BehindDetaches(operand));
  }
  for (const ir::Value result : target.results()) move_detaches(result);
  NoteEdit(false);
}

void Editor::SetInsertionPoint(const std::optional<OperationRef>& next) const {
  CheckEditable();
  ir::Operation* place = next ? &Get(*next) : nullptr;
  if (place != nullptr && place->block() != graph_->top_.block)
    throw Error(Unsupported("ops cannot be inserted into a branch or a loop that has been built"));
  graph_->edits_.insert_before = place;
  graph_->edits_.may_be_invalid |= place != nullptr;
  graph_->PlaceBuilder();
}

std::optional<OperationRef> Editor::InsertionPoint() const {
  ir::Operation* next = graph_->edits_.insert_before;
  while (IsDetach(next)) next = next->next();
  return next == nullptr ? std::nullopt : std::optional(Hold(next));
}

void Editor::AddOutput(const phi::Operand& x, const std::string& name) const {
  CheckEditable();
  const ir::Value value = graph_->ValueOf(x);
  ir::Builder end(graph_->program_.body());
  OrThrow(ir::FetchOp::Build(end, value, name));
  ++graph_->revision_;
}

passes::Pass Editor::Freeze(const Operands& parameters) const {
  if (parameters.size() != graph_->captures_.size()) {
    throw Error(Invalid("the program has ", graph_->captures_.size(), " parameters, but ",
                        parameters.size(), " are given"));
  }
  // By name, since an earlier pass may erase the op.
  absl::flat_hash_map<std::string, phi::Tensor> frozen;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Graph::Source& capture = graph_->captures_[i];
    if (!parameters[i] || graph_->top_.values.at(capture.cell) != capture.initial) continue;
    const phi::Tensor value = OrThrow(phi::Tensor::CopyOf(eager::ToTensor(parameters[i]).view()));
    if (!Compatible(value.meta(), capture.initial.meta()))
      throw Error(Invalid("parameter ", i, " has another shape or dtype than the program takes"));
    frozen[capture.initial.defining_op()->op().as<ir::ParameterAttrs>().name] = value;
  }
  const auto run = [frozen](ir::Program& program) -> absl::StatusOr<bool> {
    bool changed = false;
    for (const ir::ParameterOp parameter : ir::TopLevel<ir::ParameterOp>(program)) {
      const auto value = frozen.find(parameter.attrs().name);
      if (value == frozen.end()) continue;
      ir::Builder builder(program.body());
      builder.InsertBefore(parameter.operation());
      PROA_ASSIGN_OR_RETURN(const auto constant, ir::ConstantOp::Build(builder, value->second));
      parameter.out().ReplaceAllUsesWith(constant.out());
      parameter->Erase();
      changed = true;
    }
    return changed;
  };
  return {std::string(kFreeze), "", run};
}

std::vector<passes::PassReport> Editor::RunPasses(const std::vector<std::string>& names,
                                                  const Operands& parameters) const {
  CheckEditable();
  const std::vector<passes::Pass> known = Passes();
  std::vector<passes::Pass> chosen;
  for (const std::string& name : names) {
    const auto pass = std::ranges::find(known, name, &passes::Pass::name);
    if (pass == known.end()) throw Error(Invalid("there is no pass named '", name, "'"));
    chosen.push_back(name == kFreeze ? Freeze(parameters) : *pass);
  }
  const auto is_fetch = [](const ir::Operation* user) { return user->is<ir::FetchAttrs>(); };
  std::vector<passes::PassReport> reports;
  for (const passes::Pass& pass : chosen) {
    std::vector<CellPtr> kept;
    for (const auto& [cell, value] : graph_->top_.values) {
      const bool is_last = value.used() ? !value.all_users(std::not_fn(is_fetch))
                                        : pass.name != kDeadCode && !IsLeftOver(value);
      // Merging hides no value, so all can follow it.
      if (is_last || pass.name == kMerge || cell == graph_->asserts_hold_) kept.push_back(cell);
    }
    for (const Graph::Source& capture : graph_->captures_) {
      std::erase(kept, capture.cell);
      if (graph_->top_.values.at(capture.cell) != capture.initial) kept.push_back(capture.cell);
    }
    graph_->Rewrite(kept, [&] {
      reports.push_back(OrThrow(passes::RunPasses({pass}, graph_->program_)).front());
    });
  }
  return reports;
}

}  // namespace proa::jit
