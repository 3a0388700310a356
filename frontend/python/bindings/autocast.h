// The policy of automatic mixed precision.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_AUTOCAST_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_AUTOCAST_H_

#include "nanobind/nanobind.h"

namespace proa::python {

void BindAutocast(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_AUTOCAST_H_
