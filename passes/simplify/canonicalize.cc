#include "proa/passes/simplify/canonicalize.h"

#include <utility>

namespace proa::passes {

Pass Canonicalize() {
  std::vector<ir::Pattern> patterns;
  for (const auto family : {MathPatterns, ManipulationPatterns, TransposePatterns,
                            ShapeQueryPatterns, StructurePatterns}) {
    for (ir::Pattern& pattern : family()) patterns.push_back(std::move(pattern));
  }
  return {"canonicalize", "Removes ops that do nothing, and merges ones that combine.",
          [patterns = std::move(patterns)](ir::Program& program) {
            return ApplyPatterns(program, patterns);
          }};
}

}  // namespace proa::passes
