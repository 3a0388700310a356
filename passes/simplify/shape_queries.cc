// An op that asks for a tensor's shape keeps that tensor from being optimized away. So it is made
// to ask earlier ones.

#include <algorithm>
#include <optional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/creation_ops.h"
#include "proa/ir/ops/indexing_ops.h"
#include "proa/ir/ops/linalg_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

// A permutation may cancel, and the scores of attention are never stored. To go past other ops
// would give a second reader to a result that they could be fused with.
bool MayVanish(ir::Value value) {
  const auto product = ir::MatmulOp::Of(value);
  return PermutationOf(value) || (product && product.y().meta().rank() > 2);
}

struct Axis {
  ir::Value tensor;  // Absent for a size that is a number.
  int64_t index;
};

std::optional<Axis> FindSize(const phi::Dim& size, const ir::Operation& operation) {
  if (size.is_number()) return Axis{{}, size.number()};
  for (const ir::Value operand : operation.operands()) {
    const phi::Dims& dims = operand.meta().dims;
    if (const auto* found = std::ranges::find(dims, size); found != dims.end())
      return Axis{operand, found - dims.begin()};
  }
  return std::nullopt;
}

absl::StatusOr<bool> ShapeOfOperands(ir::Operation* query, ir::Rewriter& rewriter) {
  if (!query->is<phi::ShapeAttrs>() && !query->is<phi::Shape64Attrs>()) return false;
  const ir::Value tensor = query->operand(0);
  if (!MayVanish(tensor) || tensor.meta().dims.empty() || tensor.meta().shape()) return false;
  std::vector<Axis> axes;
  for (const phi::Dim& size : tensor.meta().dims) {
    const std::optional<Axis> axis = FindSize(size, *tensor.defining_op());
    if (!axis) return false;
    axes.push_back(*axis);
  }
  std::vector<ir::Value> sizes;
  for (const auto [source, index] : axes) {
    if (!source) {
      const phi::FullAttrs number{
          .shape = {1}, .value = index, .dtype = query->result().meta().dtype};
      PROA_ASSIGN_OR_RETURN(sizes.emplace_back(), rewriter.Apply(number, {}));
      continue;
    }
    PROA_ASSIGN_OR_RETURN(const ir::Value shape, rewriter.Apply(query->op(), {source}));
    PROA_ASSIGN_OR_RETURN(const auto slice,
                          ir::SliceOp::Build(rewriter, shape, std::vector{index},
                                             std::vector{index + 1}, {.axes = {0}}));
    sizes.push_back(slice.out());
  }
  PROA_ASSIGN_OR_RETURN(const auto joined, ir::ConcatOp::Build(rewriter, sizes, 0));
  return rewriter.Replace(query, {joined.out()});
}

}  // namespace

std::vector<ir::Pattern> ShapeQueryPatterns() { return {ShapeOfOperands}; }

}  // namespace proa::passes
