#include "proa/phi/ops/conv_rules.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {
namespace {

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

}  // namespace proa::phi
