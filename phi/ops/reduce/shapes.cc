#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_checks.h"

namespace proa::phi {
namespace {

// These reduce as sum does.
absl::Status AddReducedAlong(const TensorInfo& x, absl::Span<const TensorInfo> axes, SumAttrs attrs,
                             ShapeContext& context) {
  absl::InlinedVector<TensorInfo, 2> inputs = {x};
  inputs.insert(inputs.end(), axes.begin(), axes.end());
  Arity arity;
  arity.Append(1);
  arity.Append(axes.size());
  PROA_ASSIGN_OR_RETURN(const OutputInfos outputs, InferOutputs(attrs, {arity, inputs.data()}));
  return AddOutput(outputs.flat.front().meta, context);
}

template <typename Attrs>
absl::Status AddTested(const Attrs& attrs, ShapeContext& context) {
  const TensorInfo axes{{DType::kInt64, {std::ssize(attrs.axis)}}, ToDims(attrs.axis)};
  return AddReducedAlong(context.list(Attrs::kX).front(), {axes},
                         {.dtype = DType::kBool, .keepdim = attrs.keepdim}, context);
}

struct Reduction {
  DType dtype;
  bool keepdim;
  bool needs_elements = false;  // There is no answer for an empty axis.
};

// `x` reduced over `axes`: all if there are none, and any number if even their count is unknown.
absl::StatusOr<TensorMeta> Reduce(const TensorMeta& x, const std::optional<Dims>& axes,
                                  const Reduction& how) {
  if (!x.ranked) {
    const bool to_scalar = axes && axes->empty() && !how.keepdim;
    return to_scalar ? TensorMeta(how.dtype, {}) : TensorMeta::Unranked(how.dtype);
  }
  const absl::Span<const Dim> listed = axes ? *axes : absl::Span<const Dim>();
  PROA_ASSIGN_OR_RETURN(AxisSet reduced, DistinctAxes(listed, x.rank()));
  const int count = axes ? static_cast<int>(axes->size()) : -1;
  if (count > std::max(x.rank(), 1)) {
    return Invalid("has ", count, " axes to reduce, but x has shape ", x.ShapeString());
  }
  const bool all = count == 0 || count == x.rank() || x.rank() <= 1;
  const bool known = all || (axes && ToNumbers(*axes));
  if (all) reduced.set();
  if (!known && !how.keepdim) {
    return axes ? TensorMeta(how.dtype, UnknownDims(x.rank() - count))
                : TensorMeta::Unranked(how.dtype);
  }
  Dims dims;
  for (int i = 0; i < x.rank(); ++i) {
    if (reduced[i] && how.needs_elements && x.dims[i] == 0) {
      return Invalid("cannot reduce axis ", i, " of shape ", x.ShapeString(), ", which is empty");
    }
    if (!reduced[i]) {
      dims.push_back(known || x.dims[i] == 1 ? x.dims[i] : Dim::Unknown());
    } else if (how.keepdim) {
      dims.push_back(1);
    }
  }
  return TensorMeta(how.dtype, std::move(dims));
}

absl::Status AddReduced(const Reduction& how, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Reduce(context.input(0), context.ints(1), how));
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

template <typename Attrs>
absl::Status AddIndices(const Attrs& attrs, ShapeContext& context) {
  const DType dtype = attrs.dtype == DType::kUndefined ? DType::kInt64 : attrs.dtype;
  if (dtype != DType::kInt32 && dtype != DType::kInt64) {
    return Invalid("dtype must be int32 or int64, but is ", dtype);
  }
  const TensorMeta& x = context.input(Attrs::kX);
  const Dims axes = attrs.flatten ? Dims{} : Dims{context.scalar(Attrs::kAxis)};
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Reduce(x, axes, {dtype, attrs.keepdims, true}));
  const Dim choices = x.numel() / out.numel();
  if (dtype == DType::kInt32 && choices.is_number() &&
      choices.number() > std::numeric_limits<int32_t>::max()) {
    return Invalid("an index among ", choices, " elements does not fit int32");
  }
  // Paddle keeps the axis even where x has none.
  if (x.has_rank(0) && attrs.keepdims && !attrs.flatten) out.dims = {1};
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

}  // namespace

absl::Status SumShape(const SumAttrs& attrs, ShapeContext& context) {
  DType dtype = context.input(SumAttrs::kX).dtype;
  if (dtype == DType::kBool || dtype == DType::kInt32) dtype = DType::kInt64;
  if (attrs.dtype != DType::kUndefined) dtype = attrs.dtype;
  return AddReduced({dtype, attrs.keepdim}, context);
}

absl::Status SumToShape(const SumToAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(SumToAttrs::kX);
  const std::optional<Dims> shape = context.ints(SumToAttrs::kShape);
  TensorMeta out = shape ? TensorMeta(x.dtype, *shape) : TensorMeta::Unranked(x.dtype);
  if (!MayBroadcastTo(out, x)) {
    return Invalid("shape ", out.ShapeString(), " does not broadcast to x's, ", x.ShapeString());
  }
  return AddOutput(std::move(out), context);
}

absl::Status MeanShape(const MeanAttrs& attrs, ShapeContext& context) {
  const DType dtype = context.input(MeanAttrs::kX).dtype;
  // The mean of nothing is NaN, which only a float can hold.
  return AddReduced({dtype, attrs.keepdim, IsInteger(dtype)}, context);
}

absl::Status ProdShape(const ProdAttrs& attrs, ShapeContext& context) {
  const TensorInfo& x = context.list(ProdAttrs::kX).front();
  return AddReducedAlong(
      x, attrs.reduce_all ? absl::Span<const TensorInfo>() : context.list(ProdAttrs::kAxis),
      {.dtype = x.meta.dtype, .keepdim = attrs.keepdim}, context);
}

absl::Status MaxShape(const MaxAttrs& attrs, ShapeContext& context) {
  return AddReduced({context.input(MaxAttrs::kX).dtype, attrs.keepdim, true}, context);
}

absl::Status MinShape(const MinAttrs& attrs, ShapeContext& context) {
  return AddReduced({context.input(MinAttrs::kX).dtype, attrs.keepdim, true}, context);
}

absl::Status AllShape(const AllAttrs& attrs, ShapeContext& context) {
  return AddTested(attrs, context);
}

absl::Status AnyShape(const AnyAttrs& attrs, ShapeContext& context) {
  return AddTested(attrs, context);
}

absl::Status ArgmaxShape(const ArgmaxAttrs& attrs, ShapeContext& context) {
  return AddIndices(attrs, context);
}

absl::Status ArgminShape(const ArgminAttrs& attrs, ShapeContext& context) {
  return AddIndices(attrs, context);
}

}  // namespace proa::phi
