// matmul and fused_matmul, seen as one.

#ifndef PROA_PHI_KERNELS_OP_VIEWS_MATMUL_OP_H_
#define PROA_PHI_KERNELS_OP_VIEWS_MATMUL_OP_H_

#include "absl/status/statusor.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/kernels/op_views/fusion.h"
#include "proa/phi/ops/geometry/matmul_dims.h"

namespace proa::phi {

struct MatmulOp {
  static constexpr int kX = 0;
  static constexpr int kY = 1;

  static absl::StatusOr<MatmulOp> Of(const PrepareArgs& args);
  // Adds `kernel` for both.
  static void Register(KernelRegistry& registry, const KernelDef& kernel);

  MatmulDims Sizes(const BindArgs& args) const {
    return MatmulDims::Of(args.inputs[kX].shape, args.inputs[kY].shape, transpose_x, transpose_y);
  }

  bool transpose_x = false;
  bool transpose_y = false;
  Fusion fusion;
};

}  // namespace proa::phi

#endif  // PROA_PHI_KERNELS_OP_VIEWS_MATMUL_OP_H_
