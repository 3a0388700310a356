#include "proa/phi/ops/support/shape_math.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/ops/math.h"

namespace proa::math {
namespace {

using ::proa::phi::DType;

std::optional<std::vector<int64_t>> Literals(const Ints& ints) {
  std::vector<int64_t> literals;
  for (const Number& part : ints.parts) {
    if (part.tensor) return std::nullopt;
    literals.push_back(part.literal.as<int64_t>());
  }
  return literals;
}

Operand AsRow(phi::Emitter& emitter, const Number& part) {
  if (!part.tensor) return emitter.Constant(Filled(part.literal, DType::kInt64, {1}));
  const Operand row = part.tensor.meta().has_rank(1) ? part.tensor : Reshape(part.tensor, {-1});
  return row.dtype() == DType::kInt64 ? row : Cast(row, {.dtype = DType::kInt64});
}

}  // namespace

Number SizeOf(const Operand& x, int axis) {
  const phi::Dim dim = x.meta().dim(axis);
  if (dim.is_number()) return dim.number();
  return Slice(Shape64(x), {axis}, {axis + 1}, {.axes = {0}, .infer_flags = {1}});
}

Ints SizesOf(const Operand& x) {
  if (!x.meta().ranked) return Shape64(x);
  Ints sizes;
  for (int axis = 0; axis < x.rank(); ++axis) sizes.parts.push_back(SizeOf(x, axis));
  return sizes;
}

Operand Joined(phi::Emitter& emitter, const Ints& ints) {
  if (const auto literals = Literals(ints)) {
    return emitter.Constant(phi::Tensor::Of<int64_t>(*literals, {std::ssize(*literals)}));
  }
  OperandList rows;
  for (const Number& part : ints.parts) rows.push_back(AsRow(emitter, part));
  return rows.size() == 1 ? rows[0] : Concat(rows, 0);
}

Operand Fill(phi::Emitter& emitter, const Ints& shape, phi::Scalar value, DType dtype) {
  if (const auto literals = Literals(shape)) {
    return Full(emitter, {.shape = *literals, .value = value, .dtype = dtype});
  }
  return FullWithTensor(emitter, value, shape, {.dtype = dtype});
}

int AxisOf(const Operand& x, int64_t axis) { return OrThrow(phi::NormalizeAxis(axis, x.rank())); }

std::vector<int64_t> AxisRange(int first, int end) {
  std::vector<int64_t> axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Operand AlongChannels(const Operand& vector, const Operand& x) {
  return x.rank() <= 2 ? vector : Unsqueeze(vector, AxisRange(1, x.rank() - 1));
}

bool Covers(absl::Span<const phi::Dim> dims, absl::Span<const phi::Dim> other) {
  return dims.size() >= other.size() &&
         std::ranges::equal(dims.last(other.size()), other, [](phi::Dim own, phi::Dim theirs) {
           return own == theirs || theirs == 1 || Differ(own, 1);
         });
}

void SetUnbroadcast(phi::GradientContext& context, int input, const Operand& gradient) {
  if (!context.needs(input)) return;
  const phi::TensorMeta own = context.meta(input);
  const phi::TensorMeta other = context.meta(1 - input);
  const bool whole =
      other.has_rank(0) || (own.ranked && other.ranked && Covers(own.dims, other.dims));
  context.Set(input, whole ? gradient : SumTo(gradient, context.shape(input)));
}

}  // namespace proa::math
