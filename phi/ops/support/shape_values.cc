#include "proa/phi/ops/support/shape_values.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "proa/phi/core/dim_expression.h"

namespace proa::phi {
namespace {

bool Fits(int64_t number, DType dtype) {
  if (dtype == DType::kUint8) return std::in_range<uint8_t>(number);
  if (dtype == DType::kInt8) return std::in_range<int8_t>(number);
  if (dtype == DType::kInt16) return std::in_range<int16_t>(number);
  if (dtype == DType::kInt32) return std::in_range<int32_t>(number);
  return dtype == DType::kInt64;
}

// Whether each coefficient in a symbol's expression takes at most half the bits of `dtype`.
bool LeavesRoom(Dim symbol, DType dtype) {
  if (dtype != DType::kInt32 && dtype != DType::kInt64) return false;
  const std::optional<DimExpression> expression = DefinitionOf(symbol);
  if (!expression) return true;
  const int64_t limit = int64_t{1} << (dtype == DType::kInt32 ? 16 : 32);
  return std::ranges::all_of(expression->operand.terms(), [&](const Polynomial::Term& term) {
    return term.coefficient >= -limit && term.coefficient <= limit;
  });
}

}  // namespace

bool IsFollowed(const TensorMeta& meta) {
  if (!IsInteger(meta.dtype)) return false;
  const Dim count = meta.numel();
  return count.is_number() && count.number() >= 0 && count.number() <= kMaxIntArray;
}

Dim CastElement(Dim element, DType to) {
  const bool fits = element.is_number() ? Fits(element.number(), to) : LeavesRoom(element, to);
  return fits ? element : Dim::Unknown();
}

std::optional<Dims> MapContents(const TensorInfo& x, const TensorInfo& y, const TensorMeta& out,
                                Dim (*operation)(Dim, Dim)) {
  if (!x.contents || !y.contents || !IsFollowed(out)) return std::nullopt;
  const Dims& a = *x.contents;
  const Dims& b = *y.contents;
  Dims elements(out.numel().number());
  const auto lines_up = [&](const Dims& in) {
    return in.size() == 1 || in.size() == elements.size();
  };
  if (!lines_up(a) || !lines_up(b)) return std::nullopt;
  for (size_t i = 0; i < elements.size(); ++i) {
    elements[i] = CastElement(operation(a[i % a.size()], b[i % b.size()]), out.dtype);
  }
  return elements;
}

std::optional<Dims> JoinContents(absl::Span<const TensorInfo> tensors) {
  const auto has_contents = [](const TensorInfo& tensor) { return tensor.contents.has_value(); };
  if (std::ranges::none_of(tensors, has_contents)) return std::nullopt;
  Dims joined;
  for (const TensorInfo& tensor : tensors) {
    if (!IsFollowed(tensor.meta) || std::ssize(joined) > kMaxIntArray) return std::nullopt;
    if (tensor.contents) {
      joined.insert(joined.end(), tensor.contents->begin(), tensor.contents->end());
    } else {
      joined.insert(joined.end(), tensor.meta.numel().number(), Dim::Unknown());
    }
  }
  return joined;
}

}  // namespace proa::phi
