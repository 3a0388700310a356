#include "proa/frontend/eager/node.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/core/status.h"

namespace proa::eager {
namespace {

thread_local std::shared_ptr<Packer> current_packer;
bool& Recording() {
  thread_local bool recording = true;
  return recording;
}

}  // namespace

bool GradEnabled() { return Recording(); }
void SetGradEnabled(bool enabled) { Recording() = enabled; }

struct Node::Observers {
  struct Entry {
    int64_t id;
    int output;
    Hook hook;
  };

  struct Keeper {
    std::weak_ptr<Node> node;
    int64_t before = 0;  // The id of the first hook that comes after it.
  };

  std::vector<Entry> hooks;
  int64_t next_id = 0;
  absl::flat_hash_map<int, Keeper> keepers;
};

void Node::Output::Fit(std::string_view source, phi::Operand& grad) const {
  const Array& array = Concrete(grad).array();
  if (array.shape != shape || array.dtype != dtype) {
    throw Error(Invalid(source, " gives the gradient ", array.dtype, phi::ToString(array.shape),
                        " for a tensor that is ", dtype, phi::ToString(shape)));
  }
  if (array.device() != device) grad = ToDevice(grad, device);
}

Node::~Node() {
  absl::InlinedVector<std::shared_ptr<Node>, 8> doomed;
  const auto take_inputs = [&](Node& node) {
    for (Edge& edge : node.inputs_) {
      if (edge.node != nullptr) doomed.push_back(std::move(edge.node));
    }
  };
  take_inputs(*this);
  while (!doomed.empty()) {
    const std::shared_ptr<Node> node = std::move(doomed.back());
    doomed.pop_back();
    if (node.use_count() == 1) take_inputs(*node);
  }
}

phi::Operand Node::Zeros(int output) const {
  const Output& spec = outputs_[output];
  Array zeros = Array::Allocate(spec.dtype, spec.shape, spec.layout, spec.device);
  FillWithZeros(zeros);
  return FromArray(std::move(zeros));
}

int64_t Node::AddHook(int output, Hook hook) {
  if (observers_ == nullptr) observers_ = std::make_shared<Observers>();
  observers_->hooks.push_back({observers_->next_id, output, std::move(hook)});
  return observers_->next_id++;
}

bool Node::RemoveHook(int64_t id) {
  if (observers_ == nullptr) return false;
  const auto found = std::ranges::find(observers_->hooks, id, &Observers::Entry::id);
  if (found == observers_->hooks.end()) return false;
  const Hook removed = std::move(found->hook);  // Its destructor may come back here.
  observers_->hooks.erase(found);
  return true;
}

phi::Operand Node::RunHooks(int output, phi::Operand grad, bool keep) const {
  if (observers_ == nullptr) return grad;
  const std::vector<Observers::Entry> hooks = observers_->hooks;  // One may remove another.
  const std::shared_ptr<Node> kept_by = keep ? keeper(output) : nullptr;
  const int64_t turn = kept_by == nullptr ? 0 : observers_->keepers.at(output).before;
  const auto run = [&](bool early) {
    for (const Observers::Entry& entry : hooks) {
      if (entry.output != output || (entry.id < turn) != early) continue;
      if (phi::Operand replacement = entry.hook(grad)) grad = std::move(replacement);
    }
  };
  if (kept_by != nullptr) {
    run(/*early=*/true);
    outputs_[output].Fit("a hook", grad);
    phi::Operand copy = grad;
    kept_by->Backward({.grads = {&copy, 1}});
  }
  run(/*early=*/false);
  return grad;
}

void Node::KeepGrad(int output, std::weak_ptr<Node> keeper) {
  if (observers_ == nullptr) observers_ = std::make_shared<Observers>();
  observers_->keepers[output] = {std::move(keeper), observers_->next_id};
}

std::shared_ptr<Node> Node::keeper(int output) const {
  if (observers_ == nullptr) return nullptr;
  const auto found = observers_->keepers.find(output);
  return found == observers_->keepers.end() ? nullptr : found->second.node.lock();
}

bool Node::IsObserved(int output) const {
  return observers_ != nullptr &&
         (keeper(output) != nullptr ||
          std::ranges::count(observers_->hooks, output, &Observers::Entry::output) > 0);
}

void Node::VisitHooks(absl::FunctionRef<void(const Hook&)> visit) const {
  if (observers_ == nullptr) return;
  for (const Observers::Entry& entry : observers_->hooks) visit(entry.hook);
}

void Node::AddInput(const phi::Operand& input) {
  inputs_.push_back(input ? Concrete(input).edge() : Edge());
}

int Node::AddOutput(TensorSpec spec, phi::Device device) {
  outputs_.push_back({std::move(spec), device});
  return static_cast<int>(outputs_.size()) - 1;
}

bool ShouldRecord(absl::Span<const phi::Operand> inputs) {
  return GradEnabled() && std::ranges::any_of(inputs, [](const phi::Operand& input) {
           const Variable* variable = AsVariable(input);
           return variable != nullptr && variable->requires_grad();
         });
}

void Record(const std::shared_ptr<Node>& node, absl::Span<const phi::Operand> inputs,
            absl::Span<const phi::Operand> outputs) {
  for (const phi::Operand& input : inputs) node->AddInput(input);
  for (const phi::Operand& output : outputs) {
    Variable& variable = Concrete(output);
    const int index = node->AddOutput(variable.array());
    if (IsDifferentiable(variable.dtype())) variable.set_history({node, index});
  }
}

std::shared_ptr<Packer> SetPacker(std::shared_ptr<Packer> packer) {
  return std::exchange(current_packer, std::move(packer));
}

SavedTensor::SavedTensor(Array array, Outlasts outlasts)
    : array_(std::move(array)), version_(array_.buffer->version()) {
  if (current_packer == nullptr) {
    if (outlasts == Outlasts::kNone) return;
    view_ = std::make_shared<Array>(array_);
    std::exchange(array_.buffer, nullptr)->Preserve(view_, outlasts == Outlasts::kOne);
    return;
  }
  // What the packer computes is neither recorded nor packed.
  const GradMode no_grad(false);
  const std::shared_ptr<Packer> packer = SetPacker(nullptr);
  const absl::Cleanup restore = [&] { SetPacker(packer); };
  unpack_ = (*packer)(FromArray(array_));
  packed_ = std::exchange(array_.buffer, nullptr);
}

SavedTensor::SavedTensor(const phi::Operand& tensor)
    : SavedTensor(Concrete(tensor).array(),
                  Concrete(tensor).is_view() ? Outlasts::kAll : Outlasts::kNone) {}

phi::Operand SavedTensor::Unpack(std::string_view user, Edge history) const {
  const auto with_history = [&](const Array& array) {
    auto variable = std::make_shared<Variable>(array);
    if (view_ != nullptr) {  // A gradient of a higher order may save it again.
      const GradMode no_grad(false);
      variable->MarkViewOf(*variable);
    }
    if (history.node != nullptr) variable->set_history(std::move(history));
    return phi::Operand(std::move(variable));
  };
  const auto check_unwritten = [&](const Buffer& buffer) {
    if (buffer.version() == version_) return;
    throw Error(absl::FailedPreconditionError(
        absl::StrCat(user, ": its gradient needs a ", array_.dtype, phi::ToString(array_.shape),
                     " that has been modified by an inplace operation (it was saved at version ",
                     version_, ", and is at ", buffer.version(), ")")));
  };
  if (view_ != nullptr) {
    if (view_->buffer != nullptr) return with_history(*view_);
    throw Error(absl::FailedPreconditionError(
        absl::StrCat(user, ": its gradient needs a ", array_.dtype, phi::ToString(array_.shape),
                     " that has been modified by an inplace operation, more than once")));
  }
  if (unpack_ != nullptr) {
    const GradMode no_grad(false);
    const auto unpack = unpack_;  // It may release this.
    const phi::Operand tensor = unpack();
    const Array& array = Concrete(tensor).array();
    if (array.buffer == packed_.lock()) check_unwritten(*array.buffer);
    if (array.dtype == array_.dtype && array.shape == array_.shape) return with_history(array);
    throw Error(Invalid(user, ": it saved a ", array_.dtype, phi::ToString(array_.shape),
                        ", but the unpack hook gave a ", array.dtype, phi::ToString(array.shape)));
  }
  if (array_.buffer == nullptr) {
    throw Error(absl::FailedPreconditionError(
        absl::StrCat(user,
                     ": what its gradient needs was freed by an earlier backward pass; give that "
                     "pass retain_graph to go through a graph twice")));
  }
  check_unwritten(*array_.buffer);
  return with_history(array_);
}

}  // namespace proa::eager
