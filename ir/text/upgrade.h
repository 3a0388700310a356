// What the parser must know of the ops that have changed since text that holds them was released.

#ifndef PROA_IR_TEXT_UPGRADE_H_
#define PROA_IR_TEXT_UPGRADE_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "proa/phi/core/op_registry.h"

namespace proa::ir {

// The op that text calls `name`, or null. Some ops of the `proa` dialect were of `pd_op`.
const phi::OpDef* FindWrittenOp(const phi::OpRegistry& ops, std::string_view name);

// An optional operand and its result, which older text lacks in the middle of its lists.
struct MissingOperand {
  int operand;
  int result;
};

// Tells the older form by how many operands are written, since text need not state its version.
std::optional<MissingOperand> MissingOperandOf(const phi::OpDef& op, size_t written);

}  // namespace proa::ir

#endif  // PROA_IR_TEXT_UPGRADE_H_
