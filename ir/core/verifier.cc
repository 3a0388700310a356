#include "proa/ir/core/verifier.h"

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "proa/ir/core/infer.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

using Scope = absl::flat_hash_set<Value>;

absl::Status VerifyPlace(const Operation& operation, const Scope& visible) {
  for (int i = 0; i < operation.operand_count(); ++i) {
    if (operation.operand(i) && !visible.contains(operation.operand(i))) {
      return Invalid("operand ", i, " is not defined before this use, or is out of scope");
    }
  }
  const StructuralDef* structural = AsStructural(operation.def());
  const bool in_region = operation.block()->parent() != nullptr;
  const bool terminator = structural != nullptr && structural->terminator;
  if (terminator && (!in_region || operation.next() != nullptr))
    return Invalid("may only end a region");
  if (in_region && structural != nullptr && structural->top_level)
    return Invalid("may not stand in a region");
  return absl::OkStatus();
}

absl::Status VerifyTypes(const Operation& operation) {
  PROA_ASSIGN_OR_RETURN(const std::vector<Type> types, ResultTypes(operation));
  if (std::ssize(types) != operation.result_count()) {
    return Invalid(operation.Describe(), ": must have ", types.size(), " results, but has ",
                   operation.result_count());
  }
  for (int i = 0; i < operation.result_count(); ++i) {
    if (!Compatible(types[i], operation.result(i).type())) {
      return Invalid(operation.Describe(), ": the type of result ", i, " contradicts its operands");
    }
  }
  return absl::OkStatus();
}

absl::Status VerifyBlock(const Block& block, int depth, Scope& visible) {
  if (depth > kMaxNesting) return Invalid("regions nest deeper than the limit of ", kMaxNesting);
  std::vector<Value> defined;
  const auto define = [&](Value value) {
    defined.push_back(value);
    visible.insert(value);
  };
  for (int i = 0; i < block.argument_count(); ++i) define(block.argument(i));
  for (const Operation* operation : block) {
    if (const absl::Status status = VerifyPlace(*operation, visible); !status.ok()) {
      return WithContext(status, operation->Describe());
    }
    for (int i = 0; i < operation->region_count(); ++i) {
      PROA_RETURN_IF_ERROR(VerifyBlock(operation->region(i), depth + 1, visible));
    }
    PROA_RETURN_IF_ERROR(VerifyTypes(*operation));
    for (const Value result : operation->results()) define(result);
  }
  for (const Value value : defined) visible.erase(value);
  return absl::OkStatus();
}

}  // namespace

absl::Status Verify(const Program& program) {
  if (program.body().argument_count() > 0) return Invalid("a program's body takes no arguments");
  Scope visible;
  return VerifyBlock(program.body(), 0, visible);
}

}  // namespace proa::ir
