// So that `a * b + c` reads as it should, math on Operands throws its errors. Code that returns a
// Status calls such math through Catch.

#ifndef PROA_PHI_OPS_SUPPORT_ERROR_H_
#define PROA_PHI_OPS_SUPPORT_ERROR_H_

#include <exception>
#include <new>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace proa {

class Error : public std::exception {
 public:
  explicit Error(absl::Status status) : status_(std::move(status)), message_(status_.message()) {}

  const absl::Status& status() const { return status_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  absl::Status status_;
  std::string message_;
};

inline void OrThrow(absl::Status status) {
  if (!status.ok()) throw Error(std::move(status));
}

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw Error(std::move(result).status());
  return *std::move(result);
}

template <typename Function>
absl::Status Catch(Function&& function) {
  try {
    std::forward<Function>(function)();
    return absl::OkStatus();
  } catch (const Error& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

}  // namespace proa

#endif  // PROA_PHI_OPS_SUPPORT_ERROR_H_
