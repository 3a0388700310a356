// Shape rules that many ops share. A YAML entry names one under `shape:`.

#ifndef PROA_PHI_OPS_SUPPORT_SHARED_RULES_H_
#define PROA_PHI_OPS_SUPPORT_SHARED_RULES_H_

#include "absl/status/status.h"
#include "proa/phi/core/shape_rule.h"

namespace proa::phi {

// The first input's dtype and shape.
absl::Status SameAsInput(ShapeContext& context);
// The first input's shape, as bool.
absl::Status TestInput(ShapeContext& context);
// Two inputs of one dtype, broadcast.
absl::Status BroadcastInputs(ShapeContext& context);
// Two inputs of one dtype, broadcast, as bool.
absl::Status CompareInputs(ShapeContext& context);

// For rules to call. An absent input passes each.

// That every tensor of `input` has the dtype of the first tensor of `like`.
absl::Status CheckSameDType(const ShapeContext& context, int input, int like);
// That the input has this rank, or may have.
absl::Status CheckRank(const ShapeContext& context, int input, int rank);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_SHARED_RULES_H_
