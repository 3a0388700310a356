#ifndef PROA_FRONTEND_PYTHON_BINDINGS_RANDOM_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_RANDOM_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// Adds the submodule proa._C.random: the seed and state of the process's generator.
void BindRandom(nanobind::module_& parent);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_RANDOM_H_
