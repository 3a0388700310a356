#include "proa/ir/text/upgrade.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proa/phi/ops/optimizer_ops.h"

namespace proa::ir {

const phi::OpDef* FindWrittenOp(const phi::OpRegistry& ops, std::string_view name) {
  const phi::OpDef* def = ops.Find(name);
  if (def != nullptr || !absl::ConsumePrefix(&name, "pd_op.")) return def;
  return ops.Find(absl::StrCat("proa.", name));
}

std::optional<MissingOperand> MissingOperandOf(const phi::OpDef& op, size_t written) {
  // Without moment2_max, beta2_pow was the seventh operand and the last.
  using Adam = phi::AdamAttrs;
  const bool is_adam = &op == &Adam::Def() || &op == &phi::AdamwAttrs::Def();
  if (!is_adam || written != Adam::kBeta2Pow) return std::nullopt;
  return MissingOperand{Adam::kMoment2Max, Adam::kMoment2MaxOut};
}

}  // namespace proa::ir
