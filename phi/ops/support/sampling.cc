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

Operand Sample(const Operand& x, const OperandList& coordinates, bool nearest) {
  std::vector<Corner> corners = {{math::Unsqueeze(Iota(x.emitter(), Size(x, 0)), {1})}};
  for (int i = 0; i < std::ssize(coordinates); ++i) {
    const Size size(x, 2 + i);
    const Operand low = nearest ? math::Round(coordinates[i]) : math::Floor(coordinates[i]);
    const Operand fraction = coordinates[i] - low;
    std::vector<Corner> next;
    for (const Corner& corner : corners) {
      next.push_back(Along(corner, size, low, nearest ? Operand() : 1 - fraction));
      if (!nearest) next.push_back(Along(corner, size, low + 1, fraction));
    }
    corners = std::move(next);
  }
  const Operand pixels = math::Flatten(MoveAxis(x, 1, -1), {.start_axis = 0, .stop_axis = -2});
  const auto column = [](const Operand& points) { return math::Unsqueeze(points, {-1}); };
  Operand sum;
  for (const Corner& corner : corners) {
    Operand term = math::GatherNd(pixels, column(corner.row));
    if (corner.weight) term = term * column(corner.weight);
    term = Where(column(corner.inside), term, Like(x, 0));
    sum = sum ? sum + term : term;
  }
  return MoveAxis(sum, 2, 1);
}

}  // namespace proa::phi::composite
