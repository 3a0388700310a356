#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/recurrent_rules.h"

namespace proa::phi {

void RnnGradient(const RnnAttrs& attrs, GradientContext& context) {
  using A = RnnAttrs;
  if (!attrs.is_test && attrs.dropout_prob != 0 && attrs.num_layers > 1) {
    throw Error(Unsupported("rnn has no gradient through its own dropout: run it layer by layer"));
  }
  const OperandLists grads = context.emitter().Emit(
      OrThrow(Op(attrs).As(RnnGradAttrs::Def())),
      {context.inputs(A::kX), context.inputs(A::kPreState), context.inputs(A::kWeightList),
       context.inputs(A::kSequenceLength), context.grads(A::kOut), context.grads(A::kState)},
      kAllOutputs);
  for (const int input : {A::kX, A::kPreState, A::kWeightList}) {
    for (int i = 0; i < std::ssize(grads[input]); ++i) context.Set(input, grads[input][i], i);
  }
}

}  // namespace proa::phi
