// Lets Python's collector free cycles that pass through the tape, such as a hook that refers to its
// own tensor.
//
// The tape is C++ objects with shared owners, so no one Tensor can report the functions on it as
// its own. Instead, as a collection starts, each object whose owners are all Tensors, or other such
// objects, gets a Python *shadow* that refers to the shadows of what it owns. The collector then
// sees the true graph. While the tape holds no function, this costs nothing.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_TAPE_CYCLES_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_TAPE_CYCLES_H_

#include <memory>
#include <string_view>

#include "nanobind/nanobind.h"
#include "proa/frontend/eager/node.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::python {

// A Python function that the tape holds. It is called with the GIL, but may be dropped without.
using Callback = std::shared_ptr<PyObject>;

Callback Hold(nanobind::callable function);

// The collector knows of these three ways to hold one: as a Hook, as the unpacker of a SavedTensor,
// and as a node's backward.
struct PythonHook {
  phi::Operand operator()(const phi::Operand& grad) const;
  Callback function;
  bool takes_gradient = true;  // If not, it takes nothing, and what it returns is ignored.
};

struct PythonUnpacker {
  phi::Operand operator()() const;
  Callback function;
};

class CallbackNode : public eager::Node {
 public:
  // Null once it has been released.
  virtual const Callback& callback() const = 0;
};

// What a function gave as a gradient: a Tensor, or None for an absent one.
phi::Operand AsGradient(std::string_view source, nanobind::handle result);

// Adds to `gc.callbacks`. Call it once.
void WatchCollections(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_TAPE_CYCLES_H_
