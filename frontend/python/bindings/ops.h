#ifndef PROA_FRONTEND_PYTHON_BINDINGS_OPS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_OPS_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// Adds a callable for each op, which works from its definition alone. Keep proa/_C/ops.pyi in step.
void BindOps(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_OPS_H_
