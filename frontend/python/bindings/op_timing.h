// The times of eager kernels, for the profiler.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_OP_TIMING_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_OP_TIMING_H_

#include "nanobind/nanobind.h"

namespace proa::python {

void BindOpTiming(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_OP_TIMING_H_
