#ifndef PROA_PHI_KERNELS_BOXES_BOX_COUNTS_H_
#define PROA_PHI_KERNELS_BOXES_BOX_COUNTS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi::boxes {

// Where each image's boxes start, and then `boxes`. `counts` is the input called `name`, which must
// add up to that; without it there is one image.
absl::StatusOr<std::vector<int64_t>> BoxStarts(const TensorView* counts, std::string_view name,
                                               int64_t boxes);

}  // namespace proa::phi::boxes

#endif  // PROA_PHI_KERNELS_BOXES_BOX_COUNTS_H_
