#include <string_view>

#include "proa/phi/ops/detection_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Floats;
using composite::Inputs;
using composite::Require;
using composite::RequireRank;
using composite::RequireShape;
using math::Like;

}  // namespace

OperandLists DecomposeAffineChannel(const AffineChannelAttrs& attrs, Inputs inputs) {
  using A = AffineChannelAttrs;
  const Operand& x = Floats(inputs[A::kX]);
  RequireRank(x, "x", 2, kMaxRank);
  const bool first = attrs.data_layout == "NCHW";
  const auto by_channel = [&](int input, std::string_view name) {
    const Operand& vector = inputs[input][0];
    RequireShape(vector, name, {x.meta().dim(first ? 1 : x.rank() - 1)});
    return first ? math::AlongChannels(vector, x) : vector;
  };
  return {{(x * by_channel(A::kScale, "scale")) + by_channel(A::kBias, "bias")}};
}

OperandLists DecomposeBoxClip(const BoxClipAttrs& attrs, Inputs inputs) {
  const Operand& boxes = Floats(inputs[BoxClipAttrs::kInput]);
  const Operand& image = inputs[BoxClipAttrs::kImInfo][0];
  RequireRank(boxes, "input", 2, kMaxRank);
  Dims dims(boxes.rank(), Dim::Unknown());
  dims.back() = 4;
  RequireShape(boxes, "input", dims);
  // Paddle tells the boxes of several images apart by a LoD.
  RequireShape(image, "im_info", {1, 3});
  const OperandList info = math::SplitWithNum(image, 1, {.num = 3});
  const Operand sizes = math::Concat({info[1], info[0], info[1], info[0]}, 1) / info[2];
  const Operand last = math::Floor(sizes + 0.5) - 1;
  return {{math::Maximum(math::Minimum(boxes, last), Like(boxes, 0))}};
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
