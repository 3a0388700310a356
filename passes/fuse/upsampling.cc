#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/resize_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/conv_match.h"
#include "proa/passes/fuse/expression.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

// By how much it enlarges channels-last images; 1 unless by a power of 2, with which no rounding
// can move a pixel.
int64_t ScaleOf(ir::NearestInterpOp resize) {
  const phi::NearestInterpAttrs& attrs = resize.attrs();
  if (resize.out_size() || resize.size_tensor() || resize.scale_tensor() ||
      attrs.data_format != "NHWC" || attrs.align_corners)
    return 1;
  for (int64_t scale = 2; scale <= phi::kMaxPieceScale; scale *= 2) {
    if (attrs.scale == std::vector(2, static_cast<double>(scale))) return scale;
  }
  return 1;
}

// Whether nearest_interp defines its first operand or its second, or a member of one.
bool ReadsResized(const ir::Operation& operation) {
  const auto is_resized = [](ir::Value value) {
    return static_cast<bool>(ir::NearestInterpOp::Of(value));
  };
  for (int i = 0; i < std::min(operation.operand_count(), 2); ++i) {
    const auto list = ir::CombineOp::Of(operation.operand(i));
    if (list ? std::ranges::any_of(list->operands(), is_resized) : is_resized(operation.operand(i)))
      return true;
  }
  return false;
}

std::optional<ConvBlock> AsBlock(const ir::Operation& operation) {
  if (std::optional<Expression> chain = ExpressionOf(operation)) {
    return ConvBlock{
        {.scales = std::vector<int64_t>(chain->inputs.size(), 1), .join = std::move(chain->chain)},
        std::move(chain->inputs)};
  }
  std::optional<ConvBlock> concat = ConvBlock::OfConcat(operation);
  return concat ? std::move(concat) : ConvBlock::Of(operation);
}

// The driver comes back to the new block, for its other pieces.
absl::StatusOr<bool> ScaleOnePiece(const Target& target, ir::Operation* root,
                                   ir::Rewriter& rewriter) {
  const std::optional<ConvBlock> block = ReadsResized(*root) ? AsBlock(*root) : std::nullopt;
  if (!block) return false;
  for (size_t i = 0; i < block->pieces.size(); ++i) {
    const auto resize = ir::NearestInterpOp::Of(block->pieces[i]);
    const int64_t scale = resize && ir::OnlyFeeds(block->pieces[i], root) ? ScaleOf(resize) : 1;
    if (scale == 1) continue;
    ConvBlock grown = *block;
    grown.pieces[i] = resize->operand(0);
    grown.attrs.scales[i] *= scale;
    PROA_ASSIGN_OR_RETURN(const bool replaced, grown.ReplaceIfAccepted(root, rewriter, target));
    if (replaced) return true;
  }
  return false;
}

}  // namespace

Pass FuseUpsampling(const Target& target) {
  const ir::Pattern pattern(nullptr, std::bind_front(ScaleOnePiece, target));
  return {"fuse-upsampling",
          "Has a chain, a concat or a convolution read an image as if it were enlarged.",
          [pattern](ir::Program& program) { return ApplyPatterns(program, {pattern}); }};
}

}  // namespace proa::passes
