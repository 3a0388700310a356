// Finds convolution blocks in a program. A pass grows one by a source, a stage or a sink, and keeps
// the result only if the target has a kernel for it.

#ifndef PROA_PASSES_FUSE_CONV_MATCH_H_
#define PROA_PASSES_FUSE_CONV_MATCH_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/target/target.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {

// The attributes and inputs of a fused_conv_block that may not have been built.
struct ConvBlock {
  // A block, or a channels-last convolution as a block of one stage.
  static std::optional<ConvBlock> Of(const ir::Operation& operation);
  // A concat of the channels of channels-last images, as a block with no stages.
  static std::optional<ConvBlock> OfConcat(const ir::Operation& operation);

  // The operation that defines the source, if that is one piece at its own size which nothing but
  // `root` reads. `root` is this block's operation. A gate does not count.
  const ir::Operation* SoleProducer(const ir::Operation* root) const;

  // Builds the block and returns it; or null, if no kernel takes it.
  absl::StatusOr<ir::Operation*> BuildIfAccepted(ir::Rewriter& rewriter,
                                                 const Target& target) const;
  // The same, and puts the block in place of `root`. Returns whether it did.
  absl::StatusOr<bool> ReplaceIfAccepted(ir::Operation* root, ir::Rewriter& rewriter,
                                         const Target& target) const;

  phi::FusedConvBlockAttrs attrs;
  std::vector<ir::Value> pieces;
  std::vector<ir::Value> filters;
  std::vector<ir::Value> biases;
  std::vector<ir::Value> operands;
  ir::Value gate;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_CONV_MATCH_H_
