// Between NumPy arrays and tensors, without copies where the layout allows. As in Paddle, uint16
// stands for bfloat16. Every function needs the GIL, and throws Python's exceptions.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_ARRAYS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_ARRAYS_H_

#include "nanobind/nanobind.h"
#include "nanobind/ndarray.h"
#include "proa/phi/core/tensor.h"

namespace proa::python {

nanobind::dlpack::dtype ToDlpack(phi::DType dtype);
// Undefined if no tensor has it.
phi::DType FromDlpack(nanobind::dlpack::dtype wanted);

// The array's own memory, which the tensor keeps alive; it may be dropped on any thread. The array
// must be row-major, aligned, and in the machine's byte order.
phi::Tensor ShareArray(nanobind::handle array);

// Likewise, but of a copy if the array is laid out in any other way.
phi::Tensor ShareOrCopyArray(nanobind::handle array);

// A writable array on the tensor's memory, which nobody else should hold.
nanobind::object ToArray(phi::Tensor tensor);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_ARRAYS_H_
