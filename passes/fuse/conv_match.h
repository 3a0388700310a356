#ifndef PROA_PASSES_FUSE_CONV_MATCH_H_
#define PROA_PASSES_FUSE_CONV_MATCH_H_

#include <optional>
#include <string>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/passes/fuse/linear.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {

// A channels-last convolution with constant weights, which is what blocks are made of.
struct Stage {
  static std::optional<Stage> Of(ir::Value value);
  // The stage of this kind that defines `value`, if it can be done inside `user`.
  static std::optional<Stage> Inside(const ir::Operation* user, ir::Value value,
                                     bool (Stage::*is_kind)() const);

  const phi::FusedConv2dAttrs& attrs() const { return linear.op.as<phi::FusedConv2dAttrs>(); }
  ir::Value input() const { return linear.operands[0]; }
  std::string epilogue() const { return linear.epilogue.chain.ToString(); }
  std::vector<ir::Value> EpilogueOperands() const;

  // The kinds that the blocks' kernels take.
  bool IsPointwise() const;
  bool IsDepthwise() const;
  bool IsUngrouped() const;

  // Whether its epilogue is one that a kernel applies in registers, and so to a band.
  bool CanBeInner() const;

  // A pointwise convolution can join the depthwise one on either side. This gives the one before
  // it, if its result is the larger tensor to be rid of. `operation` is this stage's.
  std::optional<Stage> Expansion(const ir::Operation* operation) const;

  Linear linear;
  const phi::Tensor* filter;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_CONV_MATCH_H_
