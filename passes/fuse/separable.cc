#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/conv_match.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

bool IsDepthwise(ir::Value filter) { return filter.meta().dim(1) == 1; }

// A pointwise convolution between two depthwise ones could join either. It goes with the one after
// it if its own result is then the larger tensor that is never stored.
bool Expands(const ConvBlock& first, const ConvBlock& second) {
  const phi::TensorMeta& filter = first.filters.back().meta();
  const phi::Dim outs = filter.dim(0);
  const phi::Dim ins = filter.dim(1) * first.attrs.stages.back().groups;
  const bool strided = std::ranges::any_of(second.attrs.stages.front().strides,
                                           [](int64_t stride) { return stride > 1; });
  return IsDepthwise(second.filters.front()) && outs.is_number() && ins.is_number() &&
         outs.number() > (strided ? 1 : 2) * ins.number();
}

bool Projects(const ConvBlock& first, const ConvBlock&) {
  return IsDepthwise(first.filters.back());
}

bool InInvertedBottleneck(const ConvBlock& first, const ConvBlock& second) {
  return first.filters.size() == 1 ? Expands(first, second) : Projects(first, second);
}

template <typename T>
void Append(const std::vector<T>& more, std::vector<T>& list) {
  list.insert(list.end(), more.begin(), more.end());
}

// Puts the stages of `root` after those of the block that it reads. Only a depthwise convolution
// does so little arithmetic on a tensor that keeping it in the cache pays, so each kWorthwhile
// wants one at the seam.
template <bool (*kWorthwhile)(const ConvBlock&, const ConvBlock&)>
absl::StatusOr<bool> JoinStages(const Target& target, ir::Operation* root, ir::Rewriter& rewriter) {
  const std::optional<ConvBlock> second = ConvBlock::Of(*root);
  if (!second || second->gate || second->filters.empty()) return false;
  const ir::Operation* producer = second->SoleProducer(root);
  std::optional<ConvBlock> block = producer == nullptr ? std::nullopt : ConvBlock::Of(*producer);
  if (!block || block->attrs.sums_channels || block->filters.empty() ||
      !kWorthwhile(*block, *second))
    return false;
  Append(second->attrs.stages, block->attrs.stages);
  Append(second->filters, block->filters);
  Append(second->biases, block->biases);
  Append(second->operands, block->operands);
  block->attrs.sums_channels = second->attrs.sums_channels;
  return block->ReplaceIfAccepted(root, rewriter, target);
}

}  // namespace

Pass FuseSeparable(const Target& target) {
  const ir::Pattern bottlenecks(nullptr, std::bind_front(JoinStages<InInvertedBottleneck>, target));
  const ir::Pattern projections(nullptr, std::bind_front(JoinStages<Projects>, target));
  return {"fuse-separable", "Joins a depthwise convolution with the pointwise ones around it.",
          [bottlenecks, projections](ir::Program& program) -> absl::StatusOr<bool> {
            // Inverted bottlenecks gain the most, so they choose first, through the whole program.
            PROA_ASSIGN_OR_RETURN(const bool first, ApplyPatterns(program, {bottlenecks}));
            PROA_ASSIGN_OR_RETURN(const bool second, ApplyPatterns(program, {projections}));
            return first || second;
          }};
}

}  // namespace proa::passes
