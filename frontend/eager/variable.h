// The eager tensor: the kind of phi::Operand that has elements, and perhaps a history on the tape.
//
// Any number of threads may compute with one tensor, but none while another changes it or its
// gradient. Errors are thrown, as proa::Error.

#ifndef PROA_FRONTEND_EAGER_VARIABLE_H_
#define PROA_FRONTEND_EAGER_VARIABLE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <typeinfo>
#include <utility>

#include "absl/functional/function_ref.h"
#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/node.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

class Leaf;
class ViewGroup;

constexpr bool IsDifferentiable(phi::DType dtype) { return IsFloat(dtype) || IsComplex(dtype); }

class Variable final : public phi::Operand::State {
 public:
  explicit Variable(Array array, bool literal = false)
      : array_(std::move(array)), literal_(literal) {}

  phi::Emitter& emitter() const override;
  phi::TensorMeta meta() const override {
    return {array_.dtype, phi::ToDims(array_.shape), array_.layout};
  }
  phi::DType dtype() const override { return array_.dtype; }

  const Array& array() const { return array_; }
  // Points it at other elements. With another shape or dtype it loses its history and its gradient;
  // to another device, its gradient goes with it.
  void set_array(Array array);
  // Whether it came from Emitter::Constant, so that a kernel may be specialized for its value.
  bool literal() const { return literal_; }

  // True for a new tensor.
  bool stop_gradient() const {
    CatchUp();
    return stop_gradient_;
  }
  void set_stop_gradient(bool stop);
  // As in Paddle, integers and bools can have one, but only if they are asked to, or are computed
  // from others that are. None passes through integers that were made from floats.
  bool requires_grad() const { return !stop_gradient(); }

  // Whether no recorded op made it.
  bool is_leaf() const {
    CatchUp();
    return history_.node == nullptr;
  }
  // Where its gradient goes; nowhere unless it requires one.
  Edge edge() const;
  // An empty edge makes it a constant.
  void set_history(Edge history);

  // Whether it was made on the elements of another tensor.
  bool is_view() const { return is_view_; }
  // Notes that of a new tensor, once it has its history. If recording is on, it joins the ViewGroup
  // of `base`, unless that is a leaf which requires a gradient: no write changes a leaf's history.
  // A tensor leaves its group when it is given another array, history or stop_gradient.
  void MarkViewOf(const Variable& base);
  // Null if it is in none.
  const std::shared_ptr<ViewGroup>& group() const { return group_; }
  // As set_history, after a write to its elements, which the rest of its group is to follow.
  void RecordWrite(Edge history);
  // Takes the place in a group of `view`, whose array and history it has taken.
  void Succeed(const Variable& view);
  // For a garbage collector: the nodes that it shares in owning, apart from its group's.
  void VisitNodes(absl::FunctionRef<void(const std::shared_ptr<Node>&)> visit) const;

  // What backward has accumulated, for a leaf or after RetainGrad. Otherwise absent.
  phi::Operand grad() const;
  // It shares the elements of `grad`, which has this tensor's shape and dtype, or is absent. One
  // on another device is copied.
  void set_grad(const phi::Operand& grad);
  // Makes the gradient zeros, if there is one.
  void ZeroGrad();
  // The gradient is that of its present value, even if it is then written.
  void RetainGrad();

 private:
  Leaf* leaf() const;
  Leaf& EnsureLeaf();
  void ReplaceHistory(Edge history);
  void Join(std::shared_ptr<ViewGroup> group) const;
  // Brings the history up to date with the writes to the rest of the group.
  void CatchUp() const {
    if (writes_seen_.load(std::memory_order_acquire) != kNoGroup) FollowGroup();
  }
  void FollowGroup() const;

  static constexpr int64_t kNoGroup = -1;

  Array array_;
  std::shared_ptr<Node> leaf_;  // A Leaf, which holds the gradient.
  // Threads that only compute with the tensor change these under a lock, `writes_seen_` last.
  mutable Edge history_;
  mutable std::shared_ptr<ViewGroup> group_;
  mutable std::atomic<int64_t> writes_seen_ = kNoGroup;
  mutable bool stop_gradient_ = true;
  bool is_view_ = false;
  bool literal_;
};

// Null if it is absent, or a value in a program.
inline Variable* AsVariable(const phi::Operand& x) {
  phi::Operand::State* state = x.state().get();
  return state != nullptr && typeid(*state) == typeid(Variable) ? static_cast<Variable*>(state)
                                                                : nullptr;
}

// Throws TracedValueError for a value in a program.
Variable& Concrete(const phi::Operand& x);

// A new leaf.
inline phi::Operand FromArray(Array array) {
  return phi::Operand(std::make_shared<Variable>(std::move(array)));
}
// A new leaf on the tensor's own memory, which in-place ops will write; so nobody else may rely on
// it. For a copy, pass Array::CopyOf to FromArray.
inline phi::Operand FromTensor(const phi::Tensor& tensor) {
  return FromArray(Array::Share(tensor));
}

// The elements on the host: x's own memory if it is dense and there, and otherwise a copy, for
// which it waits. A Tracer is not told.
phi::Tensor ToTensor(const phi::Operand& x);
// Likewise, for a caller who will act on the values: a Tracer is told, and may object.
phi::Tensor Read(const phi::Operand& x);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_VARIABLE_H_
