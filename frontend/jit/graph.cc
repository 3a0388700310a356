#include "proa/frontend/jit/graph.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/eager/views.h"
#include "proa/ir/ops/builtin.h"
#include "proa/passes/autodiff/detach.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"

namespace proa::jit {

using ::proa::eager::IsDifferentiable;
using ::proa::eager::TracedValueError;

namespace {

[[noreturn]] void ThrowStale() {
  throw TracedValueError(
      "a tensor was written in place through a view, which a program cannot follow");
}

}  // namespace

class Graph::Handle final : public eager::TracedValue {
 public:
  Handle(std::shared_ptr<Graph> graph, CellPtr cell)
      : graph(std::move(graph)), cell(std::move(cell)) {}

  static const Handle* Of(const phi::Operand& x) {
    return dynamic_cast<const Handle*>(x.state().get());
  }

  phi::Emitter& emitter() const override { return *graph; }
  phi::TensorMeta meta() const override {
    const ir::Value value = graph->Find(cell);
    return value ? value.meta() : cell->meta;
  }
  phi::DType dtype() const override { return cell->meta.dtype; }
  std::string name() const override { return cell->name; }
  bool stop_gradient() const override { return cell->stop_gradient; }
  std::optional<phi::Device> device() const override { return cell->device; }

  void set_stop_gradient(bool stop) override {
    // A function may be called later with a weight that then wants a gradient.
    if (stop && (!cell->stop_gradient || graph->like_eager_)) {
      graph->Rebind(cell, graph->Stopped(graph->Lookup(cell)));
    }
    cell->stop_gradient = stop;
  }

  const std::shared_ptr<Graph> graph;
  const CellPtr cell;
};

Graph::Graph(bool like_eager)
    : like_eager_(like_eager),
      top_{.block = &program_.body()},
      scopes_{&top_},
      builder_(program_.body()),
      emitter_(builder_) {}

std::shared_ptr<Graph> Graph::Of(const phi::Operand& x) {
  const Handle* handle = Handle::Of(x);
  return handle == nullptr ? nullptr : handle->graph;
}

const void* Graph::Identity(const phi::Operand& x) {
  if (const Handle* handle = Handle::Of(x)) return handle->cell.get();
  return x.state().get();
}

phi::Operand Graph::HandleOn(CellPtr cell) {
  return phi::Operand(std::make_shared<Handle>(shared_from_this(), std::move(cell)));
}

phi::Operand Graph::NewValue(ir::Value value, bool stop_gradient,
                             std::optional<phi::Device> device) {
  ++revision_;
  auto cell = std::make_shared<Cell>(value.meta());
  cell->stop_gradient = stop_gradient || !IsDifferentiable(cell->meta.dtype);
  cell->device = device;
  if (device && !device_.is_gpu()) device_ = *device;
  scopes_.back()->values[cell] = value;
  return HandleOn(std::move(cell));
}

phi::Operand Graph::AddInput(const std::string& name, phi::TensorMeta meta, bool stop_gradient,
                             phi::Device device) {
  CheckTopLevel("an input");
  if (like_eager_ &&
      std::ranges::any_of(inputs_, [&](const Source& x) { return x.cell->name == name; })) {
    throw Error(Invalid("the program already has an input named '", name, "'"));
  }
  const ir::Value value = OrThrow(ir::DataOp::Build(builder_, name, std::move(meta))).out();
  phi::Operand input = NewValue(value, stop_gradient, device);
  inputs_.push_back({CellOf(input), value});
  inputs_.back().cell->name = name;
  return input;
}

Operands Graph::inputs() {
  Operands handles;
  for (const Source& input : inputs_) handles.push_back(HandleOn(input.cell));
  return handles;
}

Operands Graph::captures() const {
  Operands tensors;
  for (const Source& capture : captures_) tensors.push_back(capture.tensor);
  return tensors;
}

Operands Graph::observed() const {
  Operands tensors;
  for (const Observation& observation : observations_) tensors.push_back(observation.tensor);
  return tensors;
}

bool Graph::IsWritten(const phi::Operand& x) const {
  if (const Handle* handle = Handle::Of(x)) return handle->cell->memory.is_written();
  const eager::Array& array = eager::Concrete(x).array();
  return std::ranges::any_of(captures_, [&](const Source& capture) {
    return capture.cell->memory.is_written() &&
           (capture.tensor.state() == x.state() ||
            Overlap(eager::Concrete(capture.tensor).array(), array));
  });
}

CellPtr Graph::CellOf(const phi::Operand& x) {
  if (!x) throw Error(Invalid("a tensor is needed here, but none was given"));
  if (const Handle* handle = Handle::Of(x)) return handle->cell;
  const eager::Variable& variable = eager::Concrete(x);
  if (const auto known = captured_.find(&variable); known != captured_.end()) return known->second;

  ++revision_;
  ir::Builder first(program_.body());
  if (program_.body().front() != nullptr) first.InsertBefore(program_.body().front());
  const std::string name = absl::StrCat("capture_", captures_made_++);
  const ir::Value value = OrThrow(ir::ParameterOp::Build(first, name, variable.meta())).out();
  const auto cell = std::make_shared<Cell>(value.meta());
  cell->device = variable.array().device();
  if (!device_.is_gpu()) device_ = *cell->device;
  for (const Source& other : captures_) {
    if (!Overlap(eager::Concrete(other.tensor).array(), variable.array())) continue;
    if (like_eager_ && other.cell->memory.is_written()) ThrowStale();
    cell->memory.Join(other.cell->memory);
  }
  top_.values[cell] = value;
  captures_.push_back({cell, value, x});
  return captured_[&variable] = cell;
}

ir::Value Graph::Find(const CellPtr& cell) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    const auto found = (*scope)->values.find(cell);
    if (found != (*scope)->values.end()) return found->second;
  }
  return {};
}

void Graph::CheckFresh(const Cell& cell) const {
  if (like_eager_ && !cell.memory.is_fresh()) ThrowStale();
}

ir::Value Graph::Lookup(const CellPtr& cell) {
  CheckFresh(*cell);
  size_t depth = scopes_.size();
  while (depth > 0 && !scopes_[depth - 1]->values.contains(cell)) --depth;
  if (depth == 0) {
    throw TracedValueError(absl::StrCat(
        "this ", cell->meta.dtype, cell->meta.ShapeString(),
        " is a value of another program, or of a branch or loop that has ended, or of ",
        "an op that has been removed"));
  }
  ir::Value value = scopes_[depth - 1]->values.at(cell);
  for (; depth < scopes_.size(); ++depth) {
    Scope& inner = *scopes_[depth];
    if (!inner.is_loop) continue;
    ir::Builder builder(*inner.block);
    // As its own heir, the value still gets gradients through it.
    value = inner.values[cell] = OrThrow(builder.Apply(passes::DetachAttrs{}, {value, value}));
    inner.borrowed.emplace_back(cell, value.defining_op());
  }
  return value;
}

void Graph::Rebind(const CellPtr& cell, ir::Value value) {
  ++revision_;
  Scope& scope = *scopes_.back();
  const bool from_outside =
      std::any_of(scopes_.begin(), scopes_.end() - 1,
                  [&](const Scope* outer) { return outer->values.contains(cell); });
  if (from_outside && std::ranges::count(scope.written, cell) == 0) {
    Lookup(cell);  // A loop that writes it must borrow it too.
    scope.written.push_back(cell);
  }
  scope.values[cell] = value;
  cell->meta = value.meta();
}

void Graph::MakeView(const phi::Operand& view, const phi::Operand& x, ViewStep step) {
  const CellPtr cell = CellOf(view);
  const CellPtr from = CellOf(x);
  cell->memory = from->memory;
  if (!like_eager_) return;
  step.base = from->view ? from->view->base : from;
  step.previous = from->view;
  step.recorded = eager::GradEnabled();
  cell->view = std::make_shared<ViewStep>(std::move(step));
}

ir::Value Graph::Stopped(ir::Value value, ir::Value heir) {
  if (!IsDifferentiable(value.meta().dtype)) return value;
  if (!heir || !Compatible(value.type(), heir.type()))
    return OrThrow(builder_.Apply(passes::DetachAttrs{}, {value}));
  return OrThrow(builder_.Apply(passes::DetachAttrs{}, {value, heir}));
}

void Graph::Enter(Scope& scope) {
  if (std::ssize(scopes_) > ir::kMaxNesting) {
    throw TracedValueError(
        absl::StrCat("branches and loops nest more than ", ir::kMaxNesting, " deep"));
  }
  scopes_.push_back(&scope);
  builder_ = ir::Builder(*scope.block);
}

void Graph::Leave(const Scope& scope) {
  scopes_.erase(std::ranges::find(scopes_, &scope), scopes_.end());
  PlaceBuilder();
}

void Graph::PlaceBuilder() {
  builder_ = ir::Builder(*scopes_.back()->block);
  if (scopes_.size() == 1 && edits_.insert_before != nullptr)
    builder_.InsertBefore(edits_.insert_before);
}

void Graph::CheckTopLevel(std::string_view what) const {
  if (scopes_.size() > 1) throw Error(Invalid(what, " cannot be made inside a branch or a loop"));
}

phi::OperandLists Graph::Emit(const phi::Op& op, absl::Span<const phi::OperandList> inputs,
                              phi::OutputSet wanted) {
  bool stop_gradient = true;
  phi::OperandLists operands(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (const phi::Operand& input : inputs[i]) {
      const eager::Variable* variable = eager::AsVariable(input);
      if (variable != nullptr && variable->literal()) {
        operands[i].push_back(emitter_.Constant(eager::ToTensor(input)));
        continue;
      }
      const CellPtr cell = CellOf(input);
      operands[i].push_back(emitter_.ToOperand(Lookup(cell)));
      // As in Paddle, a tensor in a list of sizes is one size. Saying so keeps the result's rank.
      if (op.def().inputs[i].kind == phi::OperandKind::kIntArray && inputs[i].size() > 1 &&
          !operands[i].back().meta().numel().is_number()) {
        operands[i].back() = math::Reshape(operands[i].back(), {1});
      }
      stop_gradient &= eager::StopGradient(input) && cell->stop_gradient;
    }
  }
  const bool recording = eager::GradEnabled();
  phi::OperandLists outputs = emitter_.Emit(op, operands, wanted);
  // A static Program runs on its Executor's device, wherever its tensors were made.
  const phi::Device device = like_eager_ ? eager::DeviceOfCall(op, inputs) : current_device_;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (op.def().outputs[i].optional && (wanted >> i & 1) == 0) outputs[i].clear();
    for (phi::Operand& output : outputs[i]) {
      const ir::Value value = passes::IrEmitter::ToValue(output);
      output = NewValue(recording ? value : Stopped(value), stop_gradient || !recording, device);
    }
  }
  if (eager::IsViewOp(op.def())) {
    ViewStep step{.op = op};
    for (size_t i = 1; i < operands.size(); ++i) {
      std::ranges::transform(operands[i], std::back_inserter(step.operands.emplace_back()),
                             passes::IrEmitter::ToValue);
    }
    for (const phi::Operand& view : outputs[0]) {
      MakeView(view, inputs[0][0], step);
      ++step.member;
    }
  }
  return outputs;
}

phi::Operand Graph::Constant(phi::Tensor value) {
  return NewValue(passes::IrEmitter::ToValue(emitter_.Constant(std::move(value))), true,
                  std::nullopt);
}

phi::Operand Graph::ConstantOn(phi::Device device, phi::Tensor value) {
  return NewValue(passes::IrEmitter::ToValue(emitter_.Constant(std::move(value))), true, device);
}

void Graph::Assert(const phi::Operand& condition) {
  if (asserts_hold_ == nullptr) {
    ir::Builder first(program_.body());
    if (program_.body().front() != nullptr) first.InsertBefore(program_.body().front());
    const ir::Value start =
        OrThrow(first.Apply(phi::FullAttrs{.value = 1, .dtype = phi::DType::kBool}, {}));
    asserts_hold_ = std::make_shared<Cell>(start.meta());
    top_.values[asserts_hold_] = start;
  }
  Rebind(asserts_hold_, ValueOf(math::LogicalAnd(HandleOn(asserts_hold_), condition)));
}

phi::Operand Graph::Write(const phi::Operand& target, const phi::Operand& value) {
  const CellPtr cell = CellOf(target);
  const ir::Value before = Lookup(cell);
  const ir::Value after = ValueOf(value);
  if (eager::AsVariable(target) != nullptr && !SameShape(before.meta(), after.meta()) &&
      !Compatible(before.meta(), after.meta())) {
    throw TracedValueError("a program cannot change the shape of an eager tensor");
  }
  if (eager::GradEnabled()) cell->stop_gradient &= eager::StopGradient(value);
  Rebind(cell, eager::GradEnabled() ? after : Stopped(after, before));
  cell->memory.Write();
  cell->has_recorded_write |= eager::GradEnabled();
  cell->view = nullptr;  // Its base is stale now.
  return target;
}

phi::Operand Graph::Detach(const phi::Operand& x) {
  phi::Operand detached = NewValue(Stopped(ValueOf(x)), true, CellOf(x)->device);
  MakeView(detached, x, {.retake = eager::Detach});
  return detached;
}

phi::Operand Graph::Copy(const phi::Operand& x) {
  // A value of its own, so that its gradient can be told from x's.
  const ir::Value value = ValueOf(x);
  const bool recording = eager::GradEnabled();
  return NewValue(Stopped(value, recording ? value : ir::Value()),
                  eager::StopGradient(x) || !recording, CellOf(x)->device);
}

void Graph::MarkView(const phi::Operand& view, const phi::Operand& base, eager::Retake retake) {
  if (const CellPtr cell = CellOf(view); cell == CellOf(base) && cell->view == nullptr) {
    cell->may_leave_memory = true;
  } else {
    MakeView(view, base, {.retake = std::move(retake)});
  }
}

void Graph::WillRead(const phi::Operand& x) {
  if (!like_eager_) return;
  const eager::Variable& variable = eager::Concrete(x);
  if (IsWritten(x)) {
    throw TracedValueError(
        "this tensor was written earlier in the trace, so it has no elements yet");
  }
  observations_.push_back({x, variable.array().buffer, variable.array().buffer->version()});
}

}  // namespace proa::jit
