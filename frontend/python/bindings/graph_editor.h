#ifndef PROA_FRONTEND_PYTHON_BINDINGS_GRAPH_EDITOR_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_GRAPH_EDITOR_H_

#include <memory>

#include "nanobind/nanobind.h"
#include "proa/frontend/jit/graph.h"

namespace proa::python {

// nanobind's own shared pointers would keep a Python object alive from a thread-local variable.
struct GraphHandle {
  std::shared_ptr<jit::Graph> graph;
};

// Adds the classes Op and Editor, on which proa.pir is built.
void BindGraphEditor(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_GRAPH_EDITOR_H_
