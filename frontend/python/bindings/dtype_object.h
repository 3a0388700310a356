// The enum `dtype`. With it bound, nanobind converts a phi::DType too; these are quicker.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_DTYPE_OBJECT_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_DTYPE_OBJECT_H_

#include <optional>

#include "nanobind/nanobind.h"
#include "proa/phi/core/dtype.h"

namespace proa::python {

void BindDType(nanobind::module_& module);

// None for an undefined one.
nanobind::object WrapDType(phi::DType dtype);
// Of a member of the enum, or its name.
std::optional<phi::DType> AsDType(nanobind::handle object);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_DTYPE_OBJECT_H_
