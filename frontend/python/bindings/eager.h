#ifndef PROA_FRONTEND_PYTHON_BINDINGS_EAGER_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_EAGER_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// Fills the module of tensors and autograd. Whatever else takes or gives a Tensor is bound after
// it. Keep proa/_C/eager.pyi in step.
void BindEager(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_EAGER_H_
