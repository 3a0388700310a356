// Moves transposes toward each other, so that they cancel.

#include <algorithm>
#include <optional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/indexing_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/simplify/canonicalize.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/geometry/reshape.h"
#include "proa/phi/ops/support/shape_values.h"

namespace proa::passes {
namespace {

using Axes = std::vector<int64_t>;

// The one axis that an op takes its input apart along, and drops.
std::optional<int64_t> DroppedAxis(const ir::Operation* operation) {
  if (operation->is<phi::UnbindAttrs>()) return operation->op().as<phi::UnbindAttrs>().axis;
  if (!operation->is<phi::SliceAttrs>()) return std::nullopt;
  const auto& attrs = operation->op().as<phi::SliceAttrs>();
  const bool drops_one = attrs.axes.size() == 1 && attrs.decrease_axis == attrs.axes;
  return drops_one ? std::optional(attrs.axes[0]) : std::nullopt;
}

// A joint projection of queries, keys and values is transposed and then taken apart. In the other
// order, the transposes meet those that follow.
absl::StatusOr<bool> PartOfTranspose(ir::Operation* part, ir::Rewriter& rewriter) {
  const std::optional<int64_t> dropped = DroppedAxis(part);
  if (!dropped) return false;
  const auto transpose = ir::TransposeOp::Of(part->operand(0));
  std::optional<Axes> axes = PermutationOf(part->operand(0));
  const auto is_part = [&](const ir::Operation* user) {
    return user->block() == transpose->block() && DroppedAxis(user).has_value();
  };
  if (!transpose || !axes || !transpose.x().meta().ranked || !transpose.out().all_users(is_part))
    return false;
  const auto place = axes->begin() + (*dropped < 0 ? *dropped + std::ssize(*axes) : *dropped);
  const int64_t source = *place;
  axes->erase(place);
  for (int64_t& axis : *axes) axis -= axis > source ? 1 : 0;

  std::vector<ir::Value> operands = part->operands();
  operands[0] = transpose.x();
  if (part->is<phi::SliceAttrs>()) {
    phi::SliceAttrs attrs = part->op().as<phi::SliceAttrs>();
    attrs.axes = attrs.decrease_axis = {source};
    PROA_ASSIGN_OR_RETURN(const ir::Value slice, rewriter.Apply(attrs, operands));
    return rewriter.ReplaceWith(part, phi::TransposeAttrs{*axes}, {slice});
  }
  PROA_ASSIGN_OR_RETURN(const ir::Value pieces,
                        rewriter.Apply(phi::UnbindAttrs{static_cast<int32_t>(source)}, operands));
  PROA_ASSIGN_OR_RETURN(const auto unpack, ir::UnpackOp::Build(rewriter, pieces));
  std::vector<ir::Value> members = unpack->results();
  for (ir::Value& member : members) {
    PROA_ASSIGN_OR_RETURN(member, rewriter.Apply(phi::TransposeAttrs{*axes}, {member}));
  }
  return rewriter.ReplaceWith(part, ir::CombineAttrs{}, members);
}

// A view that regroups some neighbouring axes of a permutation, which are neighbours in its source
// too. So the view can be taken of the source, and be permuted afterwards.
struct Regrouping {
  static std::optional<Regrouping> Of(const phi::Dims& from, const phi::Dims& to,
                                      const Axes& perm) {
    const int64_t most = std::min(std::ssize(from), std::ssize(to)) - 1;
    int64_t before = 0;
    while (before < most && from[before] == to[before]) ++before;
    int64_t after = 0;
    while (before + after < most && from.rbegin()[after] == to.rbegin()[after]) ++after;
    const int64_t taken = std::ssize(from) - before - after;
    const int64_t given = std::ssize(to) - before - after;
    if (most < 0 || taken == given) return std::nullopt;
    Regrouping found{.first = perm[before], .taken = taken, .given = given};
    for (int64_t i = 0; i < std::ssize(from); ++i) {
      if (i < before || i >= before + taken) {
        found.perm.push_back(perm[i] < found.first ? perm[i] : perm[i] + given - taken);
      } else if (perm[i] != found.first + i - before) {
        return std::nullopt;
      }
      for (int64_t j = 0; j < given && i == before; ++j) found.perm.push_back(found.first + j);
    }
    return found;
  }

  int64_t first;  // Of the source's axes that are regrouped.
  int64_t taken;
  int64_t given;
  Axes perm;  // Of the source's view.
};

// The sizes that a reshape is given, if it is known how many there are.
std::optional<phi::Dims> GivenSizes(ir::ReshapeOp reshape) {
  if (!reshape || !reshape.shape()) return std::nullopt;
  std::optional<phi::Dims> given = phi::JoinContents(reshape.shape().type().tensors());
  return given && std::ssize(*given) == reshape.out().meta().rank() ? given : std::nullopt;
}

// The sizes for the source's view, or nothing if they could mean other dims than the reshape's own.
// A size of 0 copies the dim at its place. So the source is first flattened from the regrouped axes
// on, which leaves no dim behind them for a symbol to copy, should it turn out to be 0.
std::optional<phi::Dims> SizesFor(const phi::Dims& given, const phi::Dims& dims,
                                  phi::TensorMeta source, const Regrouping& regrouping) {
  const int64_t first = regrouping.first;
  const phi::Dim rest = Product(absl::MakeConstSpan(source.dims).subspan(first));
  source.dims.resize(first);
  source.dims.push_back(rest);
  phi::Dims sizes(dims.size());
  bool may_be_empty = false;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t place = regrouping.perm[axis];
    if (dims[axis].is_number() && dims[axis].number() > 0) {
      sizes[place] = dims[axis];
    } else if (given[axis] == -1 || (place < first && given[axis] == 0)) {
      sizes[place] = given[axis];
    } else if (given[axis].is_symbol() && given[axis] == dims[axis]) {
      sizes[place] = given[axis];
      may_be_empty |= place >= first;
    } else {
      return std::nullopt;
    }
  }
  if (may_be_empty && std::ranges::count(sizes, phi::Dim(-1)) > 0) return std::nullopt;
  const absl::StatusOr<phi::Dims> result = phi::ReshapeDims(source, sizes);
  if (!result.ok() || (sizes[first].is_symbol() && (*result)[first] != sizes[first]))
    return std::nullopt;
  return sizes;
}

// The size that a reshape is given for one axis.
absl::StatusOr<ir::Value> SizeAt(ir::Value shape, int64_t axis, ir::Rewriter& rewriter) {
  if (const auto members = ir::Members(shape)) return (*members)[axis];
  PROA_ASSIGN_OR_RETURN(const auto slice, ir::SliceOp::Build(rewriter, shape, Axes{axis},
                                                             Axes{axis + 1}, {.axes = {0}}));
  return slice.out();
}

// Whether SizeAt can take it apart.
bool HasSingleSizes(ir::Value shape) {
  if (!shape.type().is_vector()) return shape.meta().has_rank(1);
  const auto members = ir::Members(shape);
  return members &&
         std::ranges::all_of(*members, [](ir::Value size) { return size.meta().numel() == 1; });
}

// Transformers go between images and rows of pixels in this way, and with channels last that moves
// nothing.
absl::StatusOr<bool> ViewOfPermutation(ir::Operation* view, ir::Rewriter& rewriter) {
  const ir::ReshapeOp reshape(view);
  if ((!reshape && !view->is<phi::FlattenAttrs>()) || !OnlyFirstResultUsed(*view)) return false;
  const ir::Value permuted = view->operand(0);
  const std::optional<Axes> axes = PermutationOf(permuted);
  const auto permutes = [](const ir::Operation* user) {
    return user->result_count() == 1 && PermutationOf(user->result()).has_value();
  };
  if (!axes || !view->result().meta().ranked ||
      !(ir::OnlyFeeds(permuted, view) || view->result().all_users(permutes))) {
    return false;
  }
  ir::Value source = permuted.defining_op()->operand(0);
  const std::optional<phi::Dims> given = GivenSizes(reshape);
  // For a tensor that may be empty, the type does not show that a size of 0 copies a dim.
  phi::Dims dims = view->result().meta().dims;
  for (size_t axis = 0; given && axis < std::min(dims.size(), axes->size()); ++axis) {
    if ((*given)[axis] == 0 && !dims[axis].is_number()) dims[axis] = permuted.meta().dims[axis];
  }
  const auto found =
      source.meta().ranked ? Regrouping::Of(permuted.meta().dims, dims, *axes) : std::nullopt;
  if (!found) return false;
  if (found->given == 1 && dims == view->result().meta().dims) {
    const phi::FlattenAttrs merge{
        .start_axis = static_cast<int32_t>(found->first),
        .stop_axis = static_cast<int32_t>(found->first + found->taken - 1)};
    PROA_ASSIGN_OR_RETURN(source, rewriter.Apply(merge, {source}));
    return rewriter.ReplaceWith(view, phi::TransposeAttrs{found->perm}, {source});
  }
  const auto sizes = given ? SizesFor(*given, dims, source.meta(), *found) : std::nullopt;
  if (!sizes || !HasSingleSizes(reshape.shape())) return false;
  std::vector<ir::ScalarArg> shape;
  for (int64_t place = 0; place < std::ssize(*sizes); ++place) {
    if ((*sizes)[place].is_number()) {
      shape.emplace_back((*sizes)[place].number());
      continue;
    }
    const int64_t axis = std::ranges::find(found->perm, place) - found->perm.begin();
    PROA_ASSIGN_OR_RETURN(const ir::Value size, SizeAt(reshape.shape(), axis, rewriter));
    shape.emplace_back(size);
  }
  const phi::FlattenAttrs flatten{.start_axis = static_cast<int32_t>(found->first),
                                  .stop_axis = -1};
  PROA_ASSIGN_OR_RETURN(source, rewriter.Apply(flatten, {source}));
  PROA_ASSIGN_OR_RETURN(const auto regrouped, ir::ReshapeOp::Build(rewriter, source, shape));
  return rewriter.ReplaceWith(view, phi::TransposeAttrs{found->perm}, {regrouped.out()});
}

}  // namespace

std::vector<ir::Pattern> TransposePatterns() { return {PartOfTranspose, ViewOfPermutation}; }

}  // namespace proa::passes
