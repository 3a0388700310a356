// The five convolution ops, seen as one. Each takes an image and then a filter.

#ifndef PROA_PHI_KERNELS_OP_VIEWS_CONV_OP_H_
#define PROA_PHI_KERNELS_OP_VIEWS_CONV_OP_H_

#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/kernels/op_views/fusion.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi {

struct ConvOp {
  static constexpr int kImage = 0;
  static constexpr int kFilter = 1;

  static absl::StatusOr<ConvOp> Of(const PrepareArgs& args);
  // Stage i has the filter at index i of the block's list.
  static absl::StatusOr<std::vector<ConvOp>> StagesOf(const PrepareArgs& block);
  // Adds `kernel` for all five.
  static void Register(KernelRegistry& registry, const KernelDef& kernel);

  ConvGeometry Geometry(const BindArgs& args) const;
  // The greatest stride, dilation or explicit padding.
  int64_t Reach() const;

  ConvSpec spec;
  Fusion fusion;
};

}  // namespace proa::phi

#endif  // PROA_PHI_KERNELS_OP_VIEWS_CONV_OP_H_
