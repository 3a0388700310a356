#include "proa/passes/simplify/dead_code.h"

#include "proa/ir/rewrite/rewriter.h"

namespace proa::passes {

// Backward, so that one pass takes a whole dead chain.
bool EraseDeadCode(const ir::Block& block) {
  bool changed = false;
  for (ir::Operation* operation = block.back(); operation != nullptr;) {
    ir::Operation* previous = operation->previous();
    if (IsDead(*operation)) {
      operation->Erase();
      changed = true;
    } else {
      for (int i = 0; i < operation->region_count(); ++i)
        changed |= EraseDeadCode(operation->region(i));
    }
    operation = previous;
  }
  return changed;
}

Pass EliminateDeadCode() {
  return {"dce", "Erases what nothing uses.",
          [](ir::Program& program) { return EraseDeadCode(program.body()); }};
}

}  // namespace proa::passes
