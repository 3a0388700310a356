// Shares memory with other frameworks. Writes that they make are not counted in its version.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_DLPACK_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_DLPACK_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// Adds from_dlpack to the module, and the DLPack protocol to the class Tensor.
void BindDlpack(nanobind::module_& module, nanobind::handle tensor);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_DLPACK_H_
