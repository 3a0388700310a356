#include "proa/passes/decompose/decompose.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/ir/core/infer.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/passes/decompose/expand.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

// Decompositions that lead back to their own op are a bug, which must not hang.
constexpr int kMaxDepth = 32;

bool Names(absl::Span<const std::string> names, const phi::OpDef& def) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name == def.name || name == absl::StrCat(def.dialect, ".", def.name);
  });
}

// Its decomposition has dozens of ops for each step. Its kernel runs the same ones, sooner than a
// long sequence's could be compiled.
bool IsLongRecurrence(const ir::Operation& operation) {
  constexpr int64_t kMaxUnrolledSteps = 1024;
  if (operation.name() != "rnn_grad") return false;
  const phi::TensorMeta& x = operation.operand(0).meta();
  return x.has_rank(3) && x.dims[0].is_number() && x.dims[0].number() > kMaxUnrolledSteps;
}

class Decomposer {
 public:
  Decomposer(const phi::RuleRegistry& rules, DecomposeOptions options)
      : rules_(&rules), options_(std::move(options)) {}

  absl::StatusOr<bool> operator()(ir::Program& program) const {
    // A decomposition need not keep the layout that its op's result is tagged with.
    PROA_ASSIGN_OR_RETURN(bool changed, PinLayouts().run(program));
    std::vector<ir::Operation*> operations;
    program.body().Walk([&](ir::Operation* operation) { operations.push_back(operation); });
    for (ir::Operation* operation : operations) {
      PROA_ASSIGN_OR_RETURN(const bool replaced, Replace(operation, 0));
      changed |= replaced;
    }
    if (!changed) return false;
    EraseDeadCode(program.body());
    PROA_RETURN_IF_ERROR(InferTypes(program.body()));
    return true;
  }

 private:
  absl::StatusOr<bool> Replace(ir::Operation* operation, int depth) const {
    const phi::OpDef& def = operation->def();
    const phi::Decomposition decomposition = rules_->DecompositionOf(def);
    const bool named = Names(options_.allow, def);
    if (decomposition == nullptr || Names(options_.deny, def) || !(named || options_.allow.empty()))
      return false;
    if (options_.only && !options_.only(*operation)) return false;
    if (!named && IsLongRecurrence(*operation)) return false;
    if (depth > kMaxDepth)
      return absl::InternalError(absl::StrCat("decomposing ", def.name, " does not end"));

    const absl::StatusOr<Expansion> expansion = ExpandWhole(operation, decomposition);
    if (absl::IsUnimplemented(expansion.status()) && !named) return false;
    PROA_RETURN_IF_ERROR(WithContext(expansion.status(), operation->Describe()));
    for (const ir::Value result : operation->results())
      result.ReplaceAllUsesWith(expansion->results[result.index()]);
    operation->Erase();
    for (ir::Operation* part : expansion->operations)
      PROA_RETURN_IF_ERROR(Replace(part, depth + 1).status());
    return true;
  }

  // The decomposition, before the operation, if it gives every result that is used.
  static absl::StatusOr<Expansion> ExpandWhole(ir::Operation* operation,
                                               phi::Decomposition decomposition) {
    ir::Builder builder(*operation->block());
    builder.InsertBefore(operation);
    builder.set_location(operation->location());
    IrEmitter emitter(builder);
    PROA_ASSIGN_OR_RETURN(Expansion expansion, Expand(emitter, *operation, decomposition));
    for (const ir::Value result : operation->results()) {
      if (!result.used() || expansion.results[result.index()]) continue;
      for (ir::Operation* part : std::views::reverse(expansion.operations)) part->Erase();
      return Unsupported("its output '", operation->def().outputs[result.index()].name,
                         "' is used, and has no decomposition");
    }
    return expansion;
  }

  const phi::RuleRegistry* rules_;
  DecomposeOptions options_;
};

}  // namespace

Pass Decompose(const phi::RuleRegistry& rules, DecomposeOptions options) {
  return {"decompose", "Writes composite ops in terms of primitive ones.",
          Decomposer(rules, std::move(options))};
}

}  // namespace proa::passes
