#include <initializer_list>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/support/grad_op_shapes.h"

namespace proa::phi {

absl::Status Pool2dShape(const Pool2dAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const PoolSpec spec, PoolSpec::Of(attrs));
  PROA_ASSIGN_OR_RETURN(TensorMeta out, spec.Infer(context.input(Pool2dAttrs::kX),
                                                   context.ints(Pool2dAttrs::kKernelSize)));
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status Pool2dGradShape(const Pool2dGradAttrs& attrs, ShapeContext& context) {
  using A = Pool2dGradAttrs;
  return AddGradients(Pool2dAttrs::Def(), attrs, context, {A::kX, A::kKernelSize}, {A::kX});
}

absl::Status Pool2dDoubleGradShape(const Pool2dDoubleGradAttrs& attrs, ShapeContext& context) {
  using A = Pool2dDoubleGradAttrs;
  PROA_ASSIGN_OR_RETURN(const OutputInfos outputs,
                        InferForward(Pool2dAttrs::Def(), attrs, context, {A::kX, A::kKernelSize}));
  PROA_RETURN_IF_ERROR(CheckInputIs(context, A::kXGradGrad, context.input(A::kX)));
  context.AddOutput(outputs.flat[0].meta);
  return absl::OkStatus();
}

}  // namespace proa::phi
