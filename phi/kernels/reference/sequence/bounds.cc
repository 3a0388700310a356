#include "proa/phi/kernels/reference/sequence/bounds.h"

#include <algorithm>

#include "proa/phi/core/status.h"

namespace proa::phi::reference {

absl::StatusOr<Shape> PaddedLengths(const KernelArgs& args, int input) {
  const int64_t steps = args.inputs[0].dim(1);
  Shape lengths = args.ints(input);
  for (const int64_t length : lengths) {
    if (length < 0 || length > steps) {
      return Invalid("a sequence's length must be from 0 to ", steps, ", but is ", length);
    }
  }
  return lengths;
}

absl::StatusOr<Shape> PackedOffsets(const KernelArgs& args) {
  const int64_t rows = args.inputs[0].dim(0);
  Shape offsets = args.ints(1);
  if (offsets.front() != 0 || offsets.back() != rows) {
    return Invalid("the offsets of the sequences (the LoD) must go from 0 to the number of rows, ",
                   rows, ", but go from ", offsets.front(), " to ", offsets.back());
  }
  if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end()) {
    return Invalid("the offsets of the sequences (the LoD) must not fall, but ", *fall, " follows ",
                   *(fall - 1));
  }
  return offsets;
}

int64_t Longest(const Shape& lengths) {
  return lengths.empty() ? 0 : std::max<int64_t>(std::ranges::max(lengths), 0);
}

}  // namespace proa::phi::reference
