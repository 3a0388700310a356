#ifndef PROA_PASSES_SIMPLIFY_CSE_H_
#define PROA_PASSES_SIMPLIFY_CSE_H_

#include "proa/passes/manager/pass.h"

namespace proa::passes {

// Replaces an operation by an earlier one in scope with the same op, attributes and operands.
Pass EliminateCommonSubexpressions();

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_CSE_H_
