// Turns a Status, or what the tensor API throws, into the Python exception that Paddle raises for
// its kind. All of it needs the GIL.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_ERRORS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_ERRORS_H_

#include <exception>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "nanobind/nanobind.h"

namespace proa::python {

// Bytes that are not UTF-8, which a damaged file can put in a message, are escaped.
nanobind::str MessageText(std::string_view message);

// Throws, as a Python exception, unless it is OK.
void Check(const absl::Status& status);

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Adds TracedValueError, and has nanobind translate proa::Error in every bound function.
void BindExceptions(nanobind::module_& module);

// Makes `error` Python's pending exception.
void Raise(std::exception& error);

// For a function that CPython calls directly. `body` returns an object or an integer, or throws.
template <typename Body>
auto Guarded(const Body& body) {
  constexpr bool kIsInteger = std::is_integral_v<std::invoke_result_t<Body>>;
  try {
    if constexpr (kIsInteger) {
      return body();
    } else {
      return body().release().ptr();
    }
  } catch (std::exception& error) {
    Raise(error);
    if constexpr (kIsInteger) {
      return std::invoke_result_t<Body>{-1};
    } else {
      return static_cast<PyObject*>(nullptr);
    }
  }
}

// Owns the result of a CPython call, or throws the exception that it left.
inline nanobind::object Owned(PyObject* result) {
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

// TypeError: "<what> must be <wanted>, but is <the type of given>".
[[noreturn]] void RaiseWrongType(std::string_view what, std::string_view wanted,
                                 nanobind::handle given);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_ERRORS_H_
