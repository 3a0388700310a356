// Which ops can convert a tensor as they write or read it.

#ifndef PROA_PASSES_PRECISION_CONVERSIONS_H_
#define PROA_PASSES_PRECISION_CONVERSIONS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"
#include "proa/passes/fuse/expression.h"

namespace proa::passes {

// Whether a chain or an epilogue gives this float32 tensor, and so could narrow it.
bool CanWriteNarrow(ir::Value x);

struct Reader {
  ir::Use* use;
  ir::Operation* operation;  // The use's own, or the one that takes its `combine`.
  bool is_chain;             // Whether a chain or an epilogue reads it, which could widen it.
};

std::vector<Reader> ReadersOf(ir::Value x);

absl::StatusOr<ir::Value> BuildChain(const Expression& expression, ir::Builder& builder);

}  // namespace proa::passes

#endif  // PROA_PASSES_PRECISION_CONVERSIONS_H_
