// The elements of tensors, to and from Python numbers and NumPy arrays. NumPy is imported on first
// need. As in Paddle, uint16 stands for bfloat16.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_ELEMENTS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_ELEMENTS_H_

#include <cstdint>
#include <optional>

#include "nanobind/nanobind.h"
#include "proa/phi/core/scalar.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/math_arguments.h"

namespace proa::python {

bool IsNumpyArray(nanobind::handle object);

// Of a real number of Python's or NumPy's. An integer past 64 bits counts as a float.
std::optional<phi::Scalar> AsScalar(nanobind::handle object);

// Of a Tensor, a number, an array or a nested sequence that is to meet a tensor of dtype `beside`.
// Python's floats in a sequence, and its complex numbers, take that tensor's precision. An array
// or a sequence is on the host, so that the tensor decides where the op runs.
std::optional<math::Number> AsNumber(nanobind::handle object, phi::DType beside);

// A new eager leaf with a copy of the elements.
phi::Operand FromNumpy(nanobind::handle array, phi::Device device = phi::Device::kCpu);
// A copy.
nanobind::object ToNumpy(const phi::Operand& x);

// The element at a row-major index, which is in range, as a Python number.
nanobind::object ElementAt(const phi::TensorView& view, int64_t index);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_ELEMENTS_H_
