#include "proa/frontend/eager/variable.h"

#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/leaf.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/phi/core/status.h"

namespace proa::eager {

phi::Emitter& Variable::emitter() const { return Dispatcher(); }

void Variable::set_array(Array array) {
  const bool alike = array.shape == array_.shape && array.dtype == array_.dtype;
  array_ = std::move(array);
  if (alike) return;
  // Dropping these can run a hook's destructor, which must find this tensor whole.
  const Edge history = std::exchange(history_, {});
  const std::shared_ptr<Leaf> leaf = std::exchange(leaf_, nullptr);
  set_stop_gradient(stop_gradient_);
}

void Variable::set_stop_gradient(bool stop) {
  stop_gradient_ = stop;
  if (is_leaf() && (!stop || leaf_ != nullptr)) EnsureLeaf().set_frozen(stop);
}

Edge Variable::edge() const {
  if (!requires_grad()) return {};
  return is_leaf() ? Edge{leaf_} : history_;
}

void Variable::set_history(Edge history) {
  const bool retained = !is_leaf() && history_.node->keeper(history_.output) != nullptr;
  const std::shared_ptr<Leaf> leaf = std::exchange(leaf_, nullptr);
  std::swap(history_, history);
  stop_gradient_ = is_leaf();
  if (retained) RetainGrad();
}

phi::Operand Variable::grad() const { return leaf_ == nullptr ? phi::Operand() : leaf_->grad(); }

void Variable::set_grad(const phi::Operand& grad) {
  if (!grad) {
    if (leaf_ != nullptr) leaf_->set_grad({});
    return;
  }
  const Array& given = Concrete(grad).array();
  if (given.shape != array_.shape || given.dtype != array_.dtype) {
    throw Error(Invalid("the gradient must be ", array_.dtype, phi::ToString(array_.shape),
                        " like its tensor, but is ", given.dtype, phi::ToString(given.shape)));
  }
  EnsureLeaf().set_grad(FromArray(given));
}

void Variable::ZeroGrad() {
  if (leaf_ != nullptr) leaf_->ZeroGrad();
}

void Variable::RetainGrad() {
  if (is_leaf()) return;
  EnsureLeaf();
  history_.node->KeepGrad(history_.output, leaf_);
}

Leaf& Variable::EnsureLeaf() {
  if (leaf_ == nullptr) leaf_ = std::make_shared<Leaf>(array_);
  return *leaf_;
}

Variable& Concrete(const phi::Operand& x) {
  if (Variable* variable = AsVariable(x)) return *variable;
  const phi::TensorMeta meta = x.meta();
  throw TracedValueError(absl::StrCat("this ", meta.dtype, meta.ShapeString(),
                                      " is a value in a program, and has no elements yet"));
}

phi::Tensor ToTensor(const phi::Operand& x) {
  const Array& array = Concrete(x).array();
  return array.dense() ? array.AsTensor() : DenseCopy(array).AsTensor();
}

phi::Tensor Read(const phi::Operand& x) {
  Concrete(x);
  if (Tracer* tracer = CurrentTracer()) tracer->WillRead(x);
  return ToTensor(x);
}

}  // namespace proa::eager
