#ifndef PROA_PASSES_LOWER_FLATTEN_H_
#define PROA_PASSES_LOWER_FLATTEN_H_

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

// The program as a plan without kernels. Vectors disappear: each of their tensors is a value.
absl::StatusOr<phi::Plan> Flatten(const ir::Program& program, bool segment_per_step = false);

}  // namespace proa::passes

#endif  // PROA_PASSES_LOWER_FLATTEN_H_
