// Convolution, transposed convolution and matmul, fused or not, seen alike: weights, a bias for
// each output channel, and an epilogue.

#ifndef PROA_PASSES_FUSE_LINEAR_H_
#define PROA_PASSES_FUSE_LINEAR_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"
#include "proa/passes/fuse/expression.h"
#include "proa/passes/target/target.h"

namespace proa::passes {

struct Linear {
  // The op that defines `value`, if it is one of these.
  static std::optional<Linear> Of(ir::Value value);

  // These are of the fused op.
  bool IsAcceptedBy(const Target& target) const;
  // Whether a kernel that is not the reference would take it, with these in place of its factors.
  bool IsTunedFor(const Target& target, const CandidateInput& x, const CandidateInput& y) const;
  absl::StatusOr<ir::Value> Build(ir::Builder& builder) const;

  // Whether its factors are bfloat16, or 8-bit integers.
  bool is_narrow() const { return SizeOf(weights().meta().dtype) < sizeof(float); }
  ir::Value& weights() { return operands[1]; }
  ir::Value weights() const { return operands[1]; }
  std::vector<ir::Value> EpilogueOperands() const {
    return {epilogue.inputs.begin() + 1, epilogue.inputs.end()};
  }

  phi::Op op;  // The fused form; Build sets its epilogue.
  std::string location;
  std::vector<ir::Value> operands;  // Those before the bias.
  ir::Value bias;
  Expression epilogue;  // Its first input is null, and stands for the op's own result.
};

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_LINEAR_H_
