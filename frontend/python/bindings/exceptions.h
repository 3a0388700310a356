// Turns what the tensor API throws into the exception that Paddle raises for its kind.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_EXCEPTIONS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_EXCEPTIONS_H_

#include <exception>
#include <string_view>
#include <type_traits>

#include "nanobind/nanobind.h"

namespace proa::python {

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

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_EXCEPTIONS_H_
