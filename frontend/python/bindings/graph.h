#ifndef PROA_FRONTEND_PYTHON_BINDINGS_GRAPH_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_GRAPH_H_

#include "nanobind/nanobind.h"

namespace proa::python {

// proa._C.graph, as graph.pyi describes it.
void BindGraph(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_GRAPH_H_
