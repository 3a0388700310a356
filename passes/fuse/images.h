#ifndef PROA_PASSES_FUSE_IMAGES_H_
#define PROA_PASSES_FUSE_IMAGES_H_

#include <algorithm>
#include <optional>
#include <vector>

#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"

namespace proa::passes {

// The operands of a concat along the channels of channels-last images.
inline std::optional<std::vector<ir::Value>> ImagesJoinedBy(ir::ConcatOp concat) {
  std::optional<std::vector<ir::Value>> images = ir::Members(concat->operand(0));
  const std::optional<phi::Shape> axis = ir::KnownInts(concat->operand(1));
  if (!images || (axis != phi::Shape{3} && axis != phi::Shape{-1})) return std::nullopt;
  // A concat may leave out an empty tensor of any shape.
  const auto is_image = [](ir::Value x) {
    return x.meta().has_rank(4) && Differ(x.meta().dims[3], 0);
  };
  return std::ranges::all_of(*images, is_image) ? images : std::nullopt;
}

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_IMAGES_H_
