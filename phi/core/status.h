// Error plumbing. A Status reports whatever a model, a file or a caller can cause.

#ifndef PROA_PHI_CORE_STATUS_H_
#define PROA_PHI_CORE_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace proa {

template <typename... Parts>
[[gnu::cold]] absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// For what is valid in Paddle, and missing in proa.
template <typename... Parts>
[[gnu::cold]] absl::Status Unsupported(const Parts&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

// `status` with "<where>: " before its message.
inline absl::Status WithContext(const absl::Status& status, std::string_view where) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(where, ": ", status.message())};
}

}  // namespace proa

#define PROA_RETURN_IF_ERROR(...)                                                 \
  do {                                                                            \
    if (absl::Status proa_status = (__VA_ARGS__); !proa_status.ok()) [[unlikely]] \
      return proa_status;                                                         \
  } while (false)

#define PROA_ASSIGN_OR_RETURN(target, ...) \
  PROA_ASSIGN_OR_RETURN_AS(PROA_JOIN(proa_result_, __LINE__), target, __VA_ARGS__)

#define PROA_ASSIGN_OR_RETURN_AS(result, target, ...) \
  auto result = (__VA_ARGS__);                        \
  if (!result.ok()) [[unlikely]]                      \
    return std::move(result).status();                \
  target = *std::move(result)

#define PROA_JOIN(a, b) PROA_JOIN_TOKENS(a, b)
#define PROA_JOIN_TOKENS(a, b) a##b

#endif  // PROA_PHI_CORE_STATUS_H_
