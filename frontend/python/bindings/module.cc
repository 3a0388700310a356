// The extension module proa._C. Each area of the API has a submodule, and a file of its own.

#include "nanobind/nanobind.h"
#include "proa/frontend/python/bindings/autocast.h"
#include "proa/frontend/python/bindings/eager.h"
#include "proa/frontend/python/bindings/files.h"
#include "proa/frontend/python/bindings/graph.h"
#include "proa/frontend/python/bindings/inference.h"
#include "proa/frontend/python/bindings/op_timing.h"
#include "proa/frontend/python/bindings/ops.h"
#include "proa/frontend/python/bindings/quantize.h"
#include "proa/frontend/python/bindings/random.h"

// NOLINTNEXTLINE: nanobind's macro.
NB_MODULE(_C, module) {
  // Objects that a daemon thread holds at exit are not leaks, and not the user's concern.
  nanobind::set_leak_warnings(false);
  nanobind::module_ inference = module.def_submodule("inference");
  proa::python::BindInference(inference);
  proa::python::BindQuantize(inference);
  nanobind::module_ eager = module.def_submodule("eager");
  proa::python::BindEager(eager);
  proa::python::BindAutocast(eager);
  proa::python::BindOpTiming(eager);
  for (const auto [name, member] : nanobind::cast<nanobind::dict>(eager.attr("__dict__"))) {
    if (nanobind::str(name).c_str()[0] != '_') module.attr(name) = member;
  }
  nanobind::module_ ops = module.def_submodule("ops");
  proa::python::BindOps(ops);
  nanobind::module_ graph = module.def_submodule("graph");
  proa::python::BindGraph(graph);
  proa::python::BindRandom(module);
  proa::python::BindFiles(module);
}
