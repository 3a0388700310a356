#include "proa/passes/simplify/hoist_invariants.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "proa/ir/core/infer.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

// Paddle's exporter hands a loop the tensors that it only reads as loop values too.
absl::StatusOr<bool> ReadUnchangedValuesDirectly(absl::Span<const ir::WhileOp> loops,
                                                 const ir::Program& program) {
  std::vector<std::pair<ir::Use*, ir::Value>> replaced;
  for (const ir::WhileOp loop : loops) {
    const ir::Operation* yield = loop.body().back();
    for (int i = 0; i < loop.body().argument_count(); ++i) {
      const ir::Value argument = loop.body().argument(i);
      if (yield->operand(i + 1) != argument) continue;
      for (ir::Use* use : argument.uses()) {
        if (use->user() == yield) continue;
        use->Set(loop->operand(i + 1));
        replaced.emplace_back(use, argument);
      }
    }
  }
  if (replaced.empty()) return false;
  if (InferTypes(program.body()).ok()) return true;
  // More is known of those tensors, and it shows that an op would fail. But that op may never run.
  for (const auto& [use, argument] : std::views::reverse(replaced)) use->Set(argument);
  PROA_RETURN_IF_ERROR(InferTypes(program.body()));
  return false;
}

// In their order in the body.
std::vector<ir::Operation*> InvariantsOf(const ir::Block& body) {
  std::vector<ir::Operation*> invariants;
  absl::flat_hash_set<const ir::Operation*> found;
  const auto is_invariant = [&](ir::Value value) {
    return !value || value.block() != &body || found.contains(value.defining_op());
  };
  for (ir::Operation* operation : body) {
    if (operation->result_count() > 0 && operation->region_count() == 0 && !HasEffect(*operation) &&
        std::ranges::all_of(operation->operands(), is_invariant)) {
      invariants.push_back(operation);
      found.insert(operation);
    }
  }
  return invariants;
}

bool TakesTime(const ir::Operation* operation) {
  return !operation->is<ir::ConstantAttrs>() && !operation->is<ir::CombineAttrs>() &&
         !operation->def().has(phi::Trait::kView) && !operation->def().has(phi::Trait::kShapeOnly);
}

int DepthOf(const ir::Block& block) {
  return block.parent() == nullptr ? 0 : 1 + DepthOf(*block.parent()->block());
}

// Puts the loop in a branch on its own first condition.
absl::Status Guard(ir::WhileOp loop) {
  ir::Program& program = loop->block()->program();
  const std::vector<ir::Value> operands = loop->operands();
  const std::vector<ir::Value> results = loop->results();
  std::vector<std::vector<ir::Use*>> uses;
  uses.reserve(results.size());
  for (const ir::Value result : results) uses.push_back(result.uses());

  ir::Builder outside(*loop->block());
  if (loop->next() != nullptr) outside.InsertBefore(loop->next());
  outside.set_location(loop->location());
  auto runs = std::make_unique<ir::Block>(program);
  auto skips = std::make_unique<ir::Block>(program);
  loop->MoveTo(*runs, nullptr);
  for (const auto& [block, values] : {std::pair(runs.get(), absl::MakeConstSpan(results)),
                                      {skips.get(), absl::MakeConstSpan(operands).subspan(1)}}) {
    ir::Builder inside(*block);
    PROA_RETURN_IF_ERROR(ir::YieldOp::Build(inside, values).status());
  }
  PROA_ASSIGN_OR_RETURN(const auto branch,
                        ir::IfOp::Build(outside, operands[0], std::move(runs), std::move(skips)));
  for (int i = 0; i < std::ssize(uses); ++i) {
    for (ir::Use* use : uses[i]) use->Set(branch->result(i));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Hoist(ir::Program& program) {
  std::vector<ir::WhileOp> loops;
  int deepest = 0;
  program.body().Walk([&](ir::Operation* operation) {
    if (const ir::WhileOp loop(operation); loop) loops.push_back(loop);
    if (operation->region_count() > 0) deepest = std::max(deepest, DepthOf(operation->region(0)));
  });
  // Each loop may get a branch around it.
  if (2 * deepest > ir::kMaxNesting) return false;
  PROA_ASSIGN_OR_RETURN(bool changed, ReadUnchangedValuesDirectly(loops, program));
  for (const ir::WhileOp loop : loops) {
    const std::vector<ir::Operation*> invariants = InvariantsOf(loop.body());
    if (std::ranges::none_of(invariants, TakesTime)) continue;
    if (ir::ConstantScalar(loop.condition()) != 1) PROA_RETURN_IF_ERROR(Guard(loop));
    for (ir::Operation* operation : invariants) operation->MoveTo(*loop->block(), loop.operation());
    changed = true;
  }
  // With no patterns, this only brings the types up to date.
  if (changed) PROA_RETURN_IF_ERROR(ApplyPatterns(program, {}).status());
  return changed;
}

}  // namespace

Pass HoistInvariants() {
  return {"hoist-invariants", "Moves what does not change out of loops.", Hoist};
}

}  // namespace proa::passes
