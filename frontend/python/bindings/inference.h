#ifndef PROA_FRONTEND_PYTHON_BINDINGS_INFERENCE_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_INFERENCE_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// Fills the module behind `proa.inference`. Keep proa/_C/inference.pyi in step.
void BindInference(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_INFERENCE_H_
