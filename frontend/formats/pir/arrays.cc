#include "proa/frontend/formats/pir/arrays.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "proa/frontend/formats/arrays.h"
#include "proa/ir/ops/arguments.h"
#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/array_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::Builder;
using ::proa::ir::Value;
using Operands = absl::Span<const Value>;
using Results = absl::StatusOr<std::vector<Value>>;

Results One(absl::StatusOr<Value> value) {
  if (!value.ok()) return value.status();
  return std::vector{*value};
}

// For an op that proa has under another name.
template <typename Attrs>
Results Renamed(const PirOp& op, Operands operands, Builder& builder) {
  return One(builder.Apply(Attrs{}, operands));
}

Results CreateLike(const PirOp& op, Operands operands, Builder& builder) {
  PROA_ASSIGN_OR_RETURN(const phi::Scalar value, op.Get<phi::Scalar>("val"));
  return One(builder.Apply(phi::ArrayFillAttrs{.value = value}, operands));
}

Results Write(const PirOp& op, Operands operands, Builder& builder) {
  return One(WriteArray(builder, operands[0], operands[1], operands[2]));
}

Results Read(const PirOp& op, Operands operands, Builder& builder) {
  return One(ReadArray(builder, operands[0], operands[1], op.meta));
}

Results Pop(const PirOp& op, Operands operands, Builder& builder) {
  PROA_ASSIGN_OR_RETURN(const int64_t index, op.Get<int64_t>("index"));
  PROA_ASSIGN_OR_RETURN(const Value element, ReadArray(builder, operands[0], index, op.meta));
  PROA_ASSIGN_OR_RETURN(
      const ir::Operation* rest,
      ir::BuildFromArgs(builder, phi::ArrayEraseAttrs{}, {operands[0], ir::ScalarArg(index)}));
  return std::vector{rest->result(), element};
}

Results Join(const PirOp& op, Operands operands, Builder& builder) {
  PROA_ASSIGN_OR_RETURN(const int32_t axis, op.Get<int32_t>("axis"));
  return JoinArray(builder, operands[0], axis, op.Flag("use_stack"), op.meta);
}

struct ArrayOp {
  std::string_view name;
  size_t operands;
  Results (*import)(const PirOp&, Operands, Builder&);
};

constexpr auto kArrayOps = std::to_array<ArrayOp>({
    {"1.array_length", 1, Renamed<phi::ArrayLengthAttrs>},
    {"1.array_pop", 1, Pop},
    {"1.array_read", 2, Read},
    {"1.array_to_tensor", 1, Join},
    {"1.array_write_", 3, Write},
    {"1.create_array", 0, Renamed<phi::ArrayCreateAttrs>},
    {"1.create_array_like", 1, CreateLike},
    {"1.slice_array", 3, Renamed<phi::ArraySliceAttrs>},
    {"1.slice_array_dense", 2, Read},
});

}  // namespace

bool IsPirArrayOp(std::string_view name) {
  return std::ranges::find(kArrayOps, name, &ArrayOp::name) != kArrayOps.end();
}

Results ImportPirArrayOp(const PirOp& op, Operands operands, Builder& builder) {
  const ArrayOp& form = *std::ranges::find(kArrayOps, op.name, &ArrayOp::name);
  if (operands.size() != form.operands) {
    return Invalid("takes ", form.operands, " operands, but has ", operands.size());
  }
  // The bound of a slice may be a list of one tensor.
  std::vector<Value> tensors(operands.begin(), operands.end());
  for (Value& value : tensors) {
    if (!value.type().is_vector() || value.type().tensors().size() != 1) continue;
    PROA_ASSIGN_OR_RETURN(value, builder.Apply(ir::MemberAttrs{.index = 0}, {value}));
  }
  return form.import(op, tensors, builder);
}

}  // namespace proa::formats
