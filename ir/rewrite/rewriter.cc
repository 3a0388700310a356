#include "proa/ir/rewrite/rewriter.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "proa/ir/core/infer.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

// Patterns that undo each other are our bug, and must not hang the user's program.
constexpr int64_t kRewritesPerOperation = 64;

class Driver {
 public:
  Driver(const Program& program, absl::Span<const Pattern> patterns) : patterns_(patterns) {
    program.body().Walk([&](const Operation* operation) {
      budget_ += kRewritesPerOperation * (1 + operation->operand_count());
    });
  }

  absl::StatusOr<bool> Sweep(const Block& block) {
    bool changed = false;
    for (Operation* operation = block.front(); operation != nullptr;) {
      for (int i = 0; i < operation->region_count(); ++i) {
        PROA_ASSIGN_OR_RETURN(const bool inner, Sweep(operation->region(i)));
        changed |= inner;
      }
      // What happens in a region does not mark its owner.
      if (operation->types_are_stale() || operation->region_count() > 0)
        PROA_RETURN_IF_ERROR(InferTypes(*operation));
      Rewriter rewriter(operation);
      PROA_ASSIGN_OR_RETURN(const bool rewritten, Try(operation, rewriter));
      if (rewritten && --budget_ < 0) return absl::InternalError("the rewrites do not settle");
      changed |= rewritten;
      operation = rewritten ? rewriter.resume_at() : operation->next();
    }
    return changed;
  }

 private:
  absl::StatusOr<bool> Try(Operation* operation, Rewriter& rewriter) const {
    for (const Pattern& pattern : patterns_) {
      if (pattern.root != nullptr && pattern.root != &operation->def()) continue;
      absl::StatusOr<bool> rewritten = pattern.apply(operation, rewriter);
      if (!rewritten.ok() || *rewritten) return rewritten;
    }
    return false;
  }

  absl::Span<const Pattern> patterns_;
  int64_t budget_ = 0;
};

}  // namespace

Rewriter::Rewriter(Operation* root) : Builder(*root->block()), resume_at_(root) {
  InsertBefore(root);
  set_location(root->location());
}

bool Rewriter::Replace(Operation* operation, absl::Span<const Value> values) {
  for (int i = 0; i < std::ssize(values); ++i) operation->result(i).ReplaceAllUsesWith(values[i]);
  std::vector<Value> candidates = operation->operands();
  candidates.insert(candidates.end(), values.begin(), values.end());
  Erase(operation);
  EraseIfDead(std::move(candidates));
  return true;
}

absl::StatusOr<bool> Rewriter::ReplaceWith(Operation* operation, phi::Op op,
                                           absl::Span<const Value> operands) {
  PROA_ASSIGN_OR_RETURN(const Operation* replacement, Create(std::move(op), operands));
  return Replace(operation, replacement->results());
}

bool Rewriter::SetOperand(Operation* operation, int index, Value value) {
  const Value old = operation->operand(index);
  operation->set_operand(index, value);
  EraseIfDead({old});
  return true;
}

std::vector<Value> Rewriter::Inline(const Block& region) {
  Operation* owner = region.parent();
  for (Operation* operation : region) {
    if (operation == region.back()) break;
    operation->MoveTo(*owner->block(), owner);
    Created(operation);
  }
  return region.back()->operands();
}

void Rewriter::Created(Operation* operation) {
  if (!std::exchange(created_, true)) resume_at_ = operation;
}

void Rewriter::EraseIfDead(std::vector<Value> values) {
  // An operation is queued only once it is dead, and then nothing else refers to it.
  std::vector<Operation*> dead;
  absl::flat_hash_set<Operation*> queued;
  while (true) {
    for (const Value value : values) {
      Operation* producer = value.defining_op();
      if (producer != nullptr && IsDead(*producer) && queued.insert(producer).second)
        dead.push_back(producer);
    }
    if (dead.empty()) return;
    values = dead.back()->operands();
    Erase(dead.back());
    dead.pop_back();
  }
}

void Rewriter::Erase(Operation* operation) {
  if (resume_at_ == operation) resume_at_ = operation->next();
  operation->Erase();
}

absl::StatusOr<bool> ApplyPatterns(Program& program, absl::Span<const Pattern> patterns) {
  Driver driver(program, patterns);
  for (bool changed = false;; changed = true) {
    PROA_ASSIGN_OR_RETURN(const bool again, driver.Sweep(program.body()));
    if (!again) return changed;
  }
}

bool HasEffect(const Operation& operation) {
  bool found = operation.def().has(phi::Trait::kEffect);
  for (int i = 0; i < operation.region_count() && !found; ++i) {
    operation.region(i).Walk(
        [&](const Operation* inner) { found |= inner->def().has(phi::Trait::kEffect); });
  }
  return found;
}

bool IsDead(const Operation& operation) {
  const StructuralDef* structural = AsStructural(operation.def());
  return !operation.used() && (structural == nullptr || !structural->terminator) &&
         !HasEffect(operation);
}

}  // namespace proa::ir
