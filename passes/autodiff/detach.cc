#include "proa/passes/autodiff/detach.h"

#include <vector>

#include "proa/ir/core/infer.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

absl::StatusOr<std::vector<ir::Type>> DetachType(const ir::Operation& operation) {
  const int count = operation.operand_count();
  if (count < 1 || count > 2 || operation.operand(0).type().is_vector() ||
      !Compatible(operation.operand(0).type(), operation.operand(count - 1).type())) {
    return Invalid("takes a tensor, and perhaps another like it");
  }
  return std::vector{operation.operand(0).type()};
}

constexpr auto kDetach = ir::DefineStructural<DetachAttrs>("proa", "detach", DetachType);

}  // namespace

const phi::OpDef& DetachAttrs::Def() { return kDetach; }

void EraseDetaches(const ir::Block& block) {
  block.Walk([](ir::Operation* operation) {
    if (!operation->is<DetachAttrs>()) return;
    operation->result().ReplaceAllUsesWith(operation->operand(0));
    operation->Erase();
  });
}

}  // namespace proa::passes
