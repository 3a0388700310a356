#include "proa/passes/decompose/checking_emitter.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>

#include "proa/phi/ops/creation_math.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::passes {
namespace {

constexpr int64_t kAnySize = -1;

}  // namespace

void CheckingEmitter::CheckLater(const phi::Operand& x, std::string_view name,
                                 const phi::Dims& dims) {
  const phi::TensorMeta meta = x.meta();
  const auto is_open = [](phi::Dim wanted, phi::Dim given) {
    return !wanted.is_unknown() && wanted != given;
  };
  if (meta.ranked && std::ranges::equal(dims, meta.dims, std::not_fn(is_open))) return;
  math::Ints sizes;
  for (const phi::Dim dim : dims) sizes.parts.push_back(SizeFor(dim));
  math::CheckShape(x, sizes, {.input = std::string(name)});
}

math::Number CheckingEmitter::SizeFor(phi::Dim dim) {
  if (dim.is_number()) return dim.number();
  for (const ir::Value operand : replaced_.operands()) {
    for (const phi::Operand& input : ToOperands(operand)) {
      const phi::Dims dims = input.meta().dims;
      if (const auto* found = std::ranges::find(dims, dim); found != dims.end())
        return math::SizeOf(input, static_cast<int>(found - dims.begin()));
    }
  }
  return kAnySize;
}

}  // namespace proa::passes
