#include "proa/ir/rewrite/match.h"

#include "proa/ir/ops/builtin.h"

namespace proa::ir {

const phi::Tensor* ConstantOf(Value value) {
  const auto constant = ConstantOp::Of(value);
  return constant ? &constant.attrs().value : nullptr;
}

std::optional<double> ConstantScalar(Value value) {
  const phi::Tensor* tensor = ConstantOf(value);
  if (tensor == nullptr || tensor->numel() != 1 || IsComplex(tensor->dtype())) return std::nullopt;
  return tensor->view().ScalarAt(0).as<double>();
}

std::optional<phi::Shape> KnownInts(Value value) {
  if (!value) return phi::Shape();
  phi::Dims joined;
  for (const phi::TensorInfo& tensor : value.type().tensors()) {
    if (!tensor.contents) return std::nullopt;
    joined.insert(joined.end(), tensor.contents->begin(), tensor.contents->end());
  }
  return phi::ToNumbers(joined);
}

std::optional<std::vector<Value>> Members(Value vector) {
  if (!vector) return std::vector<Value>();
  const auto combine = CombineOp::Of(vector);
  return combine ? std::optional(combine->operands()) : std::nullopt;
}

bool OnlyFirstResultUsed(const Operation& operation) {
  for (int i = 1; i < operation.result_count(); ++i) {
    if (operation.result(i).used()) return false;
  }
  return true;
}

bool OnlyFeeds(Value value, const Operation* user) {
  const auto is_user = [&](const Operation* other) { return other == user; };
  return value.defining_op() != nullptr && value.block() == user->block() &&
         value.all_users([&](const Operation* other) {
           return is_user(other) ||
                  (other->is<CombineAttrs>() && other->result().all_users(is_user));
         });
}

}  // namespace proa::ir
