#include "proa/frontend/python/bindings/elements.h"

#include <algorithm>
#include <complex>
#include <string>
#include <variant>

#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/python/bindings/arrays.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/tensor_object.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::proa::phi::DType;

struct Numpy {
  nb::handle ndarray;
  nb::handle generic;
  nb::handle asarray;
  nb::handle empty;
};

// The GIL guards it. A static's own guard could deadlock, since an import lets other threads run.
const Numpy& GetNumpy() {
  static Numpy numpy;
  if (!numpy.empty.is_valid()) {
    const nb::module_ module = nb::module_::import_("numpy");
    const auto get = [&](const char* name) { return nb::getattr(module, name).release(); };
    numpy = {get("ndarray"), get("generic"), get("asarray"), get("empty")};
  }
  return numpy;
}

bool IsInstance(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

std::optional<phi::Scalar> AsPythonScalar(PyObject* object) {
  if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
  if (PyBool_Check(object)) return object == Py_True;
  if (!PyLong_Check(object)) return std::nullopt;
  int overflow = 0;
  const int64_t whole = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0) return whole;
  const double real = PyLong_AsDouble(object);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return real;
}

}  // namespace

bool IsNumpyArray(nb::handle object) { return IsInstance(object, GetNumpy().ndarray); }

std::optional<phi::Scalar> AsScalar(nb::handle object) {
  if (std::optional<phi::Scalar> scalar = AsPythonScalar(object.ptr())) return scalar;
  if (IsTensor(object)) return std::nullopt;
  const bool is_scalar = IsInstance(object, GetNumpy().generic) ||
                         (IsNumpyArray(object) && nb::len(nb::object(object.attr("shape"))) == 0);
  return is_scalar ? AsPythonScalar(object.attr("item")().ptr()) : std::nullopt;
}

std::optional<math::Number> AsNumber(nb::handle object, DType beside) {
  if (IsTensor(object)) return OperandOf(object);
  if (const std::optional<phi::Scalar> scalar = AsScalar(object)) return *scalar;
  const bool is_numpy = IsNumpyArray(object) || IsInstance(object, GetNumpy().generic);
  const bool is_complex = PyComplex_Check(object.ptr());
  if (!is_numpy && !is_complex && !PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr()) &&
      !PyRange_Check(object.ptr())) {
    return std::nullopt;
  }
  const nb::object array = GetNumpy().asarray(object);
  phi::Tensor values = ShareOrCopyArray(array);
  if ((!is_numpy || is_complex) && beside != DType::kFloat64 && beside != DType::kComplex128) {
    if (values.dtype() == DType::kFloat64) {
      values = ShareArray(array.attr("astype")("float32", "C"));
    } else if (values.dtype() == DType::kComplex128) {
      values = ShareArray(array.attr("astype")("complex64", "C"));
    }
  }
  if (eager::Tracer* tracer = eager::CurrentTracer()) {
    return tracer->Constant(OrThrow(phi::Tensor::CopyOf(values.view())));
  }
  return eager::FromArray(eager::Array::CopyOf(values.view()));
}

phi::Operand FromNumpy(nb::handle array, phi::Device device) {
  if (!IsNumpyArray(array) && !IsInstance(array, GetNumpy().generic)) {
    RaiseWrongType("the value", "a NumPy array", array);
  }
  return eager::FromArray(
      eager::Array::CopyOf(ShareOrCopyArray(GetNumpy().asarray(array)).view(), device));
}

nb::object ToNumpy(const phi::Operand& x) {
  const phi::Tensor elements = eager::Read(x);
  nb::list shape;
  for (const int64_t dim : elements.shape()) shape.append(dim);
  const std::string dtype(elements.dtype() == DType::kBFloat16 ? "uint16" : Name(elements.dtype()));
  nb::object array = GetNumpy().empty(shape, dtype.c_str());
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
  std::copy_n(elements.raw(), std::min<size_t>(elements.bytes(), buffer.len),
              static_cast<std::byte*>(buffer.buf));
  PyBuffer_Release(&buffer);
  return array;
}

nb::object ElementAt(const phi::TensorView& view, int64_t index) {
  if (IsComplex(view.dtype)) {
    const std::complex<double> value =
        view.dtype == DType::kComplex64
            ? std::complex<double>(view.as<std::complex<float>>()[index])
            : view.as<std::complex<double>>()[index];
    return Owned(PyComplex_FromDoubles(value.real(), value.imag()));
  }
  return std::visit([](auto value) { return nb::cast(value); }, view.ScalarAt(index).value());
}

}  // namespace proa::python
