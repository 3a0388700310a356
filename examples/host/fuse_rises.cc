#include "fuse_rises.h"

#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/rewrite/rewriter.h"
#include "signal_ops.h"

namespace host {
namespace {

namespace ir = ::proa::ir;

absl::StatusOr<bool> ReluOfDifference(ir::ReluOp relu, ir::Rewriter& rewriter) {
  const ir::Operation* difference = relu.x().defining_op();
  if (difference == nullptr || !difference->is<DifferenceAttrs>()) return false;
  if (!relu.x().has_one_use()) return false;  // It would be computed twice.
  DifferenceAttrs attrs = difference->op().as<DifferenceAttrs>();
  attrs.rises_only = true;
  return rewriter.ReplaceWith(relu.operation(), attrs, difference->operands());
}

}  // namespace

proa::passes::Pass FuseRises() {
  return {"fuse-rises", "Turns a relu of a difference into one op.",
          [](ir::Program& program) { return ApplyPatterns(program, {ReluOfDifference}); }};
}

}  // namespace host
