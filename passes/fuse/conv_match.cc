#include "proa/passes/fuse/conv_match.h"

#include <algorithm>
#include <utility>

#include "proa/ir/ops/arguments.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/fuse/linear.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::passes {
namespace {

using Attrs = phi::FusedConvBlockAttrs;

std::optional<ConvBlock> OfBlock(const ir::Operation& block) {
  auto pieces = ir::Members(block.operand(Attrs::kPieces));
  auto filters = ir::Members(block.operand(Attrs::kFilters));
  auto biases = ir::Members(block.operand(Attrs::kBiases));
  auto operands = ir::Members(block.operand(Attrs::kOperands));
  if (!pieces || !filters || !biases || !operands) return std::nullopt;
  return ConvBlock{block.op().as<Attrs>(), *std::move(pieces),   *std::move(filters),
                   *std::move(biases),     *std::move(operands), block.operand(Attrs::kGate)};
}

}  // namespace

std::optional<ConvBlock> ConvBlock::Of(const ir::Operation& operation) {
  if (operation.is<Attrs>()) return OfBlock(operation);
  std::optional<Linear> linear =
      operation.result_count() == 1 ? Linear::Of(operation.result()) : std::nullopt;
  if (!linear || !linear->op.is<phi::FusedConv2dAttrs>()) return std::nullopt;
  const auto& conv = linear->op.as<phi::FusedConv2dAttrs>();
  if (conv.data_format != "NHWC" || !linear->operands[0].meta().has_rank(4)) return std::nullopt;
  ConvBlock block{.pieces = {linear->operands[0]},
                  .filters = {linear->weights()},
                  .operands = linear->EpilogueOperands()};
  if (linear->bias) block.biases = {linear->bias};
  block.attrs.stages.push_back(
      {conv.strides, conv.paddings, conv.padding_algorithm, conv.dilations, conv.groups,
       /*has_bias=*/!block.biases.empty(), std::move(linear->epilogue.chain), conv.zero_points,
       conv.filter_scales});
  return block;
}

std::optional<ConvBlock> ConvBlock::OfConcat(const ir::Operation& operation) {
  if (!operation.is<phi::ConcatAttrs>()) return std::nullopt;
  std::optional<std::vector<ir::Value>> pieces = ir::Members(operation.operand(0));
  const std::optional<phi::Shape> axis = ir::KnownInts(operation.operand(1));
  if (!pieces || (axis != phi::Shape{3} && axis != phi::Shape{-1})) return std::nullopt;
  // A block refuses a piece with no channels, which a concat takes.
  const auto is_image = [](ir::Value x) {
    return x.meta().has_rank(4) && Differ(x.meta().dims[3], 0);
  };
  if (!std::ranges::all_of(*pieces, is_image)) return std::nullopt;
  return ConvBlock{{.scales = std::vector<int64_t>(pieces->size(), 1)}, *std::move(pieces)};
}

const ir::Operation* ConvBlock::SoleProducer(const ir::Operation* root) const {
  const ir::Value piece = pieces[0];
  const bool is_whole = pieces.size() == 1 && attrs.scales[0] == 1 && attrs.join.steps.empty();
  const bool is_private = piece.has_one_use() && ir::OnlyFeeds(piece, root);
  return is_whole && is_private && piece.index() == 0 ? piece.defining_op() : nullptr;
}

absl::StatusOr<ir::Operation*> ConvBlock::BuildIfAccepted(ir::Rewriter& rewriter,
                                                          const Target& target) const {
  const phi::Op op = attrs;
  if (!target.Accepts(op, {pieces, filters, biases, operands, gate},
                      attrs.sums_channels ? 1U << Attrs::kMeans : 0))
    return nullptr;
  return BuildFromArgs(rewriter, op,
                       {ir::ListArg(pieces), ir::ListArg(filters), ir::ListArg(biases),
                        ir::ListArg(operands), gate});
}

absl::StatusOr<bool> ConvBlock::ReplaceIfAccepted(ir::Operation* root, ir::Rewriter& rewriter,
                                                  const Target& target) const {
  PROA_ASSIGN_OR_RETURN(const ir::Operation* block, BuildIfAccepted(rewriter, target));
  if (block == nullptr) return false;
  std::vector<ir::Value> results = block->results();
  results.resize(root->result_count());
  return rewriter.Replace(root, results);
}

}  // namespace proa::passes
