// What a composite op checks itself, because the ops that it is made of would accept it. Each
// throws for what is surely wrong, and passes an absent operand.

#ifndef PROA_PHI_OPS_SUPPORT_COMPOSITE_CHECKS_H_
#define PROA_PHI_OPS_SUPPORT_COMPOSITE_CHECKS_H_

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::phi::composite {

using Inputs = absl::Span<const OperandList>;

template <typename... Parts>
void Require(bool holds, const Parts&... message) {
  if (!holds) throw Error(Invalid(message...));
}

// The tensor of an input, which must hold floats.
const Operand& Floats(const OperandList& input);

void RequireRank(const Operand& x, std::string_view name, int least, int most);
// An unknown dim allows any size. A symbol must be a dim of one of the op's inputs: then, where
// this cannot be decided yet, a program that runs the parts checks it when it is bound.
void RequireShape(const Operand& x, std::string_view name, const Dims& dims);
// `count` numbers, each from `least` to the greatest int32.
void RequireNumbers(absl::Span<const int64_t> numbers, std::string_view name, int64_t count,
                    int64_t least);

}  // namespace proa::phi::composite

#endif  // PROA_PHI_OPS_SUPPORT_COMPOSITE_CHECKS_H_
