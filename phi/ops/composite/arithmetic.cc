// Activations, reductions, losses, products and the coding of boxes.

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "proa/phi/ops/composite/checks.h"
#include "proa/phi/ops/composite/geometry.h"
#include "proa/phi/ops/composite_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::Inputs;
using composite::Require;
using composite::RequireRank;
using composite::RequireShape;
using composite::Size;
using math::Like;
using math::Where;

// x to a positive power, whose slope at 0 counts as 0. x is not negative.
Operand Power(const Operand& x, double exponent) {
  if (exponent > 1) return math::Pow(x, {.y = exponent});
  const Operand zero = math::LogicalNot(x);
  const Operand safe = Where(zero, Like(x, 1), x);
  return Where(zero, Like(x, 0),
               exponent == 0.5 ? math::Sqrt(safe) : math::Pow(safe, {.y = exponent}));
}

Operand Norm(const Operand& x, double order, const math::Ints& axes, bool keepdim) {
  const auto sum = [&](const Operand& terms) {
    return math::Sum(terms, axes, {.dtype = x.dtype(), .keepdim = keepdim});
  };
  if (order == 2) return Power(sum(x * x), 0.5);
  const Operand size = math::Abs(x);
  if (order == 0) return sum(math::Sign(size));
  if (order == 1) return sum(size);
  if (std::isinf(order)) {
    return order > 0 ? math::Max(size, axes, {.keepdim = keepdim})
                     : math::Min(size, axes, {.keepdim = keepdim});
  }
  if (order > 0) return Power(sum(Power(size, order)), 1 / order);
  return math::Pow(sum(math::Pow(size, {.y = order})), {.y = 1 / order});
}

// As in BLAS, a factor of 0 leaves x unread, even if it is NaN or infinite.
Operand Term(const Operand& x, double factor) {
  if (factor != 0) return x * factor;
  return Where(x.emitter().Constant(math::Filled(false, DType::kBool)), x, Like(x, 0));
}

void RequireReduction(std::string_view reduction, bool batchmean) {
  Require(reduction == "none" || reduction == "sum" || reduction == "mean" ||
              (batchmean && reduction == "batchmean"),
          "reduction must be none, sum or mean, but is '", reduction, "'");
}

}  // namespace

OperandLists DecomposeCelu(const CeluAttrs& attrs, Inputs inputs) {
  Require(attrs.alpha != 0, "alpha must not be 0");
  const Operand& x = Floats(inputs[0]);
  const Operand positive = x > 0;
  return {{Where(positive, x,
                 math::Expm1(Where(positive, Like(x, 0), x) / attrs.alpha) * attrs.alpha)}};
}

OperandLists DecomposeSelu(const SeluAttrs& attrs, Inputs inputs) {
  return {{math::Elu(Floats(inputs[0]), {.alpha = attrs.alpha}) * attrs.scale}};
}

OperandLists DecomposeHardshrink(const HardshrinkAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  return {{Where(math::Abs(x) <= attrs.threshold, Like(x, 0), x)}};
}

OperandLists DecomposeSoftshrink(const SoftshrinkAttrs& attrs, Inputs inputs) {
  Require(attrs.threshold >= 0, "threshold must not be negative, but is ", attrs.threshold);
  const Operand& x = Floats(inputs[0]);
  return {{x - math::Clip(x, -attrs.threshold, attrs.threshold)}};
}

OperandLists DecomposeHardtanh(const HardtanhAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  const Operand low = Like(x, attrs.t_min);
  const Operand high = Like(x, attrs.t_max);
  return {{Where(x <= low, low, Where(x >= high, high, x))}};
}

OperandLists DecomposeThresholdedRelu(const ThresholdedReluAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  return {{Where(x > attrs.threshold, x, Like(x, attrs.value))}};
}

OperandLists DecomposeLogsigmoid(const LogsigmoidAttrs& attrs, Inputs inputs) {
  constexpr float kLinearInFloat64 = 40;
  return {{-math::Softplus(-Floats(inputs[0]), {.threshold = kLinearInFloat64})}};
}

OperandLists DecomposeSoftsign(const SoftsignAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  return {{x / (math::Abs(x) + 1)}};
}

OperandLists DecomposeTanhShrink(const TanhShrinkAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  return {{x - math::Tanh(x)}};
}

OperandLists DecomposeFmax(const FmaxAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[FmaxAttrs::kX][0];
  const Operand& y = inputs[FmaxAttrs::kY][0];
  return {{Where(math::LogicalOr(x >= y, math::Isnan(y)), x, y)}};
}

OperandLists DecomposeFmin(const FminAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[FminAttrs::kX][0];
  const Operand& y = inputs[FminAttrs::kY][0];
  return {{Where(math::LogicalOr(x <= y, math::Isnan(y)), x, y)}};
}

OperandLists DecomposeAtan2(const Atan2Attrs& attrs, Inputs inputs) {
  const auto real = [](const Operand& x) {
    return IsInteger(x.dtype()) ? math::Cast(x, {.dtype = DType::kFloat64}) : x;
  };
  return {{math::Angle(math::Complex(real(inputs[1][0]), real(inputs[0][0])))}};
}

OperandLists DecomposeLinspace(const LinspaceAttrs& attrs, Inputs inputs) {
  const auto number = [&](int input) {
    return math::Cast(math::Reshape(inputs[input][0], {}), {.dtype = DType::kFloat64});
  };
  const Operand start = number(LinspaceAttrs::kStart);
  const Operand stop = number(LinspaceAttrs::kStop);
  const Size count(math::Number{math::Joined(start.emitter(), inputs[LinspaceAttrs::kNumber])});
  const Operand steps = composite::Iota(start.emitter(), count, DType::kFloat64);
  const Operand gaps = math::Maximum(number(LinspaceAttrs::kNumber) - 1, Like(start, 1));
  const Operand values =
      Where(math::Equal(steps, gaps), stop, start + ((stop - start) * steps / gaps));
  return {{math::Cast(values, {.dtype = attrs.dtype})}};
}

OperandLists DecomposeLerp(const LerpAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[LerpAttrs::kX]);
  return {{x + (inputs[LerpAttrs::kWeight][0] * (inputs[LerpAttrs::kY][0] - x))}};
}

OperandLists DecomposeMaskedFill(const MaskedFillAttrs& attrs, Inputs inputs) {
  using A = MaskedFillAttrs;
  return {{Where(inputs[A::kMask][0], inputs[A::kValue][0], inputs[A::kX][0])}};
}

OperandLists DecomposeAmax(const AmaxAttrs& attrs, Inputs inputs) {
  return {{math::Max(inputs[0][0], attrs.axis, {.keepdim = attrs.keepdim})}};
}

OperandLists DecomposeAmin(const AminAttrs& attrs, Inputs inputs) {
  return {{math::Min(inputs[0][0], attrs.axis, {.keepdim = attrs.keepdim})}};
}

OperandLists DecomposeMeanAll(const MeanAllAttrs& attrs, Inputs inputs) {
  return {{math::Mean(inputs[0][0], {})}};
}

OperandLists DecomposeLogsumexp(const LogsumexpAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[0]);
  const math::Ints axes = attrs.reduce_all ? math::Ints() : math::Ints(attrs.axis);
  const auto sum = [&](const Operand& terms) {
    return math::Sum(terms, axes, {.keepdim = attrs.keepdim});
  };
  if (x.meta().numel() == 0) return {{math::Log(sum(x))}};
  const Operand greatest = math::Max(x, axes, {.keepdim = true});
  const Operand shift = Where(math::Isfinite(greatest), greatest, Like(x, 0));
  return {{math::Log(sum(math::Exp(x - shift))) + sum(shift)}};
}

OperandLists DecomposePNorm(const PNormAttrs& attrs, Inputs inputs) {
  const math::Ints axes = attrs.asvector ? math::Ints() : math::Ints{attrs.axis};
  return {{Norm(Floats(inputs[0]), attrs.porder, axes, attrs.keepdim)}};
}

OperandLists DecomposeFrobeniusNorm(const FrobeniusNormAttrs& attrs, Inputs inputs) {
  const math::Ints axes =
      attrs.reduce_all ? math::Ints() : math::Ints(inputs[FrobeniusNormAttrs::kAxis]);
  return {{Norm(Floats(inputs[0]), 2, axes, attrs.keep_dim)}};
}

OperandLists DecomposeDist(const DistAttrs& attrs, Inputs inputs) {
  return {{Norm(Floats(inputs[0]) - inputs[1][0], attrs.p, {}, false)}};
}

OperandLists DecomposeKthvalue(const KthvalueAttrs& attrs, Inputs inputs) {
  Require(attrs.k >= 1, "k must be positive, but is ", attrs.k);
  const Operand& x = inputs[0][0];
  const auto [values, indices] = math::TopkAll(x, attrs.k, {.axis = attrs.axis, .largest = false});
  const auto last = [&](const Operand& sorted) {
    if (x.rank() == 0) return sorted;
    const Operand kth = composite::At(sorted, attrs.axis, attrs.k - 1);
    return attrs.keepdim ? math::Unsqueeze(kth, {attrs.axis}) : kth;
  };
  return {{last(values)}, {last(indices)}};
}

OperandLists DecomposeKldivLoss(const KldivLossAttrs& attrs, Inputs inputs) {
  RequireReduction(attrs.reduction, true);
  const Operand& x = Floats(inputs[KldivLossAttrs::kX]);
  const Operand& label = inputs[KldivLossAttrs::kLabel][0];
  if (x.meta().ranked) RequireShape(label, "label", x.meta().dims);
  Operand loss;
  if (attrs.log_target) {
    loss = math::Exp(label) * (label - x);
  } else {
    const Operand none = label <= 0;
    const Operand safe = Where(none, Like(x, 1), label);
    loss = Where(none, Like(x, 0), safe * (math::Log(safe) - x));
  }
  if (attrs.reduction == "none") return {{loss}};
  if (attrs.reduction == "mean") return {{math::Mean(loss, {})}};
  const Operand total = math::Sum(loss, {});
  return {{attrs.reduction == "sum" || x.rank() == 0 ? total : total / Size(x, 0).As(x)}};
}

OperandLists DecomposeNllLoss(const NllLossAttrs& attrs, Inputs inputs) {
  using A = NllLossAttrs;
  RequireReduction(attrs.reduction, false);
  const Operand& x = Floats(inputs[A::kInput]);
  const Operand& label = inputs[A::kLabel][0];
  const Operand weight = math::First(inputs[A::kWeight]);
  RequireRank(x, "input", 2, kMaxRank);
  Dims dims = x.meta().dims;
  RequireShape(weight, "weight", {dims[1]});
  dims.erase(dims.begin() + 1);
  RequireShape(label, "label", dims);

  const Operand ignored = math::Equal(label, Like(label, attrs.ignore_index));
  // A negative label must be out of range, and not count from the end.
  const Operand classes =
      Where(ignored, Like(label, 0), Where(label < 0, label - Size(x, 1).As(label), label));
  const Operand picked =
      math::Squeeze(math::TakeAlongAxis(x, math::Unsqueeze(classes, {1}), {.axis = 1}), {1});
  const Operand weights =
      Where(ignored, Like(x, 0),
            weight ? math::GatherNd(weight, math::Unsqueeze(classes, {-1})) : Like(x, 1));
  const Operand loss = Where(ignored, Like(x, 0), -picked * weights);
  const Operand total = math::Sum(weights, {});
  if (attrs.reduction == "none") return {{loss}, {total}};
  const Operand sum = math::Sum(loss, {});
  if (attrs.reduction == "sum") return {{sum}, {total}};
  return {{sum / Where(math::LogicalNot(total), Like(x, 1), total)}, {total}};
}

OperandLists DecomposeLabelSmooth(const LabelSmoothAttrs& attrs, Inputs inputs) {
  const Operand& label = Floats(inputs[LabelSmoothAttrs::kLabel]);
  RequireRank(label, "label", 1, kMaxRank);
  const Operand given = math::First(inputs[LabelSmoothAttrs::kPriorDist]);
  const Size classes(label, -1);
  const Operand prior = given ? math::Reshape(given, {classes}) : 1 / classes.As(label);
  return {{(label * (1.0 - attrs.epsilon)) + (prior * attrs.epsilon)}};
}

OperandLists DecomposeBmm(const BmmAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[BmmAttrs::kX][0];
  const Operand& y = inputs[BmmAttrs::kY][0];
  RequireRank(x, "x", 3, 3);
  RequireShape(y, "y", {x.meta().dim(0), x.meta().dim(2), Dim::Unknown()});
  return {{math::Matmul(x, y)}};
}

OperandLists DecomposeDot(const DotAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[DotAttrs::kX][0];
  const Operand& y = inputs[DotAttrs::kY][0];
  RequireRank(x, "x", 1, 2);
  RequireShape(y, "y", x.meta().dims);
  return {{math::Sum(x * y, {-1}, {.dtype = x.dtype()})}};
}

OperandLists DecomposeAddmm(const AddmmAttrs& attrs, Inputs inputs) {
  const Operand& input = Floats(inputs[AddmmAttrs::kInput]);
  const Operand& x = inputs[AddmmAttrs::kX][0];
  const Operand& y = inputs[AddmmAttrs::kY][0];
  RequireRank(x, "x", 2, 2);
  RequireRank(y, "y", 2, 2);
  const Operand sum = Term(math::Matmul(x, y), attrs.alpha) + Term(input, attrs.beta);
  RequireShape(sum, "input", {x.meta().dim(0), y.meta().dim(1)});
  return {{sum}};
}

OperandLists DecomposeBoxCoder(const BoxCoderAttrs& attrs, Inputs inputs) {
  using A = BoxCoderAttrs;
  const bool encode = attrs.code_type == "encode_center_size";
  Require(encode || attrs.code_type == "decode_center_size",
          "code_type must be encode_center_size or decode_center_size, but is '", attrs.code_type,
          "'");
  Require(attrs.axis == 0 || attrs.axis == 1, "axis must be 0 or 1, but is ", attrs.axis);
  Require(attrs.variance.empty() || attrs.variance.size() == 4, "variance must be 4 numbers");
  Operand priors = Floats(inputs[A::kPriorBox]);
  Operand variance = math::First(inputs[A::kPriorBoxVar]);
  const Operand& target = inputs[A::kTargetBox][0];
  RequireRank(priors, "prior_box", 2, 2);
  const Dim count = priors.meta().dim(0);
  const Dim any = Dim::Unknown();
  RequireShape(priors, "prior_box", {any, 4});
  RequireShape(variance, "prior_box_var", {count, 4});
  if (encode) {
    RequireShape(target, "target_box", {any, 4});
  } else if (attrs.axis == 0) {
    RequireShape(target, "target_box", {any, count, 4});
  } else {
    RequireShape(target, "target_box", {count, any, 4});
    priors = math::Unsqueeze(priors, {1});
    if (variance) variance = math::Unsqueeze(variance, {1});
  }
  if (!variance) {
    variance = attrs.variance.empty()
                   ? Like(priors, 1)
                   : math::Cast(priors.emitter().Constant(Tensor::Of<double>(attrs.variance, {4})),
                                {.dtype = priors.dtype()});
  }

  const double edge = attrs.box_normalized ? 0 : 1;
  const auto pairs = [](const Operand& boxes) { return math::SplitWithNum(boxes, -1, {.num = 2}); };
  const OperandList prior = pairs(priors);
  const Operand size = prior[1] - prior[0] + edge;
  const Operand centre = prior[0] + (size * 0.5);
  if (encode) {
    const OperandList box = pairs(math::Unsqueeze(target, {1}));
    return {{math::Concat({((box[0] + box[1]) * 0.5 - centre) / size,
                           math::Log(math::Abs((box[1] - box[0] + edge) / size))},
                          -1) /
             variance}};
  }
  const OperandList offset = pairs(target * variance);
  const Operand moved = (offset[0] * size) + centre;
  const Operand half = math::Exp(offset[1]) * size * 0.5;
  return {{math::Concat({moved - half, moved + half - edge}, -1)}};
}

}  // namespace proa::phi
