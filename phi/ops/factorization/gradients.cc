// Eigenvectors and singular vectors have a gradient only where their values are distinct, and for a
// loss that does not depend on their arbitrary phases.

#include "proa/phi/ops/complex/conjugate.h"
#include "proa/phi/ops/factorization/matrix_math.h"
#include "proa/phi/ops/factorization_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Size;
using math::Matmul;
using math::Tril;
using math::Triu;
using matrix::Adjoint;
using matrix::AdjointTimes;
using matrix::AsColumn;
using matrix::AsRow;
using matrix::IdentityLike;
using matrix::InTypeOf;
using matrix::TimesAdjoint;

constexpr TriangularSolveAttrs kLower = {.upper = false};
constexpr TriangularSolveAttrs kUnitLower = {.upper = false, .unitriangular = true};
constexpr TriangularSolveAttrs kUpper = {.upper = true};

// The first `count` slices along `axis`, and the others.
Operand Leading(const Operand& x, int axis, const Size& count) {
  return math::Slice(x, {0}, {count}, {.axes = {math::AxisOf(x, axis)}, .infer_flags = {1}});
}

Operand Trailing(const Operand& x, int axis, const Size& count) {
  return math::Slice(x, {count}, {composite::kToTheEnd},
                     {.axes = {math::AxisOf(x, axis)}, .infer_flags = {1}});
}

// The inverse of a triangle's adjoint, times y.
Operand UnderAdjoint(const Operand& triangle, const Operand& y, TriangularSolveAttrs form) {
  form.transpose = !form.transpose;
  return math::TriangularSolve(Conjugated(triangle), y, form);
}

// y, times the inverse of a triangle's adjoint.
Operand OverAdjoint(const Operand& y, const Operand& triangle, const TriangularSolveAttrs& form) {
  return Adjoint(math::TriangularSolve(triangle, Adjoint(y), form));
}

// The Hermitian matrix with x's lower triangle, and the real part of its diagonal.
Operand FromLowerTriangle(const Operand& x) {
  const Operand half = (Tril(x) + Tril(x, {.diagonal = -1})) * 0.5;
  return half + Adjoint(half);
}

Operand Skew(const Operand& x) { return x - Adjoint(x); }

Operand DiagonalOf(const Operand& x) { return math::Diagonal(x, {.axis1 = -2, .axis2 = -1}); }

// x[i, j] / (values[j] - values[i]), and 0 on the diagonal.
Operand OverGaps(const Operand& x, const Operand& values) {
  const Operand identity = IdentityLike(x);
  return x * (1 - identity) / (InTypeOf(AsRow(values) - AsColumn(values), x) + identity);
}

Operand ForEachElement(const Operand& per_matrix) { return AsColumn(AsColumn(per_matrix)); }

// Blocks that were cut at sizes that are unknown do not add up to the input's shape by themselves.
void SetJoined(GradientContext& context, const Operand& gradient) {
  const bool same = SameShape(gradient.meta(), context.meta(0));
  context.Set(0, same ? gradient : math::Expand(gradient, context.shape(0)));
}

}  // namespace

void InverseGradient(const InverseAttrs& attrs, GradientContext& context) {
  const Operand out = context.output(InverseAttrs::kOut);
  context.Set(InverseAttrs::kX,
              -TimesAdjoint(AdjointTimes(out, context.grad(InverseAttrs::kOut)), out));
}

void DetGradient(const DetAttrs& attrs, GradientContext& context) {
  context.Set(DetAttrs::kX, ForEachElement(context.grad(DetAttrs::kOut)) *
                                Conjugated(math::Cofactors(context.input(DetAttrs::kX))));
}

// A singular matrix gets infinities or NaN, and does not fail the others of its batch.
void SlogdetGradient(const SlogdetAttrs& attrs, GradientContext& context) {
  using A = SlogdetAttrs;
  const Operand x = context.input(A::kX);
  const Operand grad = context.grad(A::kOut);
  Operand factor = composite::At(grad, 0, 1);
  if (IsComplex(x.dtype())) {
    const Operand sign = composite::At(context.output(A::kOut), 0, 0);
    factor =
        math::Complex(math::Real(factor), math::Imag(composite::At(grad, 0, 0) * math::Conj(sign)));
  }
  const auto lu = math::LuAll(x);
  context.Set(A::kX, ForEachElement(factor) *
                         math::LuSolve(IdentityLike(x), lu.out, lu.pivots, {.trans = "C"}));
}

void SolveMatricesGradient(const SolveMatricesAttrs& attrs, GradientContext& context) {
  using A = SolveMatricesAttrs;
  const Operand right = math::SolveMatrices(Adjoint(context.input(A::kX)), context.grad(A::kOut));
  if (context.needs(A::kY)) adjoint::SetSummed(context, A::kY, right);
  if (!context.needs(A::kX)) return;
  adjoint::SetSummed(context, A::kX, -TimesAdjoint(right, context.output(A::kOut)));
}

void TriangularSolveGradient(const TriangularSolveAttrs& attrs, GradientContext& context) {
  using A = TriangularSolveAttrs;
  const Operand right = UnderAdjoint(context.input(A::kX), context.grad(A::kOut), attrs);
  if (context.needs(A::kY)) adjoint::SetSummed(context, A::kY, right);
  if (!context.needs(A::kX)) return;
  Operand whole = -TimesAdjoint(right, context.output(A::kOut));
  if (attrs.transpose) whole = matrix::Transposed(whole);
  const int skipped = attrs.unitriangular ? 1 : 0;
  adjoint::SetSummed(
      context, A::kX,
      attrs.upper ? Triu(whole, {.diagonal = skipped}) : Tril(whole, {.diagonal = -skipped}));
}

void CholeskyGradient(const CholeskyAttrs& attrs, GradientContext& context) {
  using A = CholeskyAttrs;
  const auto as_lower = [&](const Operand& x) { return attrs.upper ? Adjoint(x) : x; };
  const Operand lower = as_lower(context.output(A::kOut));
  const Operand inner =
      FromLowerTriangle(AdjointTimes(lower, as_lower(context.grad(A::kOut)))) * 0.5;
  context.Set(A::kX, UnderAdjoint(lower, Adjoint(UnderAdjoint(lower, inner, kLower)), kLower));
}

// The leading square has factors of its own. The rest of a tall or a wide matrix is solved for.
void LuGradient(const LuAttrs& attrs, GradientContext& context) {
  using A = LuAttrs;
  const Operand packed = context.output(A::kOut);
  const Operand pivots = context.output(A::kPivots);
  const Operand grad = context.grad(A::kOut);
  const Size count(pivots, -1);
  const auto corner = [&](const Operand& x) { return Leading(Leading(x, -2, count), -1, count); };
  const auto below = [&](const Operand& x) { return Leading(Trailing(x, -2, count), -1, count); };
  const auto beside = [&](const Operand& x) { return Trailing(Leading(x, -2, count), -1, count); };
  const Operand square = corner(packed);
  const Operand below_grad = OverAdjoint(below(grad), square, kUpper);
  const Operand beside_grad = UnderAdjoint(square, beside(grad), kUnitLower);
  const Operand lower = Tril(square, {.diagonal = -1}) + IdentityLike(square);
  const Operand lower_grad = corner(grad) - TimesAdjoint(beside_grad, beside(packed));
  const Operand upper_grad = corner(grad) - AdjointTimes(below(packed), below_grad);
  const Operand inner = Tril(AdjointTimes(lower, lower_grad), {.diagonal = -1}) +
                        Triu(TimesAdjoint(upper_grad, Triu(square)));
  const Operand square_grad = OverAdjoint(UnderAdjoint(square, inner, kUnitLower), square, kUpper);
  const Operand widen =
      math::Eye(context.emitter(), count, Size(packed, -1), {.dtype = packed.dtype()});
  const Operand swapped =
      math::Concat({math::Concat({square_grad, beside_grad}, -1), Matmul(below_grad, widen)}, -2);
  SetJoined(context, Matmul(math::LuUnpack(packed, pivots, {.unpack_ludata = false}), swapped));
}

void LuUnpackGradient(const LuUnpackAttrs& attrs, GradientContext& context) {
  using A = LuUnpackAttrs;
  if (!attrs.unpack_ludata) return context.Set(A::kX, adjoint::Zeros(context, A::kX));
  const Operand lower = Tril(context.grad(A::kL), {.diagonal = -1});
  const Operand upper = Triu(context.grad(A::kU));
  const auto eye = [&](const Operand& like) {
    return math::Eye(context.emitter(), Size(like, -2), Size(like, -1), {.dtype = like.dtype()});
  };
  SetJoined(context, Matmul(lower, eye(upper)) + Matmul(eye(lower), upper));
}

// The exponential of [[a, e], [0, a]] has the derivative at a along e in its upper right block.
void MatrixExpGradient(const MatrixExpAttrs& attrs, GradientContext& context) {
  const Operand x = Adjoint(context.input(MatrixExpAttrs::kX));
  const Operand grad = context.grad(MatrixExpAttrs::kOut);
  // A large e would add squarings, and those cost digits.
  const Operand scale = InTypeOf(math::Sum(math::Abs(grad), {-2, -1}, {.keepdim = true}) + 1, x);
  const Operand blocks = math::Concat(
      {math::Concat({x, grad / scale}, -1), math::Concat({math::FullLike(x, 0), x}, -1)}, -2);
  const Size size(x, -1);
  SetJoined(context, Trailing(Leading(math::MatrixExp(blocks), -2, size), -1, size) * scale);
}

// The columns that the mode "complete" adds to q are arbitrary, and count as constants.
void QrGradient(const QrAttrs& attrs, GradientContext& context) {
  using A = QrAttrs;
  const Operand x = context.input(A::kX);
  const Size count = Least(Size(x, -2), Size(x, -1));
  const bool has_q = attrs.mode != "r";
  const Operand q = has_q ? Leading(context.output(A::kQ), -1, count) : math::Qr(x);
  const Operand r = Leading(context.output(A::kR), -2, count);
  const Operand r_grad = Leading(context.grad(A::kR), -2, count);
  // The further columns of a wide matrix are only turned by q.
  const Operand rest_grad = Trailing(r_grad, -1, count);
  Operand q_grad = TimesAdjoint(Trailing(x, -1, count), rest_grad);
  if (has_q) q_grad = q_grad + Leading(context.grad(A::kQ), -1, count);
  const Operand triangle = Leading(r, -1, count);
  const Operand inner = FromLowerTriangle(TimesAdjoint(triangle, Leading(r_grad, -1, count)) -
                                          AdjointTimes(q_grad, q));
  const Operand leading = OverAdjoint(q_grad + Matmul(q, inner), triangle, kUpper);
  SetJoined(context, math::Concat({leading, Matmul(q, rest_grad)}, -1));
}

// The vectors that full_matrices adds are arbitrary, and count as constants.
void SvdGradient(const SvdAttrs& attrs, GradientContext& context) {
  using A = SvdAttrs;
  const Operand s = context.output(A::kS);
  const Size count(s, -1);
  const auto thin = [&](const Operand& x, int axis) {
    return attrs.full_matrices ? Leading(x, axis, count) : x;
  };
  const Operand u = thin(context.output(A::kU), -1);
  const Operand vh = thin(context.output(A::kVh), -2);
  Operand grad = Matmul(u * AsRow(InTypeOf(context.grad(A::kS), u)), vh);

  if (context.has_grad(A::kU) || context.has_grad(A::kVh)) {
    const Operand u_grad = thin(context.grad(A::kU), -1);
    const Operand vh_grad = thin(context.grad(A::kVh), -2);
    const Operand row = AsRow(InTypeOf(s, u));
    const Operand column = AsColumn(InTypeOf(s, u));
    // The parts of the two gradients that lie in the spans of u and v turn those within the spans.
    const Operand in_u = AdjointTimes(u, u_grad);
    const Operand in_v = TimesAdjoint(vh_grad, vh);
    Operand turn = OverGaps((Skew(in_u) * row) - (column * Skew(in_v)), s * s);
    // A complex vector of u also turns in phase, against its partner in v.
    if (IsComplex(u.dtype())) turn = turn + (Skew(in_u) * IdentityLike(in_u) / (row * 2));
    grad = grad + Matmul(Matmul(u, turn), vh);
    // The rest moves the spans. A square factor has no such rest.
    const auto is_square = [](const Operand& x) {
      return x.meta().dim(x.rank() - 2) == x.meta().dim(x.rank() - 1);
    };
    if (!is_square(u)) grad = grad + Matmul((u_grad - Matmul(u, in_u)) / row, vh);
    if (!is_square(vh)) grad = grad + Matmul(u, (vh_grad - Matmul(in_v, vh)) / column);
  }
  context.Set(A::kX, grad);
}

void EighGradient(const EighAttrs& attrs, GradientContext& context) {
  using A = EighAttrs;
  const Operand vectors = context.output(A::kOutV);
  Operand left = vectors * AsRow(InTypeOf(context.grad(A::kOutW), vectors));
  if (context.has_grad(A::kOutV)) {
    const Operand turn = Skew(AdjointTimes(vectors, context.grad(A::kOutV))) * 0.5;
    left = left + Matmul(vectors, OverGaps(turn, context.output(A::kOutW)));
  }
  context.Set(A::kX, TimesAdjoint(left, vectors));
}

void EigGradient(const EigAttrs& attrs, GradientContext& context) {
  using A = EigAttrs;
  const Operand vectors = context.output(A::kOutV);
  Operand inner = math::DiagEmbed(context.grad(A::kOutW));
  if (context.has_grad(A::kOutV)) {
    const Operand along = AdjointTimes(vectors, context.grad(A::kOutV));
    // The part that would change a vector's length has no effect.
    const Operand stretch = AsRow(InTypeOf(math::Real(DiagonalOf(along)), vectors));
    inner = inner + OverGaps(along - (AdjointTimes(vectors, vectors) * stretch),
                             math::Conj(context.output(A::kOutW)));
  }
  const Operand grad = math::SolveMatrices(Adjoint(vectors), TimesAdjoint(inner, vectors));
  context.Set(A::kX, math::Cast(grad, {.dtype = context.meta(A::kX).dtype}));
}

}  // namespace proa::phi
