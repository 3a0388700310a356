#include "proa/phi/ops/complex/conjugate.h"
#include "proa/phi/ops/linalg_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

// A stack of matrices, as one side of a product.
struct Factor {
  Factor Transposed() const { return {stored, !transposed}; }

  Operand stored;
  bool transposed = false;
};

// a * b, stored as its transpose if `transposed`.
Operand Times(const Factor& a, const Factor& b, bool transposed) {
  if (transposed) {
    return math::Matmul(b.stored, a.stored,
                        {.transpose_x = !b.transposed, .transpose_y = !a.transposed});
  }
  return math::Matmul(a.stored, b.stored,
                      {.transpose_x = a.transposed, .transpose_y = b.transposed});
}

Dims BatchOf(const Operand& matrices) {
  const Dims dims = matrices.meta().dims;
  return {dims.begin(), dims.end() - 2};
}

Operand AsRows(const Operand& matrices) {
  return math::Flatten(matrices, {.start_axis = 0, .stop_axis = -2});
}

}  // namespace

void MatmulGradient(const MatmulAttrs& attrs, GradientContext& context) {
  Factor x{Conjugated(context.input(0)), attrs.transpose_x};
  Factor y{Conjugated(context.input(1)), attrs.transpose_y};
  Operand grad = context.grad(0);
  // A vector is stored as one row, so that its gradient sums to its own shape.
  const bool x_is_vector = x.stored.rank() == 1;
  const bool y_is_vector = y.stored.rank() == 1;
  if (y_is_vector) {
    y = {math::Unsqueeze(y.stored, {0}), true};
    grad = math::Unsqueeze(grad, {-1});
  }
  if (x_is_vector) {
    x = {math::Unsqueeze(x.stored, {0}), false};
    grad = math::Unsqueeze(grad, {-2});
  }
  const auto set = [&](int input, const Operand& gradient, bool whole) {
    context.Set(input, whole ? gradient : math::SumTo(gradient, context.shape(input)));
  };
  if (context.needs(0)) {
    set(0, Times({grad}, y.Transposed(), x.transposed),
        !x_is_vector && math::Covers(BatchOf(x.stored), BatchOf(y.stored)));
  }
  if (!context.needs(1)) return;
  // One matrix serves the whole batch, so the product over all rows is the sum over the batch.
  if (y.stored.rank() == 2 && x.stored.rank() > 2 && !x.transposed) {
    x.stored = AsRows(x.stored);
    grad = AsRows(grad);
  }
  set(1, Times(x.Transposed(), {grad}, y.transposed),
      !y_is_vector && math::Covers(BatchOf(y.stored), BatchOf(x.stored)));
}

}  // namespace proa::phi
