// Turns a Status into the Python exception that Paddle raises for its kind. All of it needs the
// GIL.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_ERRORS_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_ERRORS_H_

#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "nanobind/nanobind.h"

namespace proa::python {

PyObject* ExceptionClass(absl::StatusCode code);

// Bytes that are not UTF-8, which a damaged file can put in a message, are escaped.
nanobind::str MessageText(std::string_view message);

// If a file could not be written, makes the OSError for its errno Python's pending exception.
bool RaiseIfWriteFailure(const absl::Status& status);

void Check(const absl::Status& status);

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_ERRORS_H_
