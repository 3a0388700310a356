#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/axes.h"
#include "proa/phi/ops/contents.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/pieces.h"
#include "proa/phi/ops/reshape.h"
#include "proa/phi/ops/shared_rules.h"

namespace proa::phi {
namespace {

// The first input's elements under `dims`, or under no known rank.
absl::Status AddView(std::optional<Dims> dims, ShapeContext& context) {
  const TensorInfo& x = context.list(0).front();
  context.AddOutput(
      dims ? TensorMeta(x.meta.dtype, *std::move(dims)) : TensorMeta::Unranked(x.meta.dtype),
      x.contents);
  return absl::OkStatus();
}

// The layout that one of Paddle's numbers names, where "any" stands for `otherwise`.
absl::StatusOr<Layout> ParseLayout(int32_t number, Layout otherwise) {
  if (number == 0 || number == -1) return otherwise;
  if (number == 1 || number == 2) return static_cast<Layout>(number);
  return Unsupported("layout ", number, " is not 0 (any), 1 (NHWC) or 2 (NCHW)");
}

// The first of `tensors` that has a rank, once all are seen to agree on rank and dtype.
absl::StatusOr<TensorMeta> FirstRanked(absl::Span<const TensorInfo> tensors) {
  size_t first = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const TensorMeta& meta = tensors[i].meta;
    if (meta.dtype != tensors[0].meta.dtype) {
      return Invalid("input ", i, " is ", meta.dtype, ", but must be ", tensors[0].meta.dtype,
                     " as input 0 is");
    }
    if (!tensors[first].meta.ranked) first = i;
    if (meta.ranked && meta.rank() != tensors[first].meta.rank()) {
      return Invalid("input ", i, " has shape ", meta.ShapeString(), ", but must have rank ",
                     tensors[first].meta.rank(), " as input ", first, " has");
    }
  }
  return tensors[first].meta;
}

// The size that all of `tensors` have on `axis`.
absl::StatusOr<Dim> CommonDim(absl::Span<const TensorInfo> tensors, int axis) {
  Dim common = Dim::Unknown();
  size_t source = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const std::optional<Dim> unified = Unify(common, tensors[i].meta.dim(axis));
    if (!unified) {
      return Invalid("input ", i, " has shape ", tensors[i].meta.ShapeString(), ", but dim ", axis,
                     " must be ", common, " as in input ", source);
    }
    if (!common.is_number()) source = i;
    common = *unified;
  }
  return common;
}

// The sizes that `sections` stand for on an axis of `x`.
absl::StatusOr<Dims> SectionSizes(const Dims& sections, const TensorMeta& x, Dim size) {
  Dims sizes = sections;
  Dim given = 0;
  std::vector<Dim*> open;
  for (Dim& section : sizes) {
    if (section.is_number() && section.number() < -1) {
      return Invalid("sections ", ToString(sections), " have a negative size other than -1");
    }
    // A symbol may be -1, unless it is known to be a size.
    if (section.is_number() ? section != -1 : std::ranges::count(x.dims, section) > 0) {
      given = given + section;
    } else {
      section = Dim::Unknown();
      open.push_back(&section);
    }
  }
  if (std::ranges::count(sections, Dim(-1)) > 1) {
    return Invalid("sections ", ToString(sections), " have more than one -1");
  }
  const Dim rest = size - given;
  const bool overflows = ToNumbers(sections) && !given.is_number();
  if (overflows || (rest.is_number() && (open.empty() ? rest != 0 : rest.number() < 0))) {
    return Invalid("sections ", ToString(sections), " do not add up to ", size,
                   ", the size of the axis in shape ", x.ShapeString());
  }
  if (open.size() == 1) *open[0] = rest;
  return sizes;
}

// Pieces of `x` that have `sizes` on `axis`.
absl::Status AddPieces(const TensorMeta& x, std::optional<int> axis, const Dims& sizes,
                       ShapeContext& context) {
  std::vector<TensorMeta> pieces(sizes.size(), x);
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (axis) {
      pieces[i].dims[*axis] = sizes[i];
    } else if (pieces.size() > 1) {
      pieces[i].dims = UnknownDims(x.dims.size());
    }
  }
  context.AddOutputList(pieces);
  return absl::OkStatus();
}

}  // namespace

absl::Status AssignShape(const AssignAttrs& attrs, ShapeContext& context) {
  const TensorInfo& x = context.list(AssignAttrs::kX).front();
  context.AddOutput(x.meta, x.contents);
  return absl::OkStatus();
}

absl::Status ReshapeShape(const ReshapeAttrs& attrs, ShapeContext& context) {
  const std::optional<Dims> shape = context.ints(ReshapeAttrs::kShape);
  if (!shape) return AddView(std::nullopt, context);
  PROA_ASSIGN_OR_RETURN(Dims dims, ReshapeDims(context.input(ReshapeAttrs::kX), *shape));
  return AddView(std::move(dims), context);
}

absl::Status FlattenShape(const FlattenAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(FlattenAttrs::kX);
  if (!x.ranked) {
    const bool joins_all = attrs.start_axis == 0 && attrs.stop_axis == -1;
    return AddView(joins_all ? std::optional(UnknownDims(1)) : std::nullopt, context);
  }
  PROA_ASSIGN_OR_RETURN(const int start, NormalizeAxis(attrs.start_axis, x.rank()));
  PROA_ASSIGN_OR_RETURN(const int stop, NormalizeAxis(attrs.stop_axis, x.rank()));
  if (start > stop) return Invalid("start_axis ", start, " comes after stop_axis ", stop);
  if (x.rank() == 0) return AddView(Dims{1}, context);
  Dims dims(x.dims.begin(), x.dims.begin() + start);
  dims.push_back(Product(absl::MakeConstSpan(x.dims).subspan(start, stop - start + 1)));
  dims.insert(dims.end(), x.dims.begin() + stop + 1, x.dims.end());
  return AddView(std::move(dims), context);
}

absl::Status SqueezeShape(const SqueezeAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(SqueezeAttrs::kX);
  if (!x.ranked) return AddView(std::nullopt, context);
  const Dims axes = context.ints(SqueezeAttrs::kAxis).value_or(UnknownDims(1));
  absl::InlinedVector<bool, 8> listed(std::max(x.rank(), 1), axes.empty());
  for (const Dim given : axes) {
    if (!given.is_number()) continue;
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given.number(), x.rank()));
    listed[axis] = true;
  }
  const bool all_known = ToNumbers(axes).has_value();
  Dims dims;
  for (int i = 0; i < x.rank(); ++i) {
    if (listed[i] && x.dims[i] == 1) continue;
    if ((listed[i] || !all_known) && !Differ(x.dims[i], 1)) return AddView(std::nullopt, context);
    dims.push_back(x.dims[i]);
  }
  return AddView(std::move(dims), context);
}

absl::Status UnsqueezeShape(const UnsqueezeAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(UnsqueezeAttrs::kX);
  const std::optional<Dims> axes = context.ints(UnsqueezeAttrs::kAxis);
  if (!x.ranked || !axes) return AddView(std::nullopt, context);
  Dims dims = x.dims;
  for (const Dim given : *axes) {
    const int rank = static_cast<int>(dims.size()) + 1;
    if (given.is_number()) {
      PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given.number(), rank));
      dims.insert(dims.begin() + axis, 1);
    } else {
      dims.assign(rank, Product(dims) == 1 ? Dim(1) : Dim::Unknown());
    }
  }
  return AddView(std::move(dims), context);
}

absl::Status TransposeShape(const TransposeAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(TransposeAttrs::kX);
  const int rank = static_cast<int>(attrs.perm.size());
  if (x.ranked && x.rank() != rank) {
    return Invalid("perm ", ToString(attrs.perm), " must list each axis of shape ",
                   x.ShapeString());
  }
  PROA_RETURN_IF_ERROR(WithContext(DistinctAxes(ToDims(attrs.perm), rank).status(), "perm"));
  Dims dims;
  for (const int64_t axis : attrs.perm) dims.push_back(x.dim(axis < 0 ? axis + rank : axis));
  context.AddOutput({x.dtype, std::move(dims)});
  return absl::OkStatus();
}

absl::Status TransferLayoutShape(const TransferLayoutAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckRank(context, TransferLayoutAttrs::kX, 4));
  const TensorMeta& x = context.input(TransferLayoutAttrs::kX);
  const Layout own = x.layout == Layout::kNhwc ? Layout::kNhwc : Layout::kNchw;
  PROA_ASSIGN_OR_RETURN(const Layout from, ParseLayout(attrs.src_layout, own));
  PROA_ASSIGN_OR_RETURN(const Layout to, ParseLayout(attrs.dst_layout, from));
  Dims dims = x.ranked ? x.dims : UnknownDims(4);
  if (from != to) {
    std::rotate(dims.begin() + 1, dims.begin() + (to == Layout::kNhwc ? 2 : 3), dims.end());
  }
  context.AddOutput({x.dtype, std::move(dims), to});
  return absl::OkStatus();
}

absl::Status ConcatShape(const ConcatAttrs& attrs, ShapeContext& context) {
  const absl::Span<const TensorInfo> tensors = context.list(ConcatAttrs::kX);
  PROA_ASSIGN_OR_RETURN(TensorMeta out, FirstRanked(tensors));
  PROA_ASSIGN_OR_RETURN(const std::optional<int> axis,
                        ResolveAxis(context.scalar(ConcatAttrs::kAxis), out));
  for (int i = 0; i < out.rank(); ++i) {
    if (!axis) {
      if (tensors.size() > 1) out.dims[i] = Dim::Unknown();
    } else if (i == *axis) {
      out.dims[i] = 0;
      for (const TensorInfo& tensor : tensors) out.dims[i] = out.dims[i] + tensor.meta.dim(i);
    } else {
      PROA_ASSIGN_OR_RETURN(out.dims[i], CommonDim(tensors, i));
    }
  }
  context.AddOutput(std::move(out), axis == 0 ? JoinContents(tensors) : std::nullopt);
  return absl::OkStatus();
}

absl::Status StackShape(const StackAttrs& attrs, ShapeContext& context) {
  const absl::Span<const TensorInfo> tensors = context.list(StackAttrs::kX);
  PROA_ASSIGN_OR_RETURN(const TensorMeta first, FirstRanked(tensors));
  if (!first.ranked) {
    context.AddOutput(first);
    return absl::OkStatus();
  }
  PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.axis, first.rank() + 1));
  Dims dims = first.dims;
  for (int i = 0; i < first.rank(); ++i) {
    PROA_ASSIGN_OR_RETURN(dims[i], CommonDim(tensors, i));
  }
  const bool in_order = Product(absl::MakeConstSpan(dims).first(axis)) == 1;
  dims.insert(dims.begin() + axis, std::ssize(tensors));
  context.AddOutput({first.dtype, std::move(dims)},
                    in_order ? JoinContents(tensors) : std::nullopt);
  return absl::OkStatus();
}

absl::Status SplitShape(const SplitAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(SplitAttrs::kX);
  const std::optional<Dims> sections = context.ints(SplitAttrs::kSections);
  if (!sections) return Unsupported("the number of sections must be known before the model runs");
  if (sections->empty() || std::ssize(*sections) > kMaxIntArray) {
    return Invalid("there must be 1 to ", kMaxIntArray, " sections, but there are ",
                   sections->size());
  }
  PROA_ASSIGN_OR_RETURN(const std::optional<int> axis,
                        ResolveAxis(context.scalar(SplitAttrs::kAxis), x));
  PROA_ASSIGN_OR_RETURN(const Dims sizes,
                        SectionSizes(*sections, x, axis ? x.dims[*axis] : Dim::Unknown()));
  return AddPieces(x, axis, sizes, context);
}

absl::Status SplitWithNumShape(const SplitWithNumAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(SplitWithNumAttrs::kX);
  if (attrs.num < 1) return Invalid("num must be at least 1, but is ", attrs.num);
  PROA_RETURN_IF_ERROR(CheckPieceCount(attrs.num));
  PROA_ASSIGN_OR_RETURN(const std::optional<int> axis,
                        ResolveAxis(context.scalar(SplitWithNumAttrs::kAxis), x));
  const Dim size = axis ? x.dims[*axis] : Dim::Unknown();
  if (size.is_number() && size.number() % attrs.num != 0) {
    return Invalid("an axis of size ", size, " in shape ", x.ShapeString(), " does not split into ",
                   attrs.num, " equal pieces");
  }
  return AddPieces(x, axis, Dims(attrs.num, size / attrs.num), context);
}

absl::Status UnbindShape(const UnbindAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(UnbindAttrs::kInput);
  PROA_ASSIGN_OR_RETURN(const std::optional<int> axis, ResolveAxis(attrs.axis, x));
  if (!axis || !x.dims[*axis].is_number()) {
    return Unsupported("the size of axis ", attrs.axis, " in shape ", x.ShapeString(),
                       " must be known before the model runs");
  }
  const int64_t count = x.dims[*axis].number();
  PROA_RETURN_IF_ERROR(CheckPieceCount(count));
  Dims dims = x.dims;
  dims.erase(dims.begin() + *axis);
  context.AddOutputList(std::vector<TensorMeta>(count, {x.dtype, std::move(dims)}));
  return absl::OkStatus();
}

}  // namespace proa::phi
