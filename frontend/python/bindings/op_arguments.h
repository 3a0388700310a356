// A Python call's arguments, as the inputs and attributes of any op. See proa/_C/ops.pyi.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_OP_ARGUMENTS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_OP_ARGUMENTS_H_

#include "absl/types/span.h"
#include "nanobind/nanobind.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::python {

// One list for each of the op's inputs. Literals become constants.
phi::OperandLists ParseInputs(const phi::OpDef& def, absl::Span<PyObject* const> arguments);

// `names` is a tuple with a string for each of `values`, or null if there are none.
phi::Op ParseAttributes(const phi::OpDef& def, PyObject* names, PyObject* const* values);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_OP_ARGUMENTS_H_
