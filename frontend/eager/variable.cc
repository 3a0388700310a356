#include "proa/frontend/eager/variable.h"

#include <mutex>

#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/leaf.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/view_group.h"
#include "proa/phi/core/status.h"

namespace proa::eager {
namespace {

// For the changes that using a tensor makes to it: starting a group, and following one.
std::mutex& GroupMutex() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace

phi::Emitter& Variable::emitter() const { return Dispatcher(); }

void Variable::set_array(Array array) {
  CatchUp();
  Join(nullptr);
  const bool alike = array.shape == array_.shape && array.dtype == array_.dtype;
  if (alike && leaf_ != nullptr && array.device() != array_.device())
    leaf()->MoveTo(array.device());
  array_ = std::move(array);
  if (alike) return;
  // Dropping these can run a hook's destructor, which must find this tensor whole.
  const Edge history = std::exchange(history_, {});
  const std::shared_ptr<Node> leaf = std::exchange(leaf_, nullptr);
  set_stop_gradient(stop_gradient_);
}

void Variable::set_stop_gradient(bool stop) {
  if (stop != stop_gradient()) Join(nullptr);
  stop_gradient_ = stop;
  if (is_leaf() && (!stop || leaf_ != nullptr)) EnsureLeaf().set_frozen(stop);
}

Edge Variable::edge() const {
  if (!requires_grad()) return {};
  return is_leaf() ? Edge{leaf_} : history_;
}

void Variable::set_history(Edge history) {
  if (group_ != nullptr) Join(nullptr);
  ReplaceHistory(std::move(history));
}

void Variable::ReplaceHistory(Edge history) {
  // A leaf's gradient goes with its place on the tape, but a retained one stays.
  const bool stays = history_.node != nullptr && history.node != nullptr;
  const std::shared_ptr<Node> leaf = stays ? nullptr : std::exchange(leaf_, nullptr);
  std::swap(history_, history);
  stop_gradient_ = history_.node == nullptr;
}

void Variable::MarkViewOf(const Variable& base) {
  is_view_ = true;
  if (!GradEnabled() || (!IsDifferentiable(array_.dtype) && !base.requires_grad())) return;
  if (base.writes_seen_.load(std::memory_order_acquire) == kNoGroup) {
    if (base.is_leaf() && base.requires_grad()) return;
    auto group = std::make_shared<ViewGroup>(base.array_, base.edge());
    const std::scoped_lock lock(GroupMutex());
    if (base.group_ == nullptr) base.Join(std::move(group));
  }
  Join(base.group_);
}

void Variable::RecordWrite(Edge history) {
  if (group_ != nullptr) {
    group_->Write(array_, history);
    writes_seen_ = group_->writes();
  }
  ReplaceHistory(std::move(history));
}

void Variable::Succeed(const Variable& view) { Join(view.group_); }

void Variable::Join(std::shared_ptr<ViewGroup> group) const {
  std::swap(group_, group);
  writes_seen_.store(group_ == nullptr ? kNoGroup : group_->writes(), std::memory_order_release);
}

void Variable::FollowGroup() const {
  if (writes_seen_.load(std::memory_order_acquire) == group_->writes()) return;
  Edge old;  // Dropping it can run a hook's destructor, so it outlives the lock.
  const std::scoped_lock lock(GroupMutex());
  if (group_->Reached(array_, writes_seen_)) {
    old = std::exchange(history_,
                        HistoryOfPart(array_, group_->whole(), array_.device(), group_->history()));
    stop_gradient_ = history_.node == nullptr;
  }
  writes_seen_.store(group_->writes(), std::memory_order_release);
}

void Variable::VisitNodes(absl::FunctionRef<void(const std::shared_ptr<Node>&)> visit) const {
  visit(history_.node);
  visit(leaf_);
}

phi::Operand Variable::grad() const { return leaf_ == nullptr ? phi::Operand() : leaf()->grad(); }

void Variable::set_grad(const phi::Operand& grad) {
  if (!grad) {
    if (leaf_ != nullptr) leaf()->set_grad({});
    return;
  }
  const Array& given = Concrete(grad).array();
  if (given.shape != array_.shape || given.dtype != array_.dtype) {
    throw Error(Invalid("the gradient must be ", array_.dtype, phi::ToString(array_.shape),
                        " like its tensor, but is ", given.dtype, phi::ToString(given.shape)));
  }
  EnsureLeaf().set_grad(FromArray(given.On(array_.device())));
}

void Variable::ZeroGrad() {
  if (leaf_ != nullptr) leaf()->ZeroGrad();
}

void Variable::RetainGrad() {
  if (is_leaf()) return;
  EnsureLeaf();
  if (history_.node->keeper(history_.output) != leaf_) {
    history_.node->KeepGrad(history_.output, leaf_);
  }
}

Leaf* Variable::leaf() const { return static_cast<Leaf*>(leaf_.get()); }

Leaf& Variable::EnsureLeaf() {
  if (leaf_ == nullptr) leaf_ = std::make_shared<Leaf>(array_);
  return *leaf();
}

Variable& Concrete(const phi::Operand& x) {
  if (Variable* variable = AsVariable(x)) return *variable;
  const phi::TensorMeta meta = x.meta();
  throw TracedValueError(absl::StrCat("this ", meta.dtype, meta.ShapeString(),
                                      " is a value in a program, and has no elements yet"));
}

phi::Tensor ToTensor(const phi::Operand& x) {
  const Array& array = Concrete(x).array();
  if (array.device().is_gpu()) return array.CopyTo(phi::Device::kCpu).AsTensor();
  return array.dense() ? array.AsTensor() : DenseCopy(array).AsTensor();
}

phi::Tensor Read(const phi::Operand& x) {
  Concrete(x);
  if (Tracer* tracer = CurrentTracer()) tracer->WillRead(x);
  return ToTensor(x);
}

}  // namespace proa::eager
