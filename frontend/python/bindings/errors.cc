#include "proa/frontend/python/bindings/errors.h"

#include <cerrno>
#include <new>
#include <optional>

#include "absl/strings/str_cat.h"
#include "proa/frontend/api/promotion.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/formats/io/write_file.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;

// Set once, at import.
PyObject* traced_value_error = nullptr;
PyObject* range_error = nullptr;

PyObject* ExceptionClass(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return PyExc_ValueError;
    case absl::StatusCode::kOutOfRange:
      return range_error;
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

PyObject* ClassOf(const std::exception& error) {
  if (dynamic_cast<const eager::TracedValueError*>(&error) != nullptr) return traced_value_error;
  if (dynamic_cast<const api::PromotionError*>(&error) != nullptr) return PyExc_TypeError;
  if (const auto* ours = dynamic_cast<const Error*>(&error)) {
    return ExceptionClass(ours->status().code());
  }
  if (const auto* builtin = dynamic_cast<const nb::builtin_exception*>(&error)) {
    if (builtin->type() == nb::exception_type::type_error) return PyExc_TypeError;
    if (builtin->type() == nb::exception_type::value_error) return PyExc_ValueError;
    if (builtin->type() == nb::exception_type::index_error) return PyExc_IndexError;
  }
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? PyExc_MemoryError
                                                                : PyExc_RuntimeError;
}

// If a file could not be written, makes the OSError for its errno Python's pending exception.
bool RaiseIfWriteFailure(const absl::Status& status) {
  const std::optional<formats::WriteFailure> failure = formats::WriteFailureOf(status);
  if (!failure) return false;
  errno = failure->number;
  PyErr_SetFromErrnoWithFilename(PyExc_OSError, failure->path.c_str());
  return true;
}

}  // namespace

nb::str MessageText(std::string_view message) {
  PyObject* text = PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()),
                                        "backslashreplace");
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

void Check(const absl::Status& status) {
  if (status.ok()) return;
  if (RaiseIfWriteFailure(status)) throw nb::python_error();
  PyErr_SetObject(ExceptionClass(status.code()), MessageText(status.message()).ptr());
  throw nb::python_error();
}

void BindExceptions(nb::module_& module) {
  traced_value_error =
      Owned(PyErr_NewException("proa._C.eager.TracedValueError", PyExc_RuntimeError, nullptr))
          .release()
          .ptr();
  module.attr("TracedValueError") = nb::handle(traced_value_error);
  // For an index out of range Paddle raises the one in some ops, and the other in the rest.
  const nb::tuple bases =
      nb::make_tuple(nb::handle(PyExc_IndexError), nb::handle(PyExc_ValueError));
  range_error =
      Owned(PyErr_NewException("proa._C.eager.RangeError", bases.ptr(), nullptr)).release().ptr();
  module.attr("RangeError") = nb::handle(range_error);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (Error& error) {
      Raise(error);
    }
  });
}

void Raise(std::exception& error) {
  if (auto* pending = dynamic_cast<nb::python_error*>(&error)) return pending->restore();
  const auto* ours = dynamic_cast<const Error*>(&error);
  if (ours != nullptr && RaiseIfWriteFailure(ours->status())) return;
  PyErr_Format(ClassOf(error), "%s", error.what());
}

void RaiseWrongType(std::string_view what, std::string_view wanted, nb::handle given) {
  throw nb::type_error(
      absl::StrCat(what, " must be ", wanted, ", but is ", Py_TYPE(given.ptr())->tp_name).c_str());
}

}  // namespace proa::python
