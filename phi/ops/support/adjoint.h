// The math that the gradient rules of ops that move or multiply elements have in common. All of it
// works under unknown dims.

#ifndef PROA_PHI_OPS_SUPPORT_ADJOINT_H_
#define PROA_PHI_OPS_SUPPORT_ADJOINT_H_

#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/math_arguments.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::phi::adjoint {

// Sets the gradient of an input that was broadcast to the shape of `gradient`.
void SetSummed(GradientContext& context, int input, const Operand& gradient);

// Zeros of an input's dtype and shape.
Operand Zeros(const GradientContext& context, int input);

// As one int64 tensor of rank 1.
Operand Joined(Emitter& emitter, const math::Ints& ints);

// The row-major index of each element of a tensor of `shape`, as int64.
Operand Positions(Emitter& emitter, const math::Ints& shape);

// Factors, or their products, with the zeros counted apart, so that one can be divided out again.
struct Factors {
  static Factors Of(const Operand& x);
  // Of a product: that of all its factors but `factor`.
  Operand Without(const Factors& factor) const;

  Operand nonzero;  // With 1 in the place of each 0.
  Operand zeros;    // As int64.
};

// The attributes that another op shares with these.
template <typename To>
To SharedAttrs(const Op& op) {
  return OrThrow(op.As(To::Def())).template as<To>();
}

// Absent if the output got no gradient.
inline Operand Seed(const GradientContext& context, int output) {
  return context.has_grad(output) ? context.grad(output) : Operand();
}

// An absent sum is 0.
void Accumulate(Operand& sum, const Operand& term);

inline void SetIfPresent(GradientContext& context, int input, const Operand& gradient) {
  if (gradient) context.Set(input, gradient);
}

// Sets the gradient of the first input, of which the first output is `indices` along `axis`.
void PutBack(GradientContext& context, const Operand& indices, int axis);

}  // namespace proa::phi::adjoint

#endif  // PROA_PHI_OPS_SUPPORT_ADJOINT_H_
