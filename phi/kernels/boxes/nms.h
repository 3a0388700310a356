// nms, multiclass_nms3 and matrix_nms, for any back end on the host. The last two leave it to a
// `Select` to find each image's best survivors; EveryClass is the plain one.

#ifndef PROA_PHI_KERNELS_BOXES_NMS_H_
#define PROA_PHI_KERNELS_BOXES_NMS_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/boxes/box_counts.h"
#include "proa/phi/kernels/boxes/overlap.h"
#include "proa/phi/kernels/boxes/polygon.h"
#include "proa/phi/kernels/boxes/suppression.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::phi::boxes {

template <typename T, Overlaps<T> kOverlaps>
absl::Status Nms(const NmsAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[NmsAttrs::kX];
  GreedySuppression<T> suppression({kOverlaps, 0}, attrs.threshold, 1);
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < x.dim(0); ++i) {
    if (suppression.Offer(x.as<T>() + (4 * i), 0)) kept.push_back(i);
  }
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(NmsAttrs::kOut, {std::ssize(kept)}));
  std::ranges::copy(kept, out.as<int64_t>());
  return absl::OkStatus();
}

// The candidates of one image, in either form of the inputs, and which of them are wanted.
template <typename T>
struct Candidates {
  // The image's classes * count scores.
  const T* image_scores() const { return scores + (first * classes); }

  // By its place among those.
  Detection<T> At(int64_t place) const {
    const int64_t label = boxes_by_class ? place % classes : place / count;
    const int64_t row = boxes_by_class ? (first * classes) + place : first + (place % count);
    return {image_scores()[place], static_cast<int32_t>(label), static_cast<int32_t>(row)};
  }
  int64_t PlaceOf(int64_t label, int64_t box) const {
    return boxes_by_class ? (box * classes) + label : (label * count) + box;
  }
  const T* BoxOf(const Detection<T>& detection) const { return boxes + (numbers * detection.row); }
  // The most boxes of one class that take part.
  int64_t offers() const { return nms_top_k < 0 ? count : std::min(count, nms_top_k); }

  const T* boxes;
  int64_t numbers;  // Of one box.
  const T* scores;
  bool boxes_by_class;
  int64_t classes;
  float score_threshold;
  int64_t nms_top_k;
  int64_t keep_top_k;
  int64_t background_label;
  int64_t first = 0;  // Box.
  int64_t count = 0;  // Of boxes.
};

// Suppresses each class in full, and then takes the best. The result is in no order.
struct EveryClass {
  // The scores that are worth a thread.
  static constexpr int64_t kGrain = 8192;

  template <typename T, typename Suppression>
  static std::vector<Detection<T>> Select(const Candidates<T>& image, const Suppression& fresh,
                                          Team& team) {
    std::vector<Detection<T>> room(image.classes * image.count);
    std::vector<int64_t> counts(image.classes);
    // A task must not throw, so all memory is taken here.
    std::vector<Suppression> by_task(team.size(), fresh);
    for (Suppression& suppression : by_task) suppression.Reset(image.offers());
    team.ParallelFor(
        image.classes, kGrain / image.count, [&](int64_t begin, int64_t end, int task) {
          for (int64_t label = begin; label < end; ++label) {
            if (label == image.background_label) continue;
            counts[label] = SuppressClass(image, label, by_task[task], &room[label * image.count]);
          }
        });
    std::vector<Detection<T>> kept;
    for (int64_t label = 0; label < image.classes; ++label) {
      const auto start = room.begin() + (label * image.count);
      kept.insert(kept.end(), start, start + counts[label]);
    }
    if (image.keep_top_k >= 0 && std::ssize(kept) > image.keep_top_k) {
      std::nth_element(kept.begin(), kept.begin() + image.keep_top_k, kept.end(), Better());
      kept.resize(image.keep_top_k);
    }
    return kept;
  }

  // Leaves one class's survivors at the start of `room`, and counts them.
  template <typename T, typename Suppression>
  static int64_t SuppressClass(const Candidates<T>& image, int64_t label, Suppression& suppression,
                               Detection<T>* room) {
    int64_t count = 0;
    for (int64_t box = 0; box < image.count; ++box) {
      const int64_t place = image.PlaceOf(label, box);
      if (image.image_scores()[place] > image.score_threshold) room[count++] = image.At(place);
    }
    const int64_t best = std::min(count, image.offers());
    std::nth_element(room, room + best, room + count, Better());
    std::sort(room, room + best, Better());
    suppression.Reset(best);
    int64_t kept = 0;
    for (int64_t i = 0; i < best; ++i) {
      if (const std::optional<T> score = suppression.Offer(image.BoxOf(room[i]), room[i].score)) {
        room[kept++] = {*score, room[i].label, room[i].row};
      }
    }
    return kept;
  }
};

// Both ops have their operands in one order. `counts` is rois_num or null, and `before` orders an
// image's rows.
template <typename T, typename Selector, typename Attrs, typename Suppression, typename Order>
absl::Status SuppressImages(const Attrs& attrs, const KernelArgs& args, const TensorView* counts,
                            const Suppression& fresh, Order before) {
  using Slots = MulticlassNms3Attrs;
  const TensorView& scores = args.inputs[Slots::kScores];
  Candidates<T> image{.boxes = args.inputs[Slots::kBboxes].as<T>(),
                      .numbers = args.inputs[Slots::kBboxes].dim(2),
                      .scores = scores.as<T>(),
                      .boxes_by_class = scores.rank() == 2,
                      .classes = scores.dim(1),
                      .score_threshold = attrs.score_threshold,
                      .nms_top_k = attrs.nms_top_k,
                      .keep_top_k = attrs.keep_top_k,
                      .background_label = attrs.background_label};
  int64_t images = scores.dim(0);
  std::vector<int64_t> starts;
  if (image.boxes_by_class) {
    PROA_ASSIGN_OR_RETURN(starts, BoxStarts(counts, "rois_num", scores.dim(0)));
    images = std::ssize(starts) - 1;
  }
  PROA_ASSIGN_OR_RETURN(const TensorView found, args.Resize(Slots::kNmsRoisNum, {images}));
  std::vector<Detection<T>> all;
  for (int64_t i = 0; i < images; ++i) {
    image.first = image.boxes_by_class ? starts[i] : i * scores.dim(2);
    image.count = image.boxes_by_class ? starts[i + 1] - starts[i] : scores.dim(2);
    std::vector<Detection<T>> kept;
    if (image.count > 0 && image.classes > 0) kept = Selector::Select(image, fresh, args.team);
    std::ranges::sort(kept, before);
    all.insert(all.end(), kept.begin(), kept.end());
    found.as<int32_t>()[i] = static_cast<int32_t>(kept.size());
  }
  const int64_t width = 2 + image.numbers;
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(Slots::kOut, {std::ssize(all), width}));
  PROA_ASSIGN_OR_RETURN(const TensorView index, args.Resize(Slots::kIndex, {std::ssize(all), 1}));
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    T* row = out.as<T>() + (width * i);
    row[0] = static_cast<T>(all[i].label);
    row[1] = all[i].score;
    std::copy_n(image.BoxOf(all[i]), image.numbers, row + 2);
    index.as<int32_t>()[i] = all[i].row;
  }
  return absl::OkStatus();
}

template <typename T, Overlaps<T> kOverlaps, typename Selector>
absl::Status MulticlassNms(const MulticlassNms3Attrs& attrs, const KernelArgs& args) {
  using Attrs = MulticlassNms3Attrs;
  const bool boxes_by_class = args.inputs[Attrs::kScores].rank() == 2;
  // Paddle's order: by class, and then by score if classes share boxes, and by row if not.
  const auto before = [&](const Detection<T>& a, const Detection<T>& b) {
    if (a.label != b.label) return a.label < b.label;
    return boxes_by_class ? a.row < b.row : Better()(a, b);
  };
  const auto suppress = [&]<typename Shapes>(const Shapes& none) {
    const GreedySuppression<T, Shapes> fresh(none, attrs.nms_threshold, attrs.nms_eta);
    return SuppressImages<T, Selector>(attrs, args, args.inputs.optional(Attrs::kRoisNum), fresh,
                                       before);
  };
  const int64_t numbers = args.inputs[Attrs::kBboxes].dim(2);
  if (numbers != 4) return suppress(Polygons<T>(numbers));
  return suppress(Rectangles<T>(kOverlaps, attrs.normalized ? 0 : 1));
}

template <typename T, Overlaps<T> kOverlaps, typename Selector>
absl::Status MatrixNms(const MatrixNmsAttrs& attrs, const KernelArgs& args) {
  const MatrixSuppression<T> fresh(
      Rectangles<T>(kOverlaps, attrs.normalized ? 0 : 1),
      attrs.use_gaussian ? std::optional<float>(attrs.gaussian_sigma) : std::nullopt,
      attrs.post_threshold);
  return SuppressImages<T, Selector>(attrs, args, nullptr, fresh, Better());
}

}  // namespace proa::phi::boxes

#endif  // PROA_PHI_KERNELS_BOXES_NMS_H_
