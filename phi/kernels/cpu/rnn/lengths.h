#ifndef PROA_PHI_KERNELS_CPU_RNN_LENGTHS_H_
#define PROA_PHI_KERNELS_CPU_RNN_LENGTHS_H_

#include <algorithm>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/status.h"

namespace proa::phi::cpu {

// Of sequences that are padded to `steps`.
inline absl::StatusOr<int64_t> LongestOf(absl::Span<const int64_t> lengths, int64_t steps) {
  int64_t longest = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || length > steps)
      return Invalid("a sequence's length must be from 0 to ", steps, ", but is ", length);
    longest = std::max(longest, length);
  }
  return longest;
}

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_RNN_LENGTHS_H_
