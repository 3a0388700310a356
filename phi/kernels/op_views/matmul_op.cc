#include "proa/phi/kernels/op_views/matmul_op.h"

#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/linalg_ops.h"

namespace proa::phi {

absl::StatusOr<MatmulOp> MatmulOp::Of(const PrepareArgs& args) {
  Fusion fusion = Fusion::Of(args);
  const auto make = [&](const auto& attrs) {
    return MatmulOp{attrs.transpose_x, attrs.transpose_y, std::move(fusion)};
  };
  return args.op.is<MatmulAttrs>() ? make(args.op.as<MatmulAttrs>())
                                   : make(args.op.as<FusedMatmulAttrs>());
}

void MatmulOp::Register(KernelRegistry& registry, const KernelDef& kernel) {
  registry.Add(MatmulAttrs::Def(), kernel);
  registry.Add(FusedMatmulAttrs::Def(), kernel);
}

}  // namespace proa::phi
