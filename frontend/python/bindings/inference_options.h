#ifndef PROA_FRONTEND_PYTHON_BINDINGS_INFERENCE_OPTIONS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_INFERENCE_OPTIONS_H_

#include "nanobind/nanobind.h"
#include "proa/frontend/inference/config.h"

namespace proa::python {

// PassBuilder, and the methods of Config that choose passes, show what they do, or ask for a back
// end that proa lacks.
void BindCompilerOptions(nanobind::module_& module, nanobind::class_<inference::Config>& config);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_INFERENCE_OPTIONS_H_
