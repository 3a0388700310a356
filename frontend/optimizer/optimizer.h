// Optimizers for C++ programs. Each is one op of phi/ops/optimizer, whose attributes are its
// settings, and the state that the op updates. Errors are thrown, as Error.

#ifndef PROA_FRONTEND_OPTIMIZER_OPTIMIZER_H_
#define PROA_FRONTEND_OPTIMIZER_OPTIMIZER_H_

#include <vector>

#include "proa/frontend/api/tensor.h"

namespace proa::optimizer {

class Optimizer {
 public:
  // `rule` is SgdAttrs, MomentumAttrs, AdagradAttrs, AdadeltaAttrs, RmspropAttrs, AdamAttrs,
  // AdamwAttrs, AdamaxAttrs or LambAttrs. LAMB keeps its state flat, and updates all the parameters
  // in one call.
  Optimizer(phi::Op rule, std::vector<Tensor> parameters);

  // Updates each parameter from its gradient, and then clears that. One without a gradient is left
  // alone, except that LAMB takes it for zeros.
  void Step(double learning_rate);

 private:
  void StepLamb(const phi::Operand& rate);

  phi::Op rule_;
  std::vector<Tensor> parameters_;
  std::vector<phi::OperandLists> states_;  // For each parameter, or one for all.
};

}  // namespace proa::optimizer

#endif  // PROA_FRONTEND_OPTIMIZER_OPTIMIZER_H_
