#include "proa/passes/decompose/decompose.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/ir/core/infer.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/passes/decompose/checking_emitter.h"
#include "proa/passes/decompose/expand.h"
#include "proa/passes/decompose/widen.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/passes/simplify/simplify.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

// Decompositions that lead back to their own op are a bug, which must not hang.
constexpr int kMaxDepth = 32;

// The gradient of a long recurrence has dozens of ops for each step. The passes would take longer
// over so many than they could save, so such an op is left for lowering to decompose.
constexpr size_t kMaxPartsToOptimize = 1 << 15;

enum class Purpose : uint8_t {
  kRewrite,   // The program is the result, as in an export.
  kOptimize,  // It will run, after more passes.
  kLower,     // It will run as it stands.
};

bool Names(absl::Span<const std::string> names, const phi::OpDef& def) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name == def.name || name == absl::StrCat(def.dialect, ".", def.name);
  });
}

class Decomposer {
 public:
  Decomposer(const phi::RuleRegistry& rules, DecomposeOptions options)
      : rules_(&rules), options_(std::move(options)), purpose_(Purpose::kRewrite) {}
  Decomposer(const Target& target, DecomposeOptions options, Purpose purpose)
      : rules_(target.rules),
        options_(std::move(options)),
        purpose_(purpose),
        host_(target.Host()) {}

  absl::StatusOr<bool> operator()(ir::Program& program) const {
    if (Chosen(program).empty()) return false;
    // A decomposition need not keep the layout that its op's result is tagged with.
    PROA_ASSIGN_OR_RETURN(bool changed, PinLayouts().run(program));
    // The checks of a dead op would keep its inputs alive.
    if (will_run()) changed |= EraseDeadCode(program.body());
    for (ir::Operation* operation : Chosen(program)) {
      const std::string location =
          will_run() ? absl::StrCat("part of ", operation->Describe()) : operation->location();
      PROA_ASSIGN_OR_RETURN(const bool replaced, Replace(operation, location, 0));
      changed |= replaced;
    }
    if (!changed) return false;
    EraseDeadCode(program.body());
    PROA_RETURN_IF_ERROR(InferTypes(program.body()));
    return true;
  }

 private:
  bool will_run() const { return purpose_ != Purpose::kRewrite; }

  phi::Decomposition DecompositionOf(const phi::OpDef& def) const {
    return rules_ != nullptr ? rules_->DecompositionOf(def) : def.decomposition;
  }

  bool CannotRun(const ir::Operation& part) const {
    return !part.def().has(phi::Trait::kStructural) && DecompositionOf(part.def()) == nullptr &&
           !host_.Accepts(part);
  }

  bool IsChosen(const ir::Operation& operation) const {
    const phi::OpDef& def = operation.def();
    return DecompositionOf(def) != nullptr && !Names(options_.deny, def) &&
           (options_.allow.empty() || Names(options_.allow, def)) &&
           (!options_.only || options_.only(operation));
  }

  std::vector<ir::Operation*> Chosen(const ir::Program& program) const {
    std::vector<ir::Operation*> chosen;
    program.body().Walk([&](ir::Operation* operation) {
      if (IsChosen(*operation)) chosen.push_back(operation);
    });
    return chosen;
  }

  absl::StatusOr<bool> Replace(ir::Operation* operation, const std::string& location,
                               int depth) const {
    if (depth > kMaxDepth)
      return absl::InternalError(absl::StrCat("decomposing ", operation->name(), " does not end"));
    const absl::StatusOr<Expansion> expansion = ExpandWhole(operation, location);
    if (absl::IsUnimplemented(expansion.status()) && options_.allow.empty()) return false;
    PROA_RETURN_IF_ERROR(WithContext(expansion.status(), operation->Describe()));
    for (const ir::Value result : operation->results())
      result.ReplaceAllUsesWith(expansion->results[result.index()]);
    operation->Erase();
    for (ir::Operation* part : expansion->operations) {
      if (IsChosen(*part)) PROA_RETURN_IF_ERROR(Replace(part, location, depth + 1).status());
    }
    return true;
  }

  // The decomposition, before the operation, if it gives every result that is used.
  absl::StatusOr<Expansion> ExpandWhole(ir::Operation* operation,
                                        const std::string& location) const {
    const phi::OpDef& def = operation->def();
    ir::Builder builder(*operation->block());
    builder.InsertBefore(operation);
    builder.set_location(location);
    IrEmitter plain(builder);
    CheckingEmitter checking(builder, *operation);
    PROA_ASSIGN_OR_RETURN(Expansion expansion,
                          Expand(will_run() ? checking : plain, *operation, DecompositionOf(def)));
    const auto refuse = [&](absl::Status status) {
      for (ir::Operation* part : std::views::reverse(expansion.operations)) part->Erase();
      return status;
    };
    if (purpose_ == Purpose::kOptimize && expansion.operations.size() > kMaxPartsToOptimize)
      return refuse(Unsupported("it has too many parts"));
    // Lowering then reports the op that the model has, and not several of its parts.
    if (will_run() && !def.has(phi::Trait::kComposite) &&
        std::ranges::any_of(expansion.operations, [&](auto* part) { return CannotRun(*part); })) {
      return refuse(Unsupported("its parts have no kernels either"));
    }
    for (const ir::Value result : operation->results()) {
      if (!result.used() || expansion.results[result.index()]) continue;
      if (!def.has(phi::Trait::kComposite) || result.type().is_vector()) {
        return refuse(Unsupported("its output '", def.outputs[result.index()].name,
                                  "' is used, and has no decomposition"));
      }
      // The shape rule makes it an empty tensor.
      PROA_ASSIGN_OR_RETURN(
          expansion.results[result.index()],
          builder.Apply(ir::ConstantAttrs{phi::Tensor::Of<uint8_t>({}, {0})}, {}));
    }
    return expansion;
  }

  const phi::RuleRegistry* rules_;  // If null, only composite ops have decompositions.
  DecomposeOptions options_;
  Purpose purpose_;
  Target host_;  // Only if the program will run.
};

// The parts of an op that makes halves out of other types may be ops on halves.
absl::StatusOr<bool> WidenAndDecompose(ir::Program& program, const Target& target,
                                       const Decomposer& decompose) {
  PROA_ASSIGN_OR_RETURN(const bool widened, WidenEachOp(program, target));
  PROA_ASSIGN_OR_RETURN(const bool decomposed, decompose(program));
  if (!decomposed) return widened;
  PROA_ASSIGN_OR_RETURN(const bool parts_widened, WidenEachOp(program, target));
  if (parts_widened) PROA_RETURN_IF_ERROR(decompose(program).status());
  return true;
}

}  // namespace

Pass Decompose(const phi::RuleRegistry& rules, DecomposeOptions options) {
  return {"decompose", "Writes composite ops in terms of primitive ones.",
          Decomposer(rules, std::move(options))};
}

Pass DecomposeFor(const Target& target) {
  const auto lacks_kernel = [target, host = target.Host()](const ir::Operation& operation) {
    // The parts of a random op would draw other numbers than its kernel on the host.
    return !target.Accepts(operation) && !(HasEffect(operation) && host.Accepts(operation));
  };
  const Decomposer decompose(target, {.only = lacks_kernel}, Purpose::kOptimize);
  return {"decompose", "Writes the ops that have no kernel in terms of others.",
          [target, decompose, simplification = Simplification(*target.kernels)](
              ir::Program& program) -> absl::StatusOr<bool> {
            PROA_ASSIGN_OR_RETURN(const bool changed,
                                  WidenAndDecompose(program, target, decompose));
            if (!changed) return false;
            for (const Pass& pass : simplification)
              PROA_RETURN_IF_ERROR(pass.run(program).status());
            return true;
          }};
}

absl::Status DecomposeToLower(ir::Program& program, const Target& target) {
  const auto lacks_kernel = [&, host = target.Host()](const ir::Operation& operation) {
    return !host.Accepts(operation) && !target.Accepts(operation);
  };
  const Decomposer decompose(target, {.only = lacks_kernel}, Purpose::kLower);
  return WidenAndDecompose(program, target, decompose).status();
}

}  // namespace proa::passes
