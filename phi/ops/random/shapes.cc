#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/random_ops.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status CheckFloat(DType dtype) {
  if (IsFloat(dtype)) return absl::OkStatus();
  return Invalid("dtype must be a float, but is ", dtype);
}

// Of the shape that the first input lists.
absl::Status AddShaped(DType dtype, ShapeContext& context) {
  const std::optional<Dims> shape = context.ints(0);
  context.AddOutput(shape ? TensorMeta(dtype, *shape) : TensorMeta::Unranked(dtype));
  return absl::OkStatus();
}

absl::Status CheckMode(std::string_view mode) {
  if (mode == "upscale_in_train" || mode == "downgrade_in_infer") return absl::OkStatus();
  return Invalid("mode must be upscale_in_train or downgrade_in_infer, but is '", mode, "'");
}

absl::Status CheckSeed(const ShapeContext& context, int input) {
  if (!context.has(input)) return absl::OkStatus();
  const TensorMeta& seed = context.input(input);
  const Dim count = seed.numel();
  if (IsInteger(seed.dtype) && !(count.is_number() && count.number() > 1)) return absl::OkStatus();
  return Invalid("the seed must be one integer, but is ", seed.dtype, " of shape ",
                 seed.ShapeString());
}

absl::StatusOr<Dim> CountRows(const TensorMeta& x) {
  if (!x.ranked) return Dim::Unknown();
  if (x.rank() == 0) return Invalid("the input must have rank 1 or more, but has shape []");
  return x.rank() == 1 ? x.dims[0] : Product(absl::MakeConstSpan(x.dims).first(x.rank() - 1));
}

}  // namespace

absl::Status UniformShape(const UniformAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckFloat(attrs.dtype));
  return AddShaped(attrs.dtype, context);
}

absl::Status GaussianShape(const GaussianAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckFloat(attrs.dtype));
  if (!(attrs.std >= 0)) return Invalid("std must not be negative, but is ", attrs.std);
  return AddShaped(attrs.dtype, context);
}

absl::Status TruncatedGaussianRandomShape(const TruncatedGaussianRandomAttrs& attrs,
                                          ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckFloat(attrs.dtype));
  if (!(attrs.std > 0) || !std::isfinite(attrs.std) || !std::isfinite(attrs.mean)) {
    return Invalid("mean must be finite and std positive, but they are ", attrs.mean, " and ",
                   attrs.std);
  }
  if (!((attrs.a - attrs.mean) / attrs.std < (attrs.b - attrs.mean) / attrs.std)) {
    return Invalid("a must be less than b, but they are ", attrs.a, " and ", attrs.b);
  }
  context.AddOutput({attrs.dtype, ToDims(attrs.shape)});
  return absl::OkStatus();
}

absl::Status RandintShape(const RandintAttrs& attrs, ShapeContext& context) {
  if (attrs.dtype != DType::kInt32 && attrs.dtype != DType::kInt64) {
    return Invalid("dtype must be int32 or int64, but is ", attrs.dtype);
  }
  if (attrs.low >= attrs.high) {
    return Invalid("low must be less than high, but they are ", attrs.low, " and ", attrs.high);
  }
  if (attrs.dtype == DType::kInt32 && (attrs.low < std::numeric_limits<int32_t>::min() ||
                                       attrs.high - 1 > std::numeric_limits<int32_t>::max())) {
    return Invalid("the range from ", attrs.low, " to ", attrs.high, " does not fit int32");
  }
  return AddShaped(attrs.dtype, context);
}

absl::Status RandpermShape(const RandpermAttrs& attrs, ShapeContext& context) {
  if (attrs.n < 0) return Invalid("n must not be negative, but is ", attrs.n);
  const int bits = attrs.dtype == DType::kFloat32   ? 24
                   : attrs.dtype == DType::kInt32   ? 31
                   : attrs.dtype == DType::kFloat64 ? 53
                   : attrs.dtype == DType::kInt64   ? 62
                                                    : 0;
  if (bits == 0) {
    return Invalid("dtype must be int32, int64, float32 or float64, but is ", attrs.dtype);
  }
  if (attrs.n > int64_t{1} << bits) {
    return Invalid(attrs.dtype, " does not hold every number below ", attrs.n);
  }
  context.AddOutput({attrs.dtype, {attrs.n}});
  return absl::OkStatus();
}

absl::Status BernoulliShape(const BernoulliAttrs& attrs, ShapeContext& context) {
  return SameAsInput(context);
}

absl::Status BinomialShape(const BinomialAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, BinomialAttrs::kProb, BinomialAttrs::kCount));
  PROA_ASSIGN_OR_RETURN(TensorMeta out, UnifyShapes(context.input(BinomialAttrs::kCount),
                                                    context.input(BinomialAttrs::kProb), "prob"));
  out.dtype = DType::kInt64;
  context.AddOutput(out);
  return absl::OkStatus();
}

absl::Status DirichletShape(const DirichletAttrs& attrs, ShapeContext& context) {
  if (context.input(DirichletAttrs::kAlpha).has_rank(0)) {
    return Invalid("alpha must have rank 1 or more, but has shape []");
  }
  return SameAsInput(context);
}

absl::Status MultinomialShape(const MultinomialAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(MultinomialAttrs::kX);
  const Dim samples = context.scalar(MultinomialAttrs::kNumSamples);
  if (samples.is_number() && samples.number() < 1) {
    return Invalid("num_samples must be positive, but is ", samples);
  }
  if (out.ranked) {
    if (out.rank() != 1 && out.rank() != 2) {
      return Invalid("input 'x' must have rank 1 or 2, but has shape ", out.ShapeString());
    }
    out.dims.back() = samples;
  }
  out.dtype = DType::kInt64;
  context.AddOutput(out);
  return absl::OkStatus();
}

absl::Status DropoutShape(const DropoutAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckMode(attrs.mode));
  PROA_RETURN_IF_ERROR(CheckSeed(context, DropoutAttrs::kSeedTensor));
  TensorMeta mask = context.input(DropoutAttrs::kX);
  mask.dtype = DType::kUint8;
  context.AddOutput(context.input(DropoutAttrs::kX));
  context.AddOutput(mask);
  return absl::OkStatus();
}

absl::Status ShuffleBatchShape(const ShuffleBatchAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(ShuffleBatchAttrs::kX);
  PROA_RETURN_IF_ERROR(CheckSeed(context, ShuffleBatchAttrs::kSeed));
  PROA_ASSIGN_OR_RETURN(const Dim rows, CountRows(x));
  context.AddOutput(x);
  context.AddOutput({DType::kInt64, {rows}});
  context.AddOutput({DType::kInt64, {1}});
  return absl::OkStatus();
}

absl::Status DropoutGradShape(const DropoutGradAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckMode(attrs.mode));
  const TensorMeta& mask = context.input(DropoutGradAttrs::kMask);
  if (mask.dtype != DType::kUint8) return Invalid("mask must be uint8, but is ", mask.dtype);
  PROA_ASSIGN_OR_RETURN(const TensorMeta out,
                        UnifyShapes(context.input(DropoutGradAttrs::kOutGrad), mask, "mask"));
  context.AddOutput(out);
  return absl::OkStatus();
}

absl::Status ShuffleBatchGradShape(const ShuffleBatchGradAttrs& attrs, ShapeContext& context) {
  const TensorMeta& grad = context.input(ShuffleBatchGradAttrs::kOutGrad);
  const TensorMeta& order = context.input(ShuffleBatchGradAttrs::kShuffleIdx);
  if (order.dtype != DType::kInt64) {
    return Invalid("shuffle_idx must be int64, but is ", order.dtype);
  }
  PROA_ASSIGN_OR_RETURN(const Dim rows, CountRows(grad));
  PROA_RETURN_IF_ERROR(UnifyShapes({DType::kInt64, {rows}}, order, "shuffle_idx").status());
  context.AddOutput(grad);
  return absl::OkStatus();
}

}  // namespace proa::phi
