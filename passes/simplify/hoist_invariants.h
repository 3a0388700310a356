#ifndef PROA_PASSES_SIMPLIFY_HOIST_INVARIANTS_H_
#define PROA_PASSES_SIMPLIFY_HOIST_INVARIANTS_H_

#include "proa/passes/manager/pass.h"

namespace proa::passes {

// Moves what a loop computes anew in each round, from values that do not change, to before it. A
// loop that may not run at all is put in a branch with those ops, so that they cannot fail or take
// time where the program would not have run them.
Pass HoistInvariants();

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_HOIST_INVARIANTS_H_
