#include <optional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/simplify/canonicalize.h"

namespace proa::passes {
namespace {

absl::StatusOr<bool> UnpackOfCombine(ir::UnpackOp unpack, ir::Rewriter& rewriter) {
  const std::optional<std::vector<ir::Value>> members = ir::Members(unpack.vector());
  return members && rewriter.Replace(unpack.operation(), *members);
}

absl::StatusOr<bool> MemberOfCombine(ir::MemberOp member, ir::Rewriter& rewriter) {
  const auto combine = ir::CombineOp::Of(member.vector());
  return combine && rewriter.Replace(member.operation(), {combine->operand(member.attrs().index)});
}

absl::StatusOr<bool> IfOfConstant(ir::IfOp branch, ir::Rewriter& rewriter) {
  const std::optional<double> condition = ir::ConstantScalar(branch.condition());
  if (!condition) return false;
  const ir::Block& taken = *condition != 0 ? branch.then_block() : branch.else_block();
  return rewriter.Replace(branch.operation(), rewriter.Inline(taken));
}

absl::StatusOr<bool> WhileOfFalse(ir::WhileOp loop, ir::Rewriter& rewriter) {
  const std::vector<ir::Value> operands = loop->operands();
  return ir::ConstantScalar(loop.condition()) == 0 &&
         rewriter.Replace(loop.operation(), absl::MakeConstSpan(operands).subspan(1));
}

}  // namespace

std::vector<ir::Pattern> StructurePatterns() {
  return {UnpackOfCombine, MemberOfCombine, IfOfConstant, WhileOfFalse};
}

}  // namespace proa::passes
