#ifndef PROA_FRONTEND_PYTHON_BINDINGS_TAPE_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_TAPE_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// Adds autograd to the module, and its methods to the class Tensor.
void BindTape(nanobind::module_& module, nanobind::handle tensor);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_TAPE_H_
