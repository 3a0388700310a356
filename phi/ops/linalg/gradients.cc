#include "proa/phi/ops/linalg_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_geometry.h"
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

// a - its transpose.
Operand Skew(const Operand& a) { return a - composite::MoveAxis(a, -1, -2); }

// The first `count` slices along `axis`.
Operand Leading(const Operand& x, int axis, const composite::Size& count) {
  return math::Slice(x, {0}, {count}, {.axes = {math::AxisOf(x, axis)}, .infer_flags = {1}});
}

}  // namespace

void MatmulGradient(const MatmulAttrs& attrs, GradientContext& context) {
  Factor x{context.input(0), attrs.transpose_x};
  Factor y{context.input(1), attrs.transpose_y};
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

void InverseGradient(const InverseAttrs& attrs, GradientContext& context) {
  const Operand out = context.output(InverseAttrs::kOut);
  const Operand left = math::Matmul(out, context.grad(InverseAttrs::kOut), {.transpose_x = true});
  context.Set(InverseAttrs::kX, -math::Matmul(left, out, {.transpose_y = true}));
}

// The singular vectors have a gradient only where the singular values are distinct. Those that
// full_matrices adds are arbitrary, and count as constants.
void SvdGradient(const SvdAttrs& attrs, GradientContext& context) {
  using A = SvdAttrs;
  const Operand s = context.output(A::kS);
  const composite::Size count(s, -1);
  const auto thin = [&](const Operand& x, int axis) {
    return attrs.full_matrices ? Leading(x, axis, count) : x;
  };
  const Operand u = thin(context.output(A::kU), -1);
  const Operand vh = thin(context.output(A::kVh), -2);
  Operand grad = math::Matmul(u * math::Unsqueeze(context.grad(A::kS), {-2}), vh);

  if (context.has_grad(A::kU) || context.has_grad(A::kVh)) {
    const Operand u_grad = thin(context.grad(A::kU), -1);
    const Operand vh_grad = thin(context.grad(A::kVh), -2);
    const Operand row = math::Unsqueeze(s, {-2});
    const Operand column = math::Unsqueeze(s, {-1});
    // The parts of the two gradients that lie in the spans of u and v turn those within the spans.
    const Operand in_u = math::Matmul(u, u_grad, {.transpose_x = true});
    const Operand in_v = math::Matmul(vh_grad, vh, {.transpose_y = true});
    const Operand gaps = (row * row) - (column * column) +
                         math::Eye(context.emitter(), count, count, {.dtype = s.dtype()});
    const Operand turn = ((Skew(in_u) * row) - (column * Skew(in_v))) / gaps;
    grad = grad + math::Matmul(math::Matmul(u, turn), vh);
    // The rest moves the spans. A square factor has no such rest.
    const auto is_square = [](const Operand& x) {
      return x.meta().dim(x.rank() - 2) == x.meta().dim(x.rank() - 1);
    };
    if (!is_square(u)) grad = grad + math::Matmul((u_grad - math::Matmul(u, in_u)) / row, vh);
    if (!is_square(vh)) grad = grad + math::Matmul(u, (vh_grad - math::Matmul(in_v, vh)) / column);
  }
  context.Set(A::kX, grad);
}

}  // namespace proa::phi
