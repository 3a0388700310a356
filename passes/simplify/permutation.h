// transpose and transfer_layout, seen alike.

#ifndef PROA_PASSES_SIMPLIFY_PERMUTATION_H_
#define PROA_PASSES_SIMPLIFY_PERMUTATION_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/passes/manager/pass.h"

namespace proa::passes {

// The axes of its operand that the op defining `value` takes, in order and counted from the front;
// nothing if it is not a permutation.
std::optional<std::vector<int64_t>> PermutationOf(ir::Value value);

// Writes into each transfer_layout the layouts that it now takes from its operand's type. It runs
// first, so that other passes are free to replace a value by an equal one with another layout tag.
Pass PinLayouts();

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_PERMUTATION_H_
