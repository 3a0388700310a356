#include <functional>
#include <optional>
#include <utility>

#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/conv_match.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::passes {
namespace {

bool Gates(ir::Value gate, ir::Value image) {
  const phi::TensorMeta& x = image.meta();
  return x.has_rank(4) && gate.meta().dims == phi::Dims{x.dims[0], 1, 1, x.dims[3]};
}

bool TakeGate(const ir::Operation& producer, ConvBlock& block) {
  if (block.gate || !producer.is<phi::MultiplyAttrs>()) return false;
  for (const int gate : {0, 1}) {
    if (!Gates(producer.operand(gate), producer.operand(1 - gate))) continue;
    block.gate = producer.operand(gate);
    block.pieces = {producer.operand(1 - gate)};
    return true;
  }
  return false;
}

bool TakePieces(const ir::Operation& producer, ConvBlock& block) {
  std::optional<ConvBlock> source = producer.is<phi::FusedConvBlockAttrs>()
                                        ? ConvBlock::Of(producer)
                                        : ConvBlock::OfConcat(producer);
  if (!source || !source->filters.empty() || source->gate || source->attrs.sums_channels)
    return false;
  block.pieces = std::move(source->pieces);
  block.attrs.scales = std::move(source->attrs.scales);
  block.attrs.join = std::move(source->attrs.join);
  return true;
}

// The driver comes back to the new block, so one that took a gate can take a concat next.
absl::StatusOr<bool> GrowSource(const Target& target, ir::Operation* root, ir::Rewriter& rewriter) {
  std::optional<ConvBlock> block = ConvBlock::Of(*root);
  const ir::Operation* producer = block ? block->SoleProducer(root) : nullptr;
  if (!block || producer == nullptr ||
      !(TakeGate(*producer, *block) || TakePieces(*producer, *block)))
    return false;
  return block->ReplaceIfAccepted(root, rewriter, target);
}

}  // namespace

Pass FuseConcatConv(const Target& target) {
  const ir::Pattern pattern(nullptr, std::bind_front(GrowSource, target));
  return {"fuse-concat-conv", "Has a convolution read the pieces of a concat, and apply a gate.",
          [pattern](ir::Program& program) { return ApplyPatterns(program, {pattern}); }};
}

}  // namespace proa::passes
