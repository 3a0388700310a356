#include "proa/frontend/python/bindings/errors.h"

#include <cerrno>
#include <optional>

#include "proa/frontend/formats/io/write_file.h"

namespace proa::python {

namespace nb = ::nanobind;

PyObject* ExceptionClass(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return PyExc_ValueError;
    case absl::StatusCode::kOutOfRange:
      return PyExc_IndexError;
    case absl::StatusCode::kResourceExhausted:
      return PyExc_MemoryError;
    case absl::StatusCode::kDeadlineExceeded:
      return PyExc_TimeoutError;
    case absl::StatusCode::kUnimplemented:
      return PyExc_NotImplementedError;
    default:
      return PyExc_RuntimeError;
  }
}

nb::str MessageText(std::string_view message) {
  PyObject* text = PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()),
                                        "backslashreplace");
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

bool RaiseIfWriteFailure(const absl::Status& status) {
  const std::optional<formats::WriteFailure> failure = formats::WriteFailureOf(status);
  if (!failure) return false;
  errno = failure->number;
  PyErr_SetFromErrnoWithFilename(PyExc_OSError, failure->path.c_str());
  return true;
}

void Check(const absl::Status& status) {
  if (status.ok()) return;
  if (RaiseIfWriteFailure(status)) throw nb::python_error();
  PyErr_SetObject(ExceptionClass(status.code()), MessageText(status.message()).ptr());
  throw nb::python_error();
}

}  // namespace proa::python
