#include "proa/phi/runtime/concat_placement.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::phi {

bool JoinsWholeInputs(const Step& step, absl::Span<const TensorView> inputs, Team& team) {
  if (!step.op.is<ConcatAttrs>() || step.backend != Backend::kCpu) return false;
  const Operands views(step.input_arity, inputs.data());
  const int64_t axis = BindArgs{views, views, team}.ints(ConcatAttrs::kAxis)[0];
  return std::ranges::all_of(views.list(ConcatAttrs::kX), [&](const TensorView& x) {
    return x.numel() == 0 || Product(x.shape.first(axis < 0 ? axis + x.rank() : axis)) == 1;
  });
}

bool ConcatPlacement::Place(absl::Span<const Input> inputs, size_t output, int position,
                            absl::Span<Lifetime> lifetimes) {
  std::vector<Piece> pieces;
  absl::flat_hash_set<size_t> seen;
  size_t bytes = 0;
  for (const Input& input : inputs) {
    if (lifetimes[input.lifetime].last != position || bytes % kAlignment != 0 ||
        !seen.insert(input.lifetime).second) {
      return false;
    }
    pieces.push_back({input.lifetime, output, bytes});
    bytes += input.bytes;
  }
  // The whole output must be live from when its first piece is written. If that piece is small,
  // this would raise the arena's peak by more than the copy is worth.
  const auto start = [&](const Piece& piece) { return lifetimes[piece.lifetime].first; };
  const Lifetime earliest = lifetimes[std::ranges::min(pieces, {}, start).lifetime];
  if (earliest.bytes < bytes / 8) return false;
  lifetimes[output].first = earliest.first;
  for (const Piece& piece : pieces) {
    lifetimes[piece.lifetime].bytes = 0;
    pieces_.push_back(piece);
  }
  return true;
}

void ConcatPlacement::SetOffsets(absl::Span<Lifetime> lifetimes) const {
  // Backward, since the output of one concat may be a piece of a later one.
  for (const Piece& piece : std::views::reverse(pieces_)) {
    lifetimes[piece.lifetime].offset = lifetimes[piece.whole].offset + piece.offset;
  }
}

}  // namespace proa::phi
