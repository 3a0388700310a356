#ifndef PROA_FRONTEND_PYTHON_BINDINGS_FILES_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_FILES_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// Adds the submodule proa._C.files: what Python needs to save tensors.
void BindFiles(nanobind::module_& parent);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_FILES_H_
