#include "proa/passes/simplify/cse.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "proa/ir/rewrite/rewriter.h"

namespace proa::passes {
namespace {

// In one order, however a commutative op has them.
std::vector<ir::Value> OperandsOf(const ir::Operation* operation) {
  std::vector<ir::Value> operands = operation->operands();
  if (operation->def().has(phi::Trait::kCommutative) &&
      absl::HashOf(operands[0]) > absl::HashOf(operands[1])) {
    std::swap(operands[0], operands[1]);
  }
  return operands;
}

struct HashOperation {
  size_t operator()(const ir::Operation* operation) const {
    return absl::HashOf(operation->op().Hash(), OperandsOf(operation));
  }
};

struct SameOperation {
  bool operator()(const ir::Operation* a, const ir::Operation* b) const {
    return a == b || (a->op() == b->op() && OperandsOf(a) == OperandsOf(b));
  }
};

using Available = absl::flat_hash_set<ir::Operation*, HashOperation, SameOperation>;

bool Sweep(const ir::Block& block, Available& available) {
  bool changed = false;
  std::vector<ir::Operation*> added;
  for (ir::Operation* operation : block) {
    for (int i = 0; i < operation->region_count(); ++i)
      changed |= Sweep(operation->region(i), available);
    if (operation->region_count() > 0 || operation->result_count() == 0 || HasEffect(*operation))
      continue;
    const auto [earlier, is_first] = available.insert(operation);
    if (is_first) {
      added.push_back(operation);
      continue;
    }
    for (const ir::Value result : operation->results())
      result.ReplaceAllUsesWith((*earlier)->result(result.index()));
    operation->Erase();
    changed = true;
  }
  for (ir::Operation* operation : added) available.erase(operation);
  return changed;
}

}  // namespace

Pass EliminateCommonSubexpressions() {
  return {"cse", "Merges operations that compute the same thing.", [](ir::Program& program) {
            Available available;
            return Sweep(program.body(), available);
          }};
}

}  // namespace proa::passes
