#ifndef PROA_FRONTEND_EAGER_OP_NODE_H_
#define PROA_FRONTEND_EAGER_OP_NODE_H_

#include "absl/types/span.h"
#include "proa/frontend/eager/bound_op.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::eager {

// Puts an op that has just run on the tape, with only what its rule reads. If `rule` is null, a
// backward pass that gets there fails.
void RecordOp(std::shared_ptr<const BoundOp> bound, const phi::GradientRule* rule, const Call& call,
              absl::Span<const phi::OperandList> inputs, const phi::OperandLists& outputs);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_OP_NODE_H_
