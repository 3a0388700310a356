#ifndef PROA_FRONTEND_EAGER_LEAF_H_
#define PROA_FRONTEND_EAGER_LEAF_H_

#include <string_view>

#include "proa/frontend/eager/node.h"

namespace proa::eager {

// Where the tape ends: the node that adds up one tensor's gradient.
class Leaf final : public Node {
 public:
  // For AddHook, in place of an output: the hook runs once the gradient has been added.
  static constexpr int kAccumulated = -1;

  explicit Leaf(const Array& like) { AddOutput(like); }

  std::string_view name() const override { return "leaf"; }
  Gradients Backward(const Request& request) override;

  void Accumulate(phi::Operand grad);
  const phi::Operand& grad();
  void set_grad(phi::Operand grad);
  void ZeroGrad();
  // Follows its tensor to another device, with the gradient so far.
  void MoveTo(phi::Device device);
  // A frozen leaf ignores what a graph recorded earlier still sends it.
  void set_frozen(bool frozen) { frozen_ = frozen; }

 private:
  phi::Operand grad_;
  // Whether the absent `grad_` stands for zeros, which saves writing them and adding to them.
  bool zeros_ = false;
  bool frozen_ = false;
};

// Whether nobody else can see the tensor or its memory, all of which it covers densely.
bool IsSoleOwner(const phi::Operand& x);

// sum += addend, in sum's own memory.
void AddInto(phi::Operand& sum, const phi::Operand& addend);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_LEAF_H_
