#include "proa/phi/ops/complex_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {

void RealGradient(const RealAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Complex(context.grad(0), math::Like(context.grad(0), 0)));
}

void ImagGradient(const ImagAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Complex(math::Like(context.grad(0), 0), context.grad(0)));
}

void ComplexGradient(const ComplexAttrs& attrs, GradientContext& context) {
  if (context.needs(0)) math::SetUnbroadcast(context, 0, math::Real(context.grad(0)));
  if (context.needs(1)) math::SetUnbroadcast(context, 1, math::Imag(context.grad(0)));
}

void ConjGradient(const ConjAttrs& attrs, GradientContext& context) {
  context.Set(0, math::Conj(context.grad(0)));
}

void AngleGradient(const AngleAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  if (!IsComplex(x.dtype())) {
    context.Set(0, math::Fill(context.emitter(), context.shape(0), 0, x.dtype()));
    return;
  }
  const Operand real = math::Real(x);
  const Operand imag = math::Imag(x);
  const Operand square = real * real + imag * imag;
  const Operand share = context.grad(0) / math::Where(square > 0, square, math::Like(square, 1));
  context.Set(0, math::Complex(-imag * share, real * share));
}

void AsRealGradient(const AsRealAttrs& attrs, GradientContext& context) {
  context.Set(0, math::AsComplex(context.grad(0)));
}

void AsComplexGradient(const AsComplexAttrs& attrs, GradientContext& context) {
  context.Set(0, math::AsReal(context.grad(0)));
}

}  // namespace proa::phi
