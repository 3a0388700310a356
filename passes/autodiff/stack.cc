#include "proa/passes/autodiff/stack.h"

#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::passes {
namespace {

using ::proa::phi::Operand;
using ::proa::phi::OperandList;
using ::proa::phi::TensorMeta;

std::unique_ptr<ir::Block> Branch(IrEmitter& emitter, absl::FunctionRef<Operand()> build) {
  auto block = std::make_unique<ir::Block>(emitter.builder().program());
  const EmitAt at(emitter, *block);
  OrThrow(ir::YieldOp::Build(emitter.builder(), {IrEmitter::ToValue(build())}));
  return block;
}

// `matrix`, with at least the sizes `needed`.
Operand Reserve(IrEmitter& emitter, const Operand& matrix, const Operand& needed) {
  const Operand sizes = math::Shape64(matrix);
  const Operand lacking = needed > sizes;
  const auto grow = [&] {
    const Operand larger = math::Where(lacking, math::Maximum(needed, sizes + sizes), sizes);
    return math::SetValueWithTensor(math::Fill(emitter, larger, 0, matrix.dtype()), matrix, {0, 0},
                                    sizes, {1, 1}, {.axes = {0, 1}});
  };
  const ir::Value full = IrEmitter::ToValue(math::Any(lacking));
  return emitter.ToOperand(OrThrow(ir::IfOp::Build(emitter.builder(), full, Branch(emitter, grow),
                                                   Branch(emitter, [&] { return matrix; })))
                               ->result());
}

Operand Store(IrEmitter& emitter, const Operand& matrix, const Operand& round,
              const Operand& value) {
  const Operand row = math::Flatten(value, {.start_axis = 0, .stop_axis = -1});
  const Operand ends = math::Concat({round + math::Like(round, 1), math::Shape64(row)}, 0);
  return math::SetValueWithTensor(Reserve(emitter, matrix, ends), row, {round, 0}, ends, {1, 1},
                                  {.axes = {0, 1}});
}

// `shape`, with what the type knows of it as literals.
math::Ints Sizes(const TensorMeta& meta, const Operand& shape) {
  if (!meta.ranked) return shape;
  math::Ints sizes;
  for (int i = 0; i < meta.rank(); ++i) {
    const phi::Dim dim = meta.dims[i];
    sizes.parts.push_back(dim.is_number() ? math::Number(dim.number())
                                          : math::Slice(shape, {i}, {i + 1}, {.axes = {0}}));
  }
  return sizes;
}

}  // namespace

Stack::Stack(TensorMeta element) : levels_{std::move(element)} {
  while (!levels_.back().shape()) {
    const phi::Dim rank =
        levels_.back().ranked ? phi::Dim(levels_.back().rank()) : phi::Dim::Unknown();
    levels_.emplace_back(phi::DType::kInt64, phi::Dims{rank});
  }
}

OperandList Stack::Empty(IrEmitter& emitter) const {
  OperandList state;
  for (const TensorMeta& level : levels_)
    state.push_back(math::Fill(emitter, {0, 0}, 0, level.dtype));
  return state;
}

OperandList Stack::Push(IrEmitter& emitter, const OperandList& state, const Operand& round,
                        Operand value) const {
  OperandList next;
  for (size_t i = 0; i < levels_.size(); ++i) {
    if (i > 0) value = math::Shape64(value);
    next.push_back(Store(emitter, state[i], round, value));
  }
  return next;
}

Operand Stack::Read(const OperandList& state, const Operand& round) const {
  Operand value;
  for (size_t i = levels_.size(); i > 0; --i) {
    // Unlike the bounds of a slice, gather's index is data, so all rounds share one binding.
    Operand row = math::Gather(state[i - 1], round, 0);
    if (value)
      row = math::Slice(row, {0}, {math::Prod(value, {}, {.keepdim = true})}, {.axes = {1}});
    value = math::Reshape(row, Sizes(levels_[i - 1], value));
  }
  return value;
}

}  // namespace proa::passes
