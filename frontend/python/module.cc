// The extension module proa._C. Each area of the API has a submodule, and a file of its own.

#include "nanobind/nanobind.h"
#include "proa/frontend/python/inference.h"

// NOLINTNEXTLINE: nanobind's macro.
NB_MODULE(_C, module) {
  // Objects that a daemon thread holds at exit are not leaks, and not the user's concern.
  nanobind::set_leak_warnings(false);
  nanobind::module_ inference = module.def_submodule("inference");
  proa::python::BindInference(inference);
}
