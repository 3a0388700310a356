#ifndef PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_CLASS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_CLASS_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// Adds the class Tensor, with its properties, its operators and the methods that read and write its
// elements, and returns it.
nanobind::handle BindTensor(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_CLASS_H_
