#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/axes.h"
#include "proa/phi/ops/broadcast_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/same_shape.h"
#include "proa/phi/ops/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status Add(TensorMeta out, ShapeContext& context) {
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

bool IsNegative(Dim dim) { return dim.is_number() && dim.number() < 0; }

absl::Status AddExpanded(const std::optional<Dims>& shape, ShapeContext& context) {
  const TensorMeta& x = context.input(0);
  if (!shape) return Add(TensorMeta::Unranked(x.dtype), context);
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
  return Add(std::move(out), context);
}

// The number of integers in a range, as far as it can be told without risk of overflow.
Dim RangeSize(Dim start, Dim end, Dim step) {
  if (!step.is_number()) return Dim::Unknown();
  const Dim distance = end - start;
  if (!distance.is_number()) return start == 0 && step == 1 ? end : Dim::Unknown();
  if (distance == 0 || IsNegative(distance) != IsNegative(step)) return 0;
  const Dim steps = distance / step;
  return steps * step == distance ? steps : steps + 1;
}

absl::StatusOr<Dim> Padded(Dim size, Dim before, Dim after) {
  if (IsNegative(before) || IsNegative(after)) {
    return Invalid("paddings must not be negative, but an axis has ", before, " and ", after);
  }
  return size + before + after;
}

absl::Status CheckBorder(std::string_view mode, Dim size, Dim width) {
  if (mode == "constant" || !size.is_number() || !width.is_number() || width == 0) {
    return absl::OkStatus();
  }
  if (size == 0 || (mode == "reflect" && width.number() >= size.number())) {
    return Invalid("an axis of size ", size, " is too short to pad by ", width, " in mode ", mode);
  }
  return absl::OkStatus();
}

// These reduce as sum does.
absl::Status AddReduced(const TensorInfo& x, absl::Span<const TensorInfo> axes, SumAttrs attrs,
                        ShapeContext& context) {
  absl::InlinedVector<TensorInfo, 2> inputs = {x};
  inputs.insert(inputs.end(), axes.begin(), axes.end());
  Arity arity;
  arity.Append(1);
  arity.Append(axes.size());
  PROA_ASSIGN_OR_RETURN(const OutputInfos outputs, InferOutputs(attrs, {arity, inputs.data()}));
  return Add(outputs.flat.front().meta, context);
}

template <typename Attrs>
absl::Status AddTested(const Attrs& attrs, ShapeContext& context) {
  const TensorInfo axes{{DType::kInt64, {std::ssize(attrs.axis)}}, ToDims(attrs.axis)};
  return AddReduced(context.list(Attrs::kX).front(), {axes},
                    {.dtype = DType::kBool, .keepdim = attrs.keepdim}, context);
}

}  // namespace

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
  if (!x.ranked || !repeats) return Add(TensorMeta::Unranked(x.dtype), context);
  Dims dims = x.dims;
  if (dims.size() < repeats->size()) dims.insert(dims.begin(), repeats->size() - dims.size(), 1);
  const size_t first = dims.size() - repeats->size();
  for (size_t i = first; i < dims.size(); ++i) dims[i] = dims[i] * (*repeats)[i - first];
  return Add({x.dtype, std::move(dims)}, context);
}

absl::Status SumToShape(const SumToAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(SumToAttrs::kX);
  const std::optional<Dims> shape = context.ints(SumToAttrs::kShape);
  TensorMeta out = shape ? TensorMeta(x.dtype, *shape) : TensorMeta::Unranked(x.dtype);
  if (!MayBroadcastTo(out, x)) {
    return Invalid("shape ", out.ShapeString(), " does not broadcast to x's, ", x.ShapeString());
  }
  return Add(std::move(out), context);
}

absl::Status FullLikeShape(const FullLikeAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(FullLikeAttrs::kX);
  if (attrs.dtype != DType::kUndefined) out.dtype = attrs.dtype;
  return Add(std::move(out), context);
}

absl::Status ArangeShape(const ArangeAttrs& attrs, ShapeContext& context) {
  const Dim step = context.scalar(ArangeAttrs::kStep);
  if (step == 0) return Invalid("step must not be 0");
  const Dim size =
      RangeSize(context.scalar(ArangeAttrs::kStart), context.scalar(ArangeAttrs::kEnd), step);
  return Add({attrs.dtype, {size}}, context);
}

absl::Status EyeShape(const EyeAttrs& attrs, ShapeContext& context) {
  const Dim rows = context.scalar(EyeAttrs::kNumRows);
  const Dim columns = context.scalar(EyeAttrs::kNumColumns);
  return Add({attrs.dtype, {rows, columns == -1 ? rows : columns}}, context);
}

absl::Status NumelShape(const NumelAttrs& attrs, ShapeContext& context) {
  context.AddOutput({DType::kInt64, {}}, Dims{context.input(NumelAttrs::kX).numel()});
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
  return Add({x.dtype, std::move(dims)}, context);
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
    PROA_ASSIGN_OR_RETURN(size, Padded(size, widths[i], widths[i + 1]));
  }
  return Add({x.dtype, std::move(dims)}, context);
}

absl::Status CumsumShape(const CumsumAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(CumsumAttrs::kX);
  TensorMeta out = attrs.flatten ? TensorMeta(x.dtype, {x.numel()}) : x;
  const Dim axis = context.scalar(CumsumAttrs::kAxis);
  if (out.ranked) PROA_RETURN_IF_ERROR(DistinctAxes({axis}, out.rank()).status());
  return Add(std::move(out), context);
}

absl::Status ProdShape(const ProdAttrs& attrs, ShapeContext& context) {
  const TensorInfo& x = context.list(ProdAttrs::kX).front();
  return AddReduced(
      x, attrs.reduce_all ? absl::Span<const TensorInfo>() : context.list(ProdAttrs::kAxis),
      {.dtype = x.meta.dtype, .keepdim = attrs.keepdim}, context);
}

absl::Status AllShape(const AllAttrs& attrs, ShapeContext& context) {
  return AddTested(attrs, context);
}

absl::Status AnyShape(const AnyAttrs& attrs, ShapeContext& context) {
  return AddTested(attrs, context);
}

}  // namespace proa::phi
