#ifndef PROA_PASSES_SIMPLIFY_CANONICALIZE_H_
#define PROA_PASSES_SIMPLIFY_CANONICALIZE_H_

#include <vector>

#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/manager/pass.h"

namespace proa::passes {

// Applies the simplifications of every op family, each of which leaves less to do or fewer forms
// for later passes to know.
Pass Canonicalize();

// One file each.
std::vector<ir::Pattern> MathPatterns();
std::vector<ir::Pattern> ManipulationPatterns();
std::vector<ir::Pattern> TransposePatterns();
std::vector<ir::Pattern> ShapeQueryPatterns();
std::vector<ir::Pattern> StructurePatterns();

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_CANONICALIZE_H_
