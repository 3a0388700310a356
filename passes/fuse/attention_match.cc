#include "proa/passes/fuse/attention_match.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "proa/ir/ops/activation_ops.h"
#include "proa/ir/ops/creation_ops.h"
#include "proa/ir/ops/elementwise_ops.h"
#include "proa/ir/ops/indexing_ops.h"
#include "proa/ir/ops/linalg_ops.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/matcher.h"
#include "proa/passes/simplify/permutation.h"

namespace proa::passes {
namespace {

namespace m = ir::m;

constexpr double kLowest = -std::numeric_limits<double>::infinity();
// Masks and reshapes between the product and the softmax. It bounds the search.
constexpr int kMostSteps = 6;

bool HasOneUse(ir::Value value) { return Match(value, m::Any().OneUse()); }

// What a view such as a reshape is of; else absent.
ir::Value Viewed(ir::Value value) {
  const ir::Operation* operation = value.defining_op();
  const bool is_view = operation != nullptr && operation->def().has(phi::Trait::kView) &&
                       value.index() == 0 &&
                       operation->operand(0).meta().dtype == value.meta().dtype;
  return is_view ? operation->operand(0) : ir::Value();
}

// Takes a constant factor off `value`, and puts it on `scale`. Only the softmax sees the scores, so
// a division may become a product that is not exact.
ir::Value Unscaled(ir::Value value, double& scale) {
  ir::Value x;
  double factor = 1;
  double divisor = 1;
  const auto unbiased = [](const phi::ScaleAttrs& attrs) { return attrs.bias.as<double>() == 0; };
  const m::Matcher scaled = m::AnyOf({m::Op<ir::ScaleOp>(&x, m::Scalar(&factor)).With(unbiased),
                                      m::Op<ir::MultiplyOp>(&x, m::Scalar(&factor)),
                                      m::Op<ir::DivideOp>(&x, m::Scalar(&divisor))});
  if (!Match(value, scaled.OneUse()) || !x.meta().has_rank(value.meta().rank())) return value;
  scale *= factor / divisor;
  return x;
}

// The number that a tensor holds throughout, if that is known.
std::optional<double> FillOf(ir::Value value) {
  if (const auto full = ir::FullWithTensorOp::Of(value)) return ir::ConstantScalar(full.value());
  if (const auto full = ir::FullLikeOp::Of(value)) return ir::ConstantScalar(full.value());
  if (const auto full = ir::FullOp::Of(value)) return full.attrs().value.as<double>();
  return ir::ConstantScalar(value);
}

// Whether a mask holds `seen` for each key up to the query's own place, and `unseen` for the rest.
bool IsCausal(ir::Value mask, const phi::TensorMeta& scores, double seen, double unseen) {
  const auto is_one_matrix = [&](const phi::TensorMeta& meta) {
    return meta.ranked && meta.rank() >= 2 && meta.rank() <= scores.rank() &&
           std::equal(meta.dims.end() - 2, meta.dims.end(), scores.dims.end() - 2) &&
           std::ranges::all_of(absl::MakeConstSpan(meta.dims).first(meta.rank() - 2),
                               [](const phi::Dim& dim) { return dim == 1; });
  };
  if (!is_one_matrix(mask.meta())) return false;
  while (Viewed(mask) && is_one_matrix(Viewed(mask).meta())) mask = Viewed(mask);
  if (const auto lower = ir::TrilOp::Of(mask))
    return lower.attrs().diagonal == 0 && FillOf(lower.x()) == seen && unseen == 0;
  if (const auto upper = ir::TriuOp::Of(mask))
    return upper.attrs().diagonal == 1 && FillOf(upper.x()) == unseen && seen == 0;
  const phi::Tensor* constant = ir::ConstantOf(mask);
  if (constant == nullptr) return false;
  const int64_t keys = constant->dim(-1);
  for (int64_t i = 0; i < constant->numel(); ++i) {
    if (constant->view().ScalarAt(i).as<double>() != (i % keys <= i / keys ? seen : unseen))
      return false;
  }
  return true;
}

// The axis of a tensor of rank 5 that was 1, and the tensor before it was repeated along that.
std::optional<std::pair<ir::Value, int64_t>> RepeatedHeads(ir::Value value, int64_t heads_axis) {
  const ir::Value repeated = Viewed(value);
  if (!repeated || !repeated.meta().has_rank(5) ||
      !(ir::ExpandOp::Of(repeated) || ir::TileOp::Of(repeated))) {
    return std::nullopt;
  }
  const ir::Value source = repeated.defining_op()->operand(0);
  if (!source.meta().has_rank(5)) return std::nullopt;
  const phi::Dim own = source.meta().dims[heads_axis];
  const phi::Dim times = repeated.meta().dims[heads_axis + 1];
  if (!own.is_number() || !times.is_number()) return std::nullopt;
  phi::Dims dims = repeated.meta().dims;
  dims[heads_axis + 1] = 1;
  if (!SameShape(source.meta(), {source.meta().dtype, dims})) return std::nullopt;
  dims[heads_axis] = own * times;
  dims.erase(dims.begin() + heads_axis + 1);
  if (!SameShape(value.meta(), {value.meta().dtype, dims})) return std::nullopt;
  return std::pair(source, heads_axis + 1);
}

// `value` has the heads, if any, before the length. With `transposed`, its features are before
// that.
HeadsSource SourceOf(ir::Value value, bool transposed) {
  if (value.meta().rank() == 3)
    return {value, {}, transposed ? std::vector<int64_t>{0, 2, 1} : std::vector<int64_t>{0, 1, 2}};
  return {
      value, {}, transposed ? std::vector<int64_t>{0, 3, 1, 2} : std::vector<int64_t>{0, 2, 1, 3}};
}

HeadsSource Ungrouped(const HeadsSource& source, const phi::Dim& query_heads) {
  HeadsSource inner = source;
  if (const auto axes = PermutationOf(source.tensor)) {
    inner.tensor = source.tensor.defining_op()->operand(0);
    for (int64_t& axis : inner.perm) axis = (*axes)[axis];
  }
  const auto repeated =
      inner.tensor.meta().has_rank(4) && inner.tensor.meta().dims[inner.perm[2]] == query_heads
          ? RepeatedHeads(inner.tensor, inner.perm[2])
          : std::nullopt;
  return repeated ? HeadsSource{repeated->first, repeated->second, inner.perm} : source;
}

bool MatchProduct(ir::Value scores, AttentionMatch& found) {
  double scale = 1;
  const ir::Value unscaled = Unscaled(scores, scale);
  const auto product = ir::MatmulOp::Of(unscaled);
  const int rank = scores.meta().rank();
  if (!product || !HasOneUse(unscaled) || product.attrs().transpose_x ||
      !product.x().meta().has_rank(rank) || !product.y().meta().has_rank(rank)) {
    return false;
  }
  found.query = SourceOf(Unscaled(product.x(), scale), /*transposed=*/false);
  found.key = SourceOf(Unscaled(product.y(), scale), !product.attrs().transpose_y);
  found.scale = static_cast<float>(scale);
  return std::isnormal(found.scale);
}

// Goes back from `value` through added masks to the product. `shape` is that of the scores, and
// `reshaped` is given while `value` has another.
bool MatchAddedMasks(ir::Value value, const phi::TensorMeta& shape, ir::Value reshaped, int steps,
                     AttentionMatch& found) {
  if (steps == 0 || !value.meta().ranked || !HasOneUse(value)) return false;
  if (!reshaped && value.meta().rank() == shape.rank() && MatchProduct(value, found)) return true;
  if (const ir::Value source = Viewed(value)) {
    if (!reshaped && !SameShape(value.meta(), shape)) return false;
    const bool is_back = SameShape(source.meta(), shape);
    return (is_back || !reshaped) &&
           MatchAddedMasks(source, shape, is_back ? ir::Value() : source, steps - 1, found);
  }
  const auto add = ir::AddOp::Of(value);
  for (int i = 0; i < 2 && add; ++i) {
    const ir::Value scores = add->operand(i);
    const ir::Value mask = add->operand(1 - i);
    if (!mask.meta().ranked || (reshaped && !SameShape(scores.meta(), value.meta())) ||
        !MatchAddedMasks(scores, shape, reshaped, steps - 1, found)) {
      continue;
    }
    if (!reshaped && SameShape(scores.meta(), shape) && IsCausal(mask, shape, 0, kLowest)) {
      found.causal = true;
    } else {
      found.masks.push_back({mask, reshaped});
    }
    return true;
  }
  return false;
}

// Goes back through the ops that replace scores, which must come after those that add to them.
bool MatchMasks(ir::Value value, const phi::TensorMeta& shape, int steps, AttentionMatch& found) {
  const auto where = ir::WhereOp::Of(value);
  if (!where) return MatchAddedMasks(value, shape, {}, steps, found);
  const bool hides = FillOf(where.x()).has_value();
  const ir::Value fill = hides ? where.x() : where.y();
  const ir::Value scores = hides ? where.y() : where.x();
  const std::optional<double> hidden = FillOf(fill);
  if (steps == 0 || !hidden || !HasOneUse(value) || !SameShape(scores.meta(), shape) ||
      !where.condition().meta().ranked || !MatchMasks(scores, shape, steps - 1, found)) {
    return false;
  }
  if (*hidden == kLowest && IsCausal(where.condition(), shape, hides ? 0 : 1, hides ? 1 : 0)) {
    found.causal = true;
    return true;
  }
  // The fused op hides the later keys last, so they could not take a finite score after that.
  if (!found.masks.empty() || (found.causal && *hidden != kLowest)) return false;
  found.masks = {{where.condition()}};
  found.mask_hides = hides;
  found.hidden = static_cast<float>(*hidden);
  return true;
}

}  // namespace

std::optional<AttentionMatch> MatchAttention(ir::Value out) {
  const auto mix = ir::MatmulOp::Of(out);
  if (!mix || mix.attrs().transpose_x || mix.attrs().transpose_y) return std::nullopt;
  const auto softmax = ir::SoftmaxOp::Of(mix.x());
  const phi::TensorMeta& shape = mix.x().meta();
  if (!softmax || !HasOneUse(mix.x()) || !(shape.has_rank(3) || shape.has_rank(4)) ||
      !mix.y().meta().has_rank(shape.rank()) ||
      (softmax.attrs().axis != -1 && softmax.attrs().axis != shape.rank() - 1)) {
    return std::nullopt;
  }
  AttentionMatch found{.value = SourceOf(mix.y(), /*transposed=*/false), .scores = softmax.x()};
  if (!MatchMasks(softmax.x(), shape, kMostSteps, found)) return std::nullopt;
  if (shape.rank() == 4) {
    const phi::Dim heads = found.query.tensor.meta().dims[1];
    found.key = Ungrouped(found.key, heads);
    found.value = Ungrouped(found.value, heads);
  }
  return found;
}

}  // namespace proa::passes
