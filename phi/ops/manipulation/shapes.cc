#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/geometry/reshape.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/pieces.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_checks.h"
#include "proa/phi/ops/support/shape_values.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status AddExpanded(const std::optional<Dims>& shape, ShapeContext& context) {
  const TensorMeta& x = context.input(0);
  if (!shape) return AddOutput(TensorMeta::Unranked(x.dtype), context);
  TensorMeta out(x.dtype, *shape);
  for (int i = 0; i < out.rank(); ++i) {
    Dim& dim = out.dims[i];
    const int own = i - (out.rank() - x.rank());
    if (x.ranked && own < 0) continue;
    const Dim kept = x.dim(own);
    if (dim == -1 || (!dim.is_number() && kept.is_number() && kept != 1)) dim = kept;
  }
  if (!MayBroadcastTo(x, out) || std::ranges::any_of(out.dims, IsNegative)) {
    return Invalid("cannot expand shape ", x.ShapeString(), " to ", ToString(*shape));
  }
  return AddOutput(std::move(out), context);
}

absl::StatusOr<Dim> Padded(Dim size, Dim before, Dim after) {
  if (IsNegative(before) || IsNegative(after)) {
    return Invalid("paddings must not be negative, but an axis has ", before, " and ", after);
  }
  return size + before + after;
}

absl::StatusOr<Dim> PaddedOrCut(Dim size, Dim before, Dim after) {
  // The bound keeps positions from overflowing, even where the other width makes up for the cut.
  for (const Dim width : {before, after}) {
    if (width.is_number() && width.number() < std::numeric_limits<int32_t>::min()) {
      return Invalid("a padding of ", width, " is out of range");
    }
  }
  const Dim change = before + after;
  if (IsNegative(size + change)) {
    return Invalid("cannot cut ", Dim(0) - change, " from an axis of size ", size);
  }
  return size + change;
}

absl::Status CheckBorder(std::string_view mode, Dim size, Dim width) {
  if (mode == "constant" || !size.is_number() || !width.is_number() || width.number() <= 0) {
    return absl::OkStatus();
  }
  if (size == 0 || (mode == "reflect" && width.number() >= size.number())) {
    return Invalid("an axis of size ", size, " is too short to pad by ", width, " in mode ", mode);
  }
  return absl::OkStatus();
}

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
    if (!section.is_unknown() && section != -1) {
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
  for (Dim& section : sizes) {  // The other sections may leave a symbol only one value.
    if (const Dim left = rest + section; open.empty() && left.is_number()) section = left;
  }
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

absl::Status ExpandShape(const ExpandAttrs& attrs, ShapeContext& context) {
  return AddExpanded(context.ints(ExpandAttrs::kShape), context);
}

absl::Status ExpandAsShape(const ExpandAsAttrs& attrs, ShapeContext& context) {
  if (!context.has(ExpandAsAttrs::kY)) return AddExpanded(ToDims(attrs.target_shape), context);
  const TensorMeta& y = context.input(ExpandAsAttrs::kY);
  return AddExpanded(y.ranked ? std::optional(y.dims) : std::nullopt, context);
}

absl::Status TileShape(const TileAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(TileAttrs::kX);
  const std::optional<Dims> repeats = context.ints(TileAttrs::kRepeatTimes);
  if (repeats && std::ranges::any_of(*repeats, IsNegative)) {
    return Invalid("repeat_times must not be negative, but is ", ToString(*repeats));
  }
  if (!x.ranked || !repeats) return AddOutput(TensorMeta::Unranked(x.dtype), context);
  Dims dims = x.dims;
  if (dims.size() < repeats->size()) dims.insert(dims.begin(), repeats->size() - dims.size(), 1);
  const size_t first = dims.size() - repeats->size();
  for (size_t i = first; i < dims.size(); ++i) dims[i] = dims[i] * (*repeats)[i - first];
  return AddOutput(TensorMeta{x.dtype, std::move(dims)}, context);
}

absl::Status RepeatInterleaveWithTensorIndexShape(const RepeatInterleaveWithTensorIndexAttrs& attrs,
                                                  ShapeContext& context) {
  using A = RepeatInterleaveWithTensorIndexAttrs;
  TensorMeta out = context.input(A::kX);
  const TensorMeta& repeats = context.input(A::kRepeats);
  PROA_RETURN_IF_ERROR(CheckIndices(repeats.dtype, "repeats"));
  if (repeats.ranked && repeats.rank() > 1) return CheckRank(context, A::kRepeats, 1);
  PROA_ASSIGN_OR_RETURN(const std::optional<int> axis, ResolveAxis(attrs.axis, out));
  if (axis) {
    if (Differ(repeats.numel(), out.dims[*axis]) && Differ(repeats.numel(), 1)) {
      return Invalid("repeats must have one count, or one for each of the ", out.dims[*axis],
                     " slices, but has ", repeats.numel());
    }
    out.dims[*axis] = attrs.output_size < 0 ? Dim::Unknown() : attrs.output_size;
  }
  context.AddOutput(out);
  return absl::OkStatus();
}

absl::Status PadShape(const PadAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(PadAttrs::kX);
  const size_t rank = x.ranked ? x.dims.size() : attrs.paddings.size() / 2;
  if (attrs.paddings.size() != 2 * rank) {
    return Invalid("paddings must have two widths for each axis of shape ", x.ShapeString(),
                   ", but is ", ToString(attrs.paddings));
  }
  Dims dims = x.ranked ? x.dims : UnknownDims(rank);
  for (size_t i = 0; i < rank; ++i) {
    PROA_ASSIGN_OR_RETURN(dims[i],
                          Padded(dims[i], attrs.paddings[2 * i], attrs.paddings[(2 * i) + 1]));
  }
  return AddOutput(TensorMeta{x.dtype, std::move(dims)}, context);
}

absl::Status Pad3dShape(const Pad3dAttrs& attrs, ShapeContext& context) {
  constexpr std::array<std::string_view, 4> kModes = {"constant", "reflect", "replicate",
                                                      "circular"};
  if (std::ranges::count(kModes, attrs.mode) == 0) {
    return Invalid("mode must be constant, reflect, replicate or circular, but is '", attrs.mode,
                   "'");
  }
  if (attrs.data_format != "NCDHW" && attrs.data_format != "NDHWC") {
    return Invalid("data_format must be NCDHW or NDHWC, but is '", attrs.data_format, "'");
  }
  PROA_RETURN_IF_ERROR(CheckRank(context, Pad3dAttrs::kX, 5));
  const Dims widths = context.ints(Pad3dAttrs::kPaddings).value_or(UnknownDims(6));
  if (widths.size() != 6) return Invalid("paddings must have 6 widths, but is ", ToString(widths));
  const TensorMeta& x = context.input(Pad3dAttrs::kX);
  Dims dims = x.ranked ? x.dims : UnknownDims(5);
  const size_t last = attrs.data_format == "NCDHW" ? 4 : 3;
  for (size_t i = 0; i < widths.size(); i += 2) {
    Dim& size = dims[last - (i / 2)];
    PROA_RETURN_IF_ERROR(CheckBorder(attrs.mode, size, widths[i]));
    PROA_RETURN_IF_ERROR(CheckBorder(attrs.mode, size, widths[i + 1]));
    PROA_ASSIGN_OR_RETURN(size, PaddedOrCut(size, widths[i], widths[i + 1]));
  }
  return AddOutput(TensorMeta{x.dtype, std::move(dims)}, context);
}

absl::Status FlipShape(const FlipAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(FlipAttrs::kX);
  if (x.ranked) PROA_RETURN_IF_ERROR(DistinctAxes(ToDims(attrs.axis), x.rank()).status());
  return SameAsInput(context);
}

absl::Status RollShape(const RollAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckAxes(attrs.axis, context.input(RollAttrs::kX)));
  PROA_RETURN_IF_ERROR(
      OnePerAxis(context, RollAttrs::kShifts, std::max<size_t>(attrs.axis.size(), 1)).status());
  return SameAsInput(context);
}

}  // namespace proa::phi
