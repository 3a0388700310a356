#include <array>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/conv_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/adjoint.h"

namespace proa::phi {
namespace {

using adjoint::Accumulate;
using adjoint::Seed;
using adjoint::SetIfPresent;
using adjoint::SharedAttrs;

// For both convolutions, which are linear in the image and in the filter.
template <typename Forward, typename Backward>
void ConvolutionGradient(GradientContext& context, Forward forward, Backward backward) {
  using A = Conv2dGradAttrs;
  const Operand x = context.input(A::kInput);
  const Operand filter = context.input(A::kFilter);
  const Operand x_seed = Seed(context, A::kInputGrad);
  const Operand filter_seed = Seed(context, A::kFilterGrad);
  if (filter_seed && context.needs(A::kInput)) {
    const auto [gradient, unwanted] = backward(x, filter_seed, 1U << A::kInputGrad);
    context.Set(A::kInput, gradient);
  }
  if (x_seed && context.needs(A::kFilter)) {
    const auto [unwanted, gradient] = backward(x_seed, filter, 1U << A::kFilterGrad);
    context.Set(A::kFilter, gradient);
  }
  if (!context.needs(A::kOutGrad)) return;
  Operand sum;
  if (x_seed) Accumulate(sum, forward(x_seed, filter));
  if (filter_seed) Accumulate(sum, forward(x, filter_seed));
  SetIfPresent(context, A::kOutGrad, sum);
}

// The op gives the gradients of inputs 0 and 1, and is asked only for those that are needed.
void SetFromGradOp(const Op& forward, const OpDef& backward, const OperandList& output_size,
                   GradientContext& context) {
  OperandLists inputs = {context.inputs(0), context.inputs(1), context.grads(0)};
  if (!output_size.empty()) inputs.push_back(output_size);
  const OutputSet wanted = (context.needs(0) ? 1U : 0U) | (context.needs(1) ? 2U : 0U);
  const OperandLists gradients =
      context.emitter().Emit(OrThrow(forward.As(backward)), inputs, wanted);
  for (const int input : {0, 1}) {
    if (context.needs(input)) context.Set(input, gradients[input][0]);
  }
}

}  // namespace

void Conv2dGradient(const Conv2dAttrs& attrs, GradientContext& context) {
  SetFromGradOp(attrs, Conv2dGradAttrs::Def(), {}, context);
}

void DepthwiseConv2dGradient(const DepthwiseConv2dAttrs& attrs, GradientContext& context) {
  SetFromGradOp(attrs, Conv2dGradAttrs::Def(), {}, context);
}

void Conv2dTransposeGradient(const Conv2dTransposeAttrs& attrs, GradientContext& context) {
  SetFromGradOp(attrs, Conv2dTransposeGradAttrs::Def(),
                context.inputs(Conv2dTransposeAttrs::kOutputSize), context);
}

void DeformableIm2colGradient(const DeformableIm2colAttrs& attrs, GradientContext& context) {
  using Attrs = DeformableIm2colAttrs;
  // In the order of the outputs that hold their gradients.
  constexpr std::array kVariables = {Attrs::kX, Attrs::kOffset, Attrs::kMask};
  OutputSet wanted = 0;
  for (size_t i = 0; i < kVariables.size(); ++i) {
    if (context.count(kVariables[i]) > 0 && context.needs(kVariables[i])) wanted |= 1U << i;
  }
  if (wanted == 0) return;
  const auto [x, offset, mask] = math::DeformableIm2colGradAll(
      context.input(Attrs::kX), context.input(Attrs::kOffset), context.input(Attrs::kFilter),
      context.input(Attrs::kMask), context.grad(Attrs::kColumns),
      {attrs.strides, attrs.paddings, attrs.dilations, attrs.deformable_groups, attrs.groups},
      wanted);
  const std::array gradients = {x, offset, mask};
  for (size_t i = 0; i < kVariables.size(); ++i) {
    if (((wanted >> i) & 1U) != 0) context.Set(kVariables[i], gradients[i]);
  }
}

void Conv2dGradGradient(const Conv2dGradAttrs& attrs, GradientContext& context) {
  const Operand out_grad = context.input(Conv2dGradAttrs::kOutGrad);
  ConvolutionGradient(
      context,
      [&](const Operand& x, const Operand& filter) {
        return math::Conv2d(x, filter, SharedAttrs<Conv2dAttrs>(attrs));
      },
      [&](const Operand& x, const Operand& filter, OutputSet wanted) {
        return math::Conv2dGradAll(x, filter, out_grad, attrs, wanted);
      });
}

void Conv2dTransposeGradGradient(const Conv2dTransposeGradAttrs& attrs, GradientContext& context) {
  const Operand out_grad = context.input(Conv2dTransposeGradAttrs::kOutGrad);
  const math::Ints size = context.inputs(Conv2dTransposeGradAttrs::kOutputSize);
  ConvolutionGradient(
      context,
      [&](const Operand& x, const Operand& filter) {
        return math::Conv2dTranspose(x, filter, size, SharedAttrs<Conv2dTransposeAttrs>(attrs));
      },
      [&](const Operand& x, const Operand& filter, OutputSet wanted) {
        return math::Conv2dTransposeGradAll(x, filter, out_grad, size, attrs, wanted);
      });
}

void DeformableIm2colGradGradient(const DeformableIm2colGradAttrs& attrs,
                                  GradientContext& context) {
  throw Error(Unsupported("deformable_conv has no gradient of the second order"));
}

}  // namespace proa::phi
