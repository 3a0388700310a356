#ifndef PROA_PHI_TESTING_SUBSTITUTE_H_
#define PROA_PHI_TESTING_SUBSTITUTE_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/phi/core/dim.h"

namespace proa::phi {

// The number that `dim` is when its table's i-th variable is `values[i]`. Unknown if `dim` is, or
// on overflow. It does arithmetic on numbers alone, so it is an oracle for that on symbols.
Dim Substitute(Dim dim, absl::Span<const int64_t> values);

}  // namespace proa::phi

#endif  // PROA_PHI_TESTING_SUBSTITUTE_H_
