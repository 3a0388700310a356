#include <string_view>

#include "proa/phi/ops/loss_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"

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

void RequireReduction(std::string_view reduction, bool batchmean) {
  Require(reduction == "none" || reduction == "sum" || reduction == "mean" ||
              (batchmean && reduction == "batchmean"),
          "reduction must be none, sum or mean, but is '", reduction, "'");
}

}  // namespace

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
  Require(attrs.epsilon >= 0 && attrs.epsilon <= 1, "epsilon must be from 0 to 1, but is ",
          attrs.epsilon);
  const Operand given = math::First(inputs[LabelSmoothAttrs::kPriorDist]);
  const Size classes = label.rank() == 0 ? Size(1) : Size(label, -1);
  const math::Ints row = label.rank() == 0 ? math::Ints() : math::Ints{classes};
  const Operand prior = given ? math::Reshape(given, row) : 1 / classes.As(label);
  return {{(label * (1.0 - attrs.epsilon)) + (prior * attrs.epsilon)}};
}

OperandLists DecomposeLogLoss(const LogLossAttrs& attrs, Inputs inputs) {
  const Operand& x = Floats(inputs[LogLossAttrs::kInput]);
  const Operand& label = inputs[LogLossAttrs::kLabel][0];
  if (x.meta().ranked) RequireShape(label, "label", x.meta().dims);
  return {{-(label * math::Log(x + attrs.epsilon)) -
           ((1 - label) * math::Log((1 - x) + attrs.epsilon))}};
}

OperandLists DecomposeHsigmoidLoss(const HsigmoidLossAttrs& attrs, Inputs inputs) {
  using A = HsigmoidLossAttrs;
  const Operand& x = Floats(inputs[A::kX]);
  const Operand& w = inputs[A::kW][0];
  const Operand bias = math::First(inputs[A::kBias]);
  RequireRank(x, "x", 2, 2);
  RequireShape(w, "w", {Dim::Unknown(), x.meta().dims[1]});
  Operand nodes = math::First(inputs[A::kPath]);
  Operand turns = math::First(inputs[A::kCode]);
  Require(!nodes == !turns, "path and code must be given together");
  if (nodes) {
    RequireShape(nodes, "path", {x.meta().dims[0], Dim::Unknown()});
    RequireShape(turns, "code", nodes.meta().dims);
  } else {
    Require(attrs.num_classes >= 2, "num_classes must be at least 2, but is ", attrs.num_classes);
    // Numbered from 1 at the root, a node's parent is half of it, and its last bit is the turn.
    const Operand label = math::Cast(inputs[A::kLabel][0], {.dtype = DType::kInt64});
    const Operand two = Like(label, 2);
    OperandList way = {math::Reshape(label, {Size(x, 0), 1}) + Like(label, attrs.num_classes)};
    for (int rest = attrs.num_classes - 1; rest > 1; rest /= 2) {
      way.push_back(math::FloorDivide(way.back(), two));
    }
    const Operand children = math::Concat(way, 1);
    nodes = math::FloorDivide(children, two) - Like(label, 1);
    turns = math::Remainder(children, two);
  }
  const Operand on_way = math::Cumsum(math::Cast(nodes < 0, {.dtype = DType::kInt64}), 1) <= 0;
  const Operand rows = math::Unsqueeze(Where(on_way, nodes, Like(nodes, 0)), {-1});
  Operand scores = math::Sum(math::GatherNd(w, rows) * math::Unsqueeze(x, {1}), {2});
  if (bias) scores = scores + math::GatherNd(composite::Flat(bias), rows);
  constexpr float kLimit = 40;  // Paddle's.
  scores = Where(on_way, math::Clip(scores, -kLimit, kLimit), Like(x, 0));
  const Operand soft = math::Softplus(scores, {.threshold = kLimit});
  const Operand losses = soft - Where(turns > 0, scores, Like(x, 0));
  return {{math::Sum(losses, {1}, {.keepdim = true})}, {soft}, {w}};
}

OperandLists DecomposeMarginCrossEntropy(const MarginCrossEntropyAttrs& attrs, Inputs inputs) {
  using A = MarginCrossEntropyAttrs;
  if (attrs.nranks != 1) throw Error(Unsupported("classes cannot be spread over processes"));
  const Operand& x = Floats(inputs[A::kLogits]);
  RequireRank(x, "logits", 2, 2);
  const Operand label = math::Reshape(inputs[A::kLabel][0], {Size(x, 0), 1});
  Operand own = math::TakeAlongAxis(x, label, {.axis = 1});
  if (attrs.margin1 != 1 || attrs.margin2 != 0) {
    own = math::Cos(math::Scale(math::Acos(own), attrs.margin1, {.bias = attrs.margin2}));
  }
  const Operand logits = math::PutAlongAxis(x, label, own - attrs.margin3, {.axis = 1});
  const auto result = math::CrossEntropyWithSoftmaxAll(logits * attrs.scale, label);
  return {{result.softmax}, {result.loss}};
}

OperandLists DecomposeCrossEntropyWithSoftmaxGrad(const CrossEntropyWithSoftmaxGradAttrs& attrs,
                                                  absl::Span<const OperandList> inputs) {
  using Attrs = CrossEntropyWithSoftmaxGradAttrs;
  const Operand softmax = math::First(inputs[Attrs::kSoftmax]);
  const Operand one = math::Like(softmax, 1);
  Operand target = math::First(inputs[Attrs::kLabel]);
  Operand grad = math::First(inputs[Attrs::kLossGrad]);
  if (!attrs.soft_label) {
    const Operand label = math::Cast(target, {.dtype = DType::kInt64});
    const Operand ignored = math::Equal(label, math::Like(label, attrs.ignore_index));
    const Operand zero = math::Like(softmax, 0);
    grad = math::Where(ignored, zero, grad);
    target = math::PutAlongAxis(math::FullLike(softmax, 0),
                                math::Where(ignored, math::Like(label, 0), label),
                                math::Where(ignored, zero, one), {.axis = attrs.axis});
  }
  if (attrs.use_softmax) return {{grad * (softmax - target)}};
  return {{-grad * target / math::Where(math::LogicalNot(target), one, softmax)}};
}

OperandLists DecomposeAccuracy(const AccuracyAttrs& attrs, Inputs inputs) {
  const Operand& indices = inputs[AccuracyAttrs::kIndices][0];
  const Operand& label = inputs[AccuracyAttrs::kLabel][0];
  RequireRank(indices, "indices", 2, 2);
  RequireShape(label, "label", {indices.meta().dims[0], 1});
  const Operand hits = math::Any(math::Equal(indices, label), {.axis = {1}});
  const Operand correct = math::Sum(hits, {}, {.dtype = DType::kInt32});
  const Operand total = Size(indices, 0).As(correct);
  const auto real = [](const Operand& count) {
    return math::Cast(count, {.dtype = DType::kFloat32});
  };
  return {{real(correct) / real(math::Maximum(total, Like(total, 1)))}, {correct}, {total}};
}

}  // namespace proa::phi
