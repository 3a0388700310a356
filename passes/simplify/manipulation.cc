#include <algorithm>
#include <optional>
#include <vector>

#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

absl::StatusOr<bool> ViewOfSameShape(ir::Operation* view, ir::Rewriter& rewriter) {
  if (!view->def().has(phi::Trait::kView) || !OnlyFirstResultUsed(*view)) return false;
  const phi::TensorMeta& x = view->operand(0).meta();
  const phi::TensorMeta& out = view->result().meta();
  const bool same = view->is<phi::AssignAttrs>() || (SameShape(x, out) && x.dtype == out.dtype);
  return same && rewriter.Replace(view, {view->operand(0)});
}

absl::StatusOr<bool> ConcatOfOne(ir::ConcatOp concat, ir::Rewriter& rewriter) {
  const std::optional<std::vector<ir::Value>> members = ir::Members(concat.x());
  // An axis that is fed, or a rank that is unknown, has yet to be checked.
  return members && members->size() == 1 && ir::KnownInts(concat.axis()) &&
         members->front().meta().ranked && rewriter.Replace(concat.operation(), *members);
}

absl::StatusOr<bool> PermutationOfPermutation(ir::Operation* outer, ir::Rewriter& rewriter) {
  if (outer->result_count() != 1) return false;
  std::optional<std::vector<int64_t>> axes = PermutationOf(outer->result());
  if (!axes) return false;
  const std::optional<std::vector<int64_t>> inner = PermutationOf(outer->operand(0));
  if (!inner || inner->size() != axes->size()) return false;
  for (int64_t& axis : *axes) axis = (*inner)[axis];
  return rewriter.ReplaceWith(outer, phi::TransposeAttrs{*axes},
                              {outer->operand(0).defining_op()->operand(0)});
}

// Moving only axes of size 1 moves no element, and views cost nothing.
absl::StatusOr<bool> PermutationOfUnitAxes(ir::Operation* operation, ir::Rewriter& rewriter) {
  if (operation->result_count() != 1) return false;
  const std::optional<std::vector<int64_t>> axes = PermutationOf(operation->result());
  if (!axes || !operation->operand(0).meta().ranked) return false;
  const ir::Value x = operation->operand(0);
  if (std::ranges::is_sorted(*axes)) return rewriter.Replace(operation, {x});

  std::vector<int64_t> others;
  std::vector<int64_t> dropped;
  std::vector<int64_t> inserted;
  for (int64_t i = 0; i < std::ssize(*axes); ++i) {
    const int64_t axis = (*axes)[i];
    (x.meta().dims[axis] == 1 ? dropped : others).push_back(axis);
    if (x.meta().dims[axis] == 1) inserted.push_back(i);
  }
  if (!std::ranges::is_sorted(others)) return false;
  PROA_ASSIGN_OR_RETURN(const auto squeeze, ir::SqueezeOp::Build(rewriter, x, dropped));
  PROA_ASSIGN_OR_RETURN(const auto unsqueeze,
                        ir::UnsqueezeOp::Build(rewriter, squeeze.out(), inserted));
  return rewriter.Replace(operation, {unsqueeze.out()});
}

}  // namespace

std::vector<ir::Pattern> ManipulationPatterns() {
  return {ViewOfSameShape, ConcatOfOne, PermutationOfPermutation, PermutationOfUnitAxes};
}

}  // namespace proa::passes
