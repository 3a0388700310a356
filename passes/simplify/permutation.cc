#include "proa/passes/simplify/permutation.h"

#include <utility>

#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/rewriter.h"

namespace proa::passes {
namespace {

using ::proa::phi::Layout;

phi::TransferLayoutAttrs Resolved(ir::TransferLayoutOp transfer) {
  phi::TransferLayoutAttrs attrs = transfer.attrs();
  if (attrs.src_layout <= 0) attrs.src_layout = static_cast<int32_t>(transfer.x().meta().layout);
  if (attrs.dst_layout <= 0) attrs.dst_layout = attrs.src_layout;
  return attrs;
}

absl::StatusOr<bool> Pin(ir::TransferLayoutOp transfer, ir::Rewriter& rewriter) {
  if (transfer.attrs().src_layout > 0 && transfer.attrs().dst_layout > 0) return false;
  return rewriter.ReplaceWith(transfer.operation(), Resolved(transfer), {transfer.x()});
}

}  // namespace

std::optional<std::vector<int64_t>> PermutationOf(ir::Value value) {
  if (const auto transpose = ir::TransposeOp::Of(value)) {
    std::vector<int64_t> axes = transpose.attrs().perm;
    for (int64_t& axis : axes) axis += axis < 0 ? std::ssize(axes) : 0;
    return axes;
  }
  const auto transfer = ir::TransferLayoutOp::Of(value);
  if (!transfer || !transfer.x().meta().has_rank(4)) return std::nullopt;
  const auto [from, to] = Resolved(transfer);
  if (from == to) return std::vector<int64_t>{0, 1, 2, 3};
  return static_cast<Layout>(to) == Layout::kNhwc ? std::vector<int64_t>{0, 2, 3, 1}
                                                  : std::vector<int64_t>{0, 3, 1, 2};
}

Pass PinLayouts() {
  return {"pin-layouts", "Makes the layouts of each transfer_layout explicit.",
          [](ir::Program& program) { return ApplyPatterns(program, {Pin}); }};
}

}  // namespace proa::passes
