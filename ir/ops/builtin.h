// The ops that give a program its inputs, weights and outputs, and that pack and unpack vectors.

#ifndef PROA_IR_OPS_BUILTIN_H_
#define PROA_IR_OPS_BUILTIN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/ir/core/op_view.h"
#include "proa/phi/core/op_registry.h"

namespace proa::ir {

struct DataAttrs {
  static const phi::OpDef& Def();
  std::string name;
};

// An input. Inputs are in program order.
class DataOp : public OpView<DataOp, DataAttrs> {
 public:
  using OpView::OpView;
  Value out() const { return operation()->result(); }
  static absl::StatusOr<DataOp> Build(Builder& builder, std::string name, phi::TensorMeta meta) {
    return Wrap(builder.Declare(DataAttrs{std::move(name)}, std::move(meta)));
  }
};

struct FetchAttrs {
  static const phi::OpDef& Def();
  std::string name;
};

// An output. Outputs are in program order.
class FetchOp : public OpView<FetchOp, FetchAttrs> {
 public:
  using OpView::OpView;
  Value x() const { return operation()->operand(0); }
  static absl::StatusOr<FetchOp> Build(Builder& builder, Value x, std::string name) {
    return Wrap(builder.Create(FetchAttrs{std::move(name)}, {x}));
  }
};

struct ParameterAttrs {
  static const phi::OpDef& Def();
  std::string name;
};

// A weight, whose value is in Program::parameters() under its name.
class ParameterOp : public OpView<ParameterOp, ParameterAttrs> {
 public:
  using OpView::OpView;
  Value out() const { return operation()->result(); }
  static absl::StatusOr<ParameterOp> Build(Builder& builder, std::string name,
                                           phi::TensorMeta meta) {
    return Wrap(builder.Declare(ParameterAttrs{std::move(name)}, std::move(meta)));
  }
};

struct ConstantAttrs {
  static const phi::OpDef& Def();
  phi::Tensor value;
};

class ConstantOp : public OpView<ConstantOp, ConstantAttrs> {
 public:
  using OpView::OpView;
  Value out() const { return operation()->result(); }
  static absl::StatusOr<ConstantOp> Build(Builder& builder, phi::Tensor value) {
    return Wrap(builder.Create(ConstantAttrs{std::move(value)}, {}));
  }
};

struct CombineAttrs {
  static const phi::OpDef& Def();
};

// Packs tensors into a vector.
class CombineOp : public OpView<CombineOp, CombineAttrs> {
 public:
  using OpView::OpView;
  Value out() const { return operation()->result(); }
  static absl::StatusOr<CombineOp> Build(Builder& builder, absl::Span<const Value> members) {
    return Wrap(builder.Create(CombineAttrs{}, members));
  }
};

struct UnpackAttrs {
  static const phi::OpDef& Def();
};

// builtin.split: one result for each member of a vector.
class UnpackOp : public OpView<UnpackOp, UnpackAttrs> {
 public:
  using OpView::OpView;
  Value vector() const { return operation()->operand(0); }
  static absl::StatusOr<UnpackOp> Build(Builder& builder, Value vector) {
    return Wrap(builder.Create(UnpackAttrs{}, {vector}));
  }
};

struct MemberAttrs {
  static const phi::OpDef& Def();
  int32_t index = 0;
};

// builtin.slice: one member of a vector.
class MemberOp : public OpView<MemberOp, MemberAttrs> {
 public:
  using OpView::OpView;
  Value vector() const { return operation()->operand(0); }
  Value out() const { return operation()->result(); }
  static absl::StatusOr<MemberOp> Build(Builder& builder, Value vector, int32_t index) {
    return Wrap(builder.Create(MemberAttrs{index}, {vector}));
  }
};

void RegisterBuiltinOps(phi::OpRegistry& registry);

// The operations of one kind in a program's body, in order: `TopLevel<DataOp>(program)`.
template <typename View>
std::vector<View> TopLevel(const Program& program) {
  std::vector<View> found;
  for (Operation* operation : program.body()) {
    if (const View view(operation); view) found.push_back(view);
  }
  return found;
}

}  // namespace proa::ir

#endif  // PROA_IR_OPS_BUILTIN_H_
