#ifndef PROA_FRONTEND_PYTHON_BINDINGS_QUANTIZE_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_QUANTIZE_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// What proa.inference.quantize calls.
void BindQuantize(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_QUANTIZE_H_
