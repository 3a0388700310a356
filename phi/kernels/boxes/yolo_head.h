#ifndef PROA_PHI_KERNELS_BOXES_YOLO_HEAD_H_
#define PROA_PHI_KERNELS_BOXES_YOLO_HEAD_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "proa/phi/core/kernel.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::phi::boxes {

// yolo_box's operands. A box is known by its row in the outputs, counted through all images.
template <typename T>
class YoloHead {
 public:
  YoloHead(const YoloBoxAttrs& attrs, const KernelArgs& args)
      : attrs_(attrs),
        x_(args.inputs[YoloBoxAttrs::kX]),
        sizes_(args.inputs[YoloBoxAttrs::kImgSize]),
        boxes_(args.outputs[YoloBoxAttrs::kBoxes].as<T>()),
        scores_(args.outputs[YoloBoxAttrs::kScores].as<T>()),
        anchors_(std::ssize(attrs.anchors) / 2),
        cells_(x_.dim(2) * x_.dim(3)) {}

  static T Sigmoid(T x) { return 1 / (1 + std::exp(-x)); }

  // The boxes of one anchor of one image are adjacent, one for each cell.
  int64_t cells() const { return cells_; }
  int64_t size() const { return x_.dim(0) * anchors_ * cells_; }

  // That of the first class. Each further class is cells() later.
  const T* ClassLogits(int64_t row) const { return Entries(row) + (5 * cells_); }
  T* Scores(int64_t row) const { return scores_ + (row * attrs_.class_num); }

  // Writes the box, and gives its confidence unless that is too low.
  std::optional<T> Decode(int64_t row) const {
    const T* entries = Entries(row);
    const int64_t image = row / cells_ / anchors_;
    const int64_t anchor = row / cells_ % anchors_;
    const int64_t cell = row % cells_;
    T* box = boxes_ + (4 * row);
    T confidence = Sigmoid(entries[4 * cells_]);
    if (attrs_.iou_aware) {
      const T share = attrs_.iou_aware_factor;
      const T iou = Sigmoid(x_.as<T>()[(((image * x_.dim(1)) + anchor) * cells_) + cell]);
      confidence = std::pow(confidence, 1 - share) * std::pow(iou, share);
    }
    if (confidence < attrs_.conf_thresh) {
      std::fill_n(box, 4, 0);
      return std::nullopt;
    }
    // Across, and then down; img_size has them the other way round.
    for (int axis = 0; axis < 2; ++axis) {
      const T extent = sizes_.ScalarAt((2 * image) + 1 - axis).as<T>();
      const T cell_size = extent / static_cast<T>(x_.dim(3 - axis));
      const auto index = static_cast<T>(axis == 0 ? cell % x_.dim(3) : cell / x_.dim(3));
      const T half = 0.5;
      const T centre =
          (index + half + ((Sigmoid(entries[axis * cells_]) - half) * attrs_.scale_x_y)) *
          cell_size;
      const T size = std::exp(entries[(2 + axis) * cells_]) *
                     static_cast<T>(attrs_.anchors[(2 * anchor) + axis]) * cell_size /
                     static_cast<T>(attrs_.downsample_ratio);
      box[axis] = centre - (size / 2);
      box[axis + 2] = centre + (size / 2);
      if (!attrs_.clip_bbox) continue;
      box[axis] = std::fmax(box[axis], T{0});
      box[axis + 2] = std::fmin(box[axis + 2], extent - 1);
    }
    return confidence;
  }

 private:
  // The box's first channel.
  const T* Entries(int64_t row) const {
    const int64_t plane = row / cells_;
    const int64_t channel =
        (attrs_.iou_aware ? anchors_ : 0) + (plane % anchors_ * (int64_t{5} + attrs_.class_num));
    return x_.as<T>() + (((plane / anchors_ * x_.dim(1)) + channel) * cells_) + (row % cells_);
  }

  const YoloBoxAttrs& attrs_;
  TensorView x_;
  TensorView sizes_;
  T* boxes_;
  T* scores_;
  int64_t anchors_;
  int64_t cells_;
};

}  // namespace proa::phi::boxes

#endif  // PROA_PHI_KERNELS_BOXES_YOLO_HEAD_H_
