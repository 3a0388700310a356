// Questions that patterns ask of values. `SomeOp::Of(value)` asks what defines one, and
// matcher.h matches whole trees of ops.

#ifndef PROA_IR_REWRITE_MATCH_H_
#define PROA_IR_REWRITE_MATCH_H_

#include <optional>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/phi/core/tensor.h"

namespace proa::ir {

// Null unless a `constant` defines it.
const phi::Tensor* ConstantOf(Value value);
// The element of a real constant that has just one.
std::optional<double> ConstantScalar(Value value);
// The elements of an integer tensor or a vector of them, if inference knows them all.
std::optional<phi::Shape> KnownInts(Value value);

// The tensors that a `combine` packs; none for an absent value; nothing if another op defines it.
std::optional<std::vector<Value>> Members(Value vector);

// Whether no result but the first is used.
bool OnlyFirstResultUsed(const Operation& operation);

// Whether an op in `user`'s block defines `value`, and only `user` reads it, directly or through a
// `combine`. Merging that op into `user` neither repeats work nor moves it into a loop.
bool OnlyFeeds(Value value, const Operation* user);

}  // namespace proa::ir

#endif  // PROA_IR_REWRITE_MATCH_H_
