#ifndef PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_OPERATORS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_OPERATORS_H_

#include <vector>

#include "nanobind/nanobind.h"

namespace proa::python {

// The slots of Tensor for arithmetic, comparison and indexing.
std::vector<PyType_Slot> OperatorSlots();

// Adds promote, promote_types and set_advanced_indexing.
void BindOperators(nanobind::module_& module);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_OPERATORS_H_
