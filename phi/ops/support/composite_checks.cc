#include "proa/phi/ops/support/composite_checks.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "proa/phi/ops/support/same_shape.h"

namespace proa::phi::composite {

const Operand& Floats(const OperandList& input) {
  Require(IsFloat(input[0].dtype()), "takes floats, but is given ", input[0].dtype());
  return input[0];
}

void RequireRank(const Operand& x, std::string_view name, int least, int most) {
  if (!x || (x.rank() >= least && x.rank() <= most)) return;
  throw Error(Invalid("input '", name, "' must have rank ", least,
                      most == least ? "" : absl::StrCat(" to ", most), ", but has shape ",
                      x.meta().ShapeString()));
}

void RequireShape(const Operand& x, std::string_view name, const Dims& dims) {
  if (!x) return;
  OrThrow(UnifyShapes({x.dtype(), dims}, x.meta(), name).status());
  x.emitter().CheckLater(x, name, dims);
}

void RequireNumbers(absl::Span<const int64_t> numbers, std::string_view name, int64_t count,
                    int64_t least) {
  constexpr int64_t kMost = std::numeric_limits<int32_t>::max();
  const auto fits = [&](int64_t number) { return number >= least && number <= kMost; };
  if (std::ssize(numbers) == count && std::ranges::all_of(numbers, fits)) return;
  throw Error(Invalid(name, " must be ", count, " numbers from ", least, " to ", kMost, ", but is ",
                      ToString(numbers)));
}

}  // namespace proa::phi::composite
