#include "proa/phi/ops/support/sampling.h"

#include <cstdint>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi::composite {
namespace {

using math::Like;
using math::Where;

// One of the pixels around each point. All are [batch, points], and the last two may be absent.
struct Corner {
  Operand row;  // Among the pixels of the whole batch.
  Operand inside;
  Operand weight;
};

// `corner`, taken on to pixel `at` of one more axis.
Corner Along(const Corner& corner, const Size& size, const Operand& at, const Operand& weight) {
  const Operand inside = math::LogicalAnd(at >= 0, at < size.As(at));
  const Operand index = math::Cast(Where(inside, at, Like(at, 0)), {.dtype = DType::kInt64});
  return {(corner.row * size.As(index)) + index,
          corner.inside ? math::LogicalAnd(corner.inside, inside) : inside,
          corner.weight ? corner.weight * weight : weight};
}

}  // namespace

}  // namespace proa::phi::composite
