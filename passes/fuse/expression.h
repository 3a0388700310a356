// Elementwise work as a chain over IR values, which is how fusion joins it.

#ifndef PROA_PASSES_FUSE_EXPRESSION_H_
#define PROA_PASSES_FUSE_EXPRESSION_H_

#include <optional>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/phi/ops/fused/chain.h"

namespace proa::passes {

struct Expression {
  phi::Chain chain;
  std::vector<ir::Value> inputs;
};

// Nothing unless a chain can express the operation's work; whether a kernel runs it is for the
// target to say. A constant of one element becomes part of a step where one can hold it.
std::optional<Expression> ExpressionOf(const ir::Operation& operation);

// `outer`, with `inner` in place of its input `value`; or nothing, past a chain's limits. `inner`'s
// inputs come first and keep their order.
std::optional<Expression> Substitute(const Expression& outer, ir::Value value,
                                     const Expression& inner);

// Whether broadcasting `part` to `whole` is sure to repeat it, or may well. Work that is moved from
// the one to the other would be repeated too.
bool IsRepeatedIn(const phi::TensorMeta& part, const phi::TensorMeta& whole);

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_EXPRESSION_H_
