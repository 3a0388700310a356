#include "proa/passes/simplify/simplify.h"

#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/cse.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/fold_constants.h"
#include "proa/passes/simplify/fold_shapes.h"

namespace proa::passes {

std::vector<Pass> Simplification(const phi::KernelRegistry& kernels) {
  return {
      FoldConstants(kernels),          FoldShapes(),       Canonicalize(), FoldConstants(kernels),
      EliminateCommonSubexpressions(), EliminateDeadCode()};
}

}  // namespace proa::passes
