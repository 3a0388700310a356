#include "proa/passes/autodiff/ir_emitter.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/match.h"
#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"

namespace proa::passes {
namespace {

using ::proa::phi::DType;
using ::proa::phi::Operand;
using ::proa::phi::OperandKind;
using ::proa::phi::OperandList;

// The most elements that are spelled out in an attribute.
constexpr int64_t kMaxLiteral = 64;

struct IrState final : Operand::State {
  IrState(IrEmitter& owner, ir::Value value) : owner(&owner), value(value) {}

  phi::Emitter& emitter() const override { return *owner; }
  phi::TensorMeta meta() const override { return value.meta(); }
  DType dtype() const override { return value.meta().dtype; }

  IrEmitter* owner;
  ir::Value value;
};

phi::Op LiteralOp(phi::Tensor value) {
  const DType dtype = value.dtype();
  if (value.numel() > kMaxLiteral || IsComplex(dtype) || value.layout() != phi::Layout::kNchw) {
    return ir::ConstantAttrs{std::move(value)};
  }
  if (dtype == DType::kInt64 && value.rank() == 1) {
    const absl::Span<const int64_t> numbers = value.values<const int64_t>();
    return phi::FullIntArrayAttrs{.value = {numbers.begin(), numbers.end()}};
  }
  std::vector<int64_t> shape(value.shape().begin(), value.shape().end());
  if (value.numel() == 1) {
    return phi::FullAttrs{
        .shape = std::move(shape), .value = value.view().ScalarAt(0), .dtype = dtype};
  }
  phi::AssignValueAttrs attrs{.shape = std::move(shape), .dtype = dtype};
  for (int64_t i = 0; i < value.numel(); ++i) attrs.values.push_back(value.view().ScalarAt(i));
  return attrs;
}

// It stands right after the vector's definition, and so serves every user.
std::vector<ir::Value> Unpacked(ir::Value vector) {
  ir::Operation* next = vector.defining_op()->next();
  if (const ir::UnpackOp unpack(next); unpack && unpack.vector() == vector) return next->results();
  ir::Builder builder(*vector.block());
  if (next != nullptr) builder.InsertBefore(next);
  return OrThrow(ir::UnpackOp::Build(builder, vector))->results();
}

// Paddle reads one integer from each tensor in a list, so runs of literals are taken apart.
OperandList OneEach(IrEmitter& emitter, const OperandList& parts) {
  if (parts.size() <= 1) return parts;
  OperandList elements;
  for (const Operand& part : parts) {
    const std::optional<phi::Shape> numbers = ir::KnownInts(IrEmitter::ToValue(part));
    if (!numbers || numbers->size() <= 1) {
      elements.push_back(part);
      continue;
    }
    for (const int64_t number : *numbers) {
      elements.push_back(emitter.Constant(phi::Tensor::Of<int64_t>({number}, {1})));
    }
  }
  return elements;
}

}  // namespace

Operand IrEmitter::ToOperand(ir::Value tensor) {
  if (!tensor) return {};
  if (tensor.type().is_vector())
    throw Error(Invalid("a tensor is needed here, but a list was given"));
  return Operand(std::make_shared<IrState>(*this, tensor));
}

ir::Value IrEmitter::ToValue(const Operand& operand) {
  if (!operand) return {};
  const auto* state = dynamic_cast<const IrState*>(operand.state().get());
  if (state == nullptr)
    throw Error(Invalid("a tensor from outside the program cannot be used in it"));
  return state->value;
}

OperandList IrEmitter::ToOperands(ir::Value value) {
  if (!value) return {};
  if (!value.type().is_vector()) return {ToOperand(value)};
  const ir::CombineOp combine = ir::CombineOp::Of(value);
  OperandList members;
  for (const ir::Value member : combine ? combine->operands() : Unpacked(value)) {
    members.push_back(ToOperand(member));
  }
  return members;
}

ir::Value IrEmitter::Pack(const OperandList& operands, bool as_vector) {
  if (operands.empty()) return {};
  if (operands.size() == 1 && !as_vector) return ToValue(operands[0]);
  std::vector<ir::Value> members;
  for (const Operand& operand : operands) members.push_back(ToValue(operand));
  return OrThrow(builder_->Apply(ir::CombineAttrs{}, members));
}

phi::OperandLists IrEmitter::Emit(const phi::Op& op, absl::Span<const OperandList> inputs,
                                  phi::OutputSet wanted) {
  OrThrow(phi::Limits::Check());  // A decomposition may have an op for each element of an axis.
  const phi::OpDef& def = op.def();
  std::vector<ir::Value> operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const OperandKind kind = i < def.inputs.size() ? def.inputs[i].kind : OperandKind::kTensor;
    operands.push_back(Pack(kind == OperandKind::kIntArray ? OneEach(*this, inputs[i]) : inputs[i],
                            kind == OperandKind::kTensorList));
  }
  phi::OperandLists outputs;
  for (const ir::Value result : OrThrow(builder_->Create(op, operands))->results()) {
    outputs.push_back(ToOperands(result));
  }
  return outputs;
}

Operand IrEmitter::Constant(phi::Tensor value) {
  return ToOperand(OrThrow(builder_->Apply(LiteralOp(std::move(value)), {})));
}

}  // namespace proa::passes
