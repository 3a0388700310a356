// YOLOv3's loss. Places and sizes are shares of the image, with x and y along the last axis.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "proa/phi/ops/detection_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::At;
using composite::Iota;
using composite::Size;
using math::Like;
using math::Where;

Operand Part(const Operand& x, int64_t first, int64_t end) {
  return math::Slice(x, {first}, {end}, {.axes = {x.rank() - 1}, .infer_flags = {1}});
}

Operand Area(const Operand& sizes) { return At(sizes, -1, 0) * At(sizes, -1, 1); }

// Intersection over union, of boxes that broadcast.
Operand Overlap(const Operand& centre, const Operand& size, const Operand& other_centre,
                const Operand& other_size) {
  const Operand near = math::Maximum(centre - (size * 0.5), other_centre - (other_size * 0.5));
  const Operand far = math::Minimum(centre + (size * 0.5), other_centre + (other_size * 0.5));
  const Operand shared = Area(math::Relu(far - near));
  return shared / (Area(size) + Area(other_size) - shared);
}

Operand CrossEntropy(const Operand& logit, const Operand& label) {
  return -math::Logsigmoid(-logit) - (logit * label);
}

Operand Integers(Emitter& emitter, const std::vector<int64_t>& numbers) {
  return math::Joined(emitter, numbers);
}

Operand Rows(const Operand& table, const Operand& indices) {
  return math::GatherNd(table, math::Unsqueeze(indices, {-1}));
}

}  // namespace

OperandLists DecomposeYoloLoss(const YoloLossAttrs& attrs, composite::Inputs inputs) {
  using A = YoloLossAttrs;
  const Operand& x = composite::Floats(inputs[A::kX]);
  const Operand& truth = inputs[A::kGtBox][0];
  const Operand& label = inputs[A::kGtLabel][0];
  const Operand given_score = math::First(inputs[A::kGtScore]);
  const int64_t kinds = std::ssize(attrs.anchors) / 2;
  const int64_t own = std::ssize(attrs.anchor_mask);
  composite::Require(kinds > 0 && own > 0, "anchors and anchor_mask must not be empty");
  composite::RequireNumbers(attrs.anchors, "anchors", 2 * kinds, 1);
  composite::RequireNumbers({attrs.class_num, attrs.downsample_ratio},
                            "class_num and downsample_ratio", 2, 1);
  std::vector<int64_t> place_in_mask(kinds, -1);
  for (int64_t i = own - 1; i >= 0; --i) {
    const int64_t kind = attrs.anchor_mask[i];
    composite::Require(kind >= 0 && kind < kinds, "anchor_mask has ", kind, ", but there are ",
                       kinds, " anchors");
    place_in_mask[kind] = i;
  }
  const int64_t fields = int64_t{5} + attrs.class_num;
  composite::RequireShape(x, "x", {Dim::Unknown(), own * fields, Dim::Unknown(), Dim::Unknown()});
  composite::RequireShape(truth, "gt_box", {x.meta().dims[0], Dim::Unknown(), 4});
  const Dims per_box = {x.meta().dims[0], truth.meta().dims[1]};
  composite::RequireShape(label, "gt_label", per_box);
  composite::RequireShape(given_score, "gt_score", per_box);

  Emitter& emitter = x.emitter();
  const auto real = [&](const Operand& each) { return math::Cast(each, {.dtype = x.dtype()}); };
  const Size batch(x, 0);
  const Size height(x, 2);
  const Size width(x, 3);
  const Size cells = height * width * own;
  const Operand grid = real(math::Joined(emitter, {width, height}));
  const Operand anchors = real(math::Reshape(Integers(emitter, attrs.anchors), {kinds, 2})) /
                          (grid * attrs.downsample_ratio);
  // [batch, cells, fields], where a cell is an anchor, a row and a column.
  const Operand head = math::Reshape(
      composite::MoveAxis(math::Reshape(x, {batch, own, fields, height, width}), 2, 4),
      {batch, cells, fields});

  // What each cell predicts, and whether that is so near a true box that it is not held against it.
  const Operand numbers = Iota(emitter, cells);
  const Operand lines = math::FloorDivide(numbers, width.As(numbers));
  const Operand corners = math::Stack(
      {math::Remainder(numbers, width.As(numbers)), math::Remainder(lines, height.As(numbers))},
      {.axis = 1});
  const Operand offsets = math::Scale(math::Sigmoid(Part(head, 0, 2)), attrs.scale_x_y,
                                      {.bias = (1 - attrs.scale_x_y) / 2.0});
  const Operand kind_of_cell =
      Rows(Integers(emitter, attrs.anchor_mask), math::FloorDivide(lines, height.As(numbers)));
  const Operand centre = Part(truth, 0, 2);
  const Operand size = Part(truth, 2, 4);
  constexpr double kLeastSize = 1e-6;
  const Operand is_box = math::All(size >= kLeastSize, {.axis = {2}});
  const Operand overlaps =
      Overlap(math::Unsqueeze((real(corners) + offsets) / grid, {2}),
              math::Unsqueeze(math::Exp(Part(head, 2, 4)) * Rows(anchors, kind_of_cell), {2}),
              math::Unsqueeze(centre, {1}), math::Unsqueeze(size, {1}));
  const Operand is_near =
      math::Any(math::LogicalAnd(overlaps > attrs.ignore_thresh, math::Unsqueeze(is_box, {1})),
                {.axis = {2}});

  // The cell whose task each true box is.
  const Operand zero = Like(x, 0);
  const Operand kind = math::Argmax(Overlap(zero, math::Unsqueeze(size, {2}), zero, anchors), 2);
  const Operand match = Where(is_box, Rows(Integers(emitter, place_in_mask), kind), Like(kind, -1));
  const Operand is_task = match >= 0;
  const Operand corner = math::Maximum(math::Minimum(math::Floor(centre * grid), grid - 1), zero);
  const Operand whole = math::Cast(corner, {.dtype = DType::kInt64});
  const Operand cell =
      (((match * height.As(kind)) + At(whole, 2, 1)) * width.As(kind)) + At(whole, 2, 0);
  const Operand picked =
      math::TakeAlongAxis(head,
                          math::Expand(math::Unsqueeze(Where(is_task, cell, Like(cell, 0)), {2}),
                                       {batch, Size(truth, 1), fields}),
                          {.axis = 1});

  const Operand logs = math::Log(math::Maximum(size, Like(x, kLeastSize)) / Rows(anchors, kind));
  const Operand misplaced = math::Sum(CrossEntropy(Part(picked, 0, 2), (centre * grid) - corner) +
                                          math::Abs(Part(picked, 2, 4) - logs),
                                      {2});
  constexpr int kLeastSmoothedClasses = 40;  // Paddle's.
  const double doubt =
      attrs.use_label_smooth ? 1.0 / std::max(attrs.class_num, kLeastSmoothedClasses) : 0;
  const Operand is_class =
      math::Equal(math::Unsqueeze(label, {2}), Iota(emitter, attrs.class_num, label.dtype()));
  const Operand misnamed = math::Sum(
      CrossEntropy(Part(picked, 5, fields), Where(is_class, Like(x, 1 - doubt), Like(x, doubt))),
      {2});
  const Operand score = given_score ? given_score : math::FullLike(misnamed, 1);
  const Operand of_boxes =
      Where(is_task, ((misplaced * (2 - Area(size))) + misnamed) * score, zero);

  // A box that is no cell's task writes to one more cell, which is dropped.
  const Operand marks = math::Pad(Where(is_near, Like(x, -1), zero), 0, {.paddings = {0, 0, 0, 1}});
  const Operand objectness = Part(
      math::PutAlongAxis(marks, Where(is_task, cell, cells.As(cell)), score, {.axis = 1}), 0, -1);
  const Operand logit = At(head, 2, 4);
  constexpr double kLeastScore = 1e-5;
  const Operand of_cells = Where(objectness > kLeastScore, -math::Logsigmoid(logit) * objectness,
                                 Where(objectness < -0.5, zero, -math::Logsigmoid(-logit)));
  return {{math::Sum(of_boxes, {1}) + math::Sum(of_cells, {1})},
          {math::Reshape(objectness, {batch, own, height, width})},
          {math::Cast(match, {.dtype = DType::kInt32})}};
}

}  // namespace proa::phi
