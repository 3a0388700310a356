#include "proa/phi/kernels/reference/detection/nms.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/detection/box_counts.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::phi::reference {
namespace {

// The scores that are worth a thread.
constexpr int64_t kGrain = 8192;

// `last_pixel` is 1 if a box includes its right and bottom edges, and otherwise 0. Boxes that share
// no area give 0, even if they have none themselves, or are inside out or NaN.
template <typename T>
T IntersectionOverUnion(const T* a, const T* b, T last_pixel) {
  const T across = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const T down = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  if (across < 0 || down < 0) return 0;
  const auto area = [&](const T* box) {
    return (box[2] - box[0] + last_pixel) * (box[3] - box[1] + last_pixel);
  };
  const T shared = (across + last_pixel) * (down + last_pixel);
  const T either = area(a) + area(b) - shared;
  return either > 0 ? shared / either : 0;
}

template <typename T>
absl::Status Nms(const NmsAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[NmsAttrs::kX];
  const T* boxes = x.as<T>();
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < x.dim(0); ++i) {
    const auto hides = [&](int64_t other) {
      return IntersectionOverUnion<T>(boxes + (4 * i), boxes + (4 * other), 0) > attrs.threshold;
    };
    if (std::ranges::none_of(kept, hides)) kept.push_back(i);
  }
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(NmsAttrs::kOut, {std::ssize(kept)}));
  std::ranges::copy(kept, out.as<int64_t>());
  return absl::OkStatus();
}

template <typename T>
struct Detection {
  T score;  // Never NaN, which would break the order.
  int32_t label;
  int32_t row;  // In bboxes.
};

template <typename T>
bool IsBetter(const Detection<T>& a, const Detection<T>& b) {
  if (a.score != b.score) return a.score > b.score;
  return a.label != b.label ? a.label < b.label : a.row < b.row;
}

// The candidates of one image, in either form of the inputs.
template <typename T>
struct Candidates {
  Detection<T> At(int64_t label, int64_t box) const {
    const int64_t row = boxes_by_class ? ((first + box) * classes) + label : first + box;
    return {scores[boxes_by_class ? row : (first * classes) + (label * count) + box],
            static_cast<int32_t>(label), static_cast<int32_t>(row)};
  }
  const T* BoxOf(const Detection<T>& detection) const {
    return boxes + (int64_t{4} * detection.row);
  }

  const T* boxes;
  const T* scores;
  bool boxes_by_class;
  int64_t classes;
  int64_t first = 0;
  int64_t count = 0;
};

// Leaves one class's survivors at the start of `room`, best first, and counts them.
template <typename T>
int64_t SuppressClass(const MulticlassNms3Attrs& attrs, const Candidates<T>& image, int64_t label,
                      Detection<T>* room) {
  int64_t count = 0;
  for (int64_t box = 0; box < image.count; ++box) {
    room[count] = image.At(label, box);
    if (room[count].score > attrs.score_threshold) ++count;
  }
  const int64_t best = attrs.nms_top_k < 0 ? count : std::min<int64_t>(count, attrs.nms_top_k);
  std::partial_sort(room, room + best, room + count, IsBetter<T>);
  T threshold = attrs.nms_threshold;
  int64_t kept = 0;
  for (int64_t i = 0; i < best; ++i) {
    const auto hides = [&](const Detection<T>& other) {
      return IntersectionOverUnion<T>(image.BoxOf(room[i]), image.BoxOf(other),
                                      attrs.normalized ? 0 : 1) > threshold;
    };
    if (std::any_of(room, room + kept, hides)) continue;
    room[kept++] = room[i];
    if (attrs.nms_eta < 1 && threshold > 0.5) threshold *= attrs.nms_eta;
  }
  return kept;
}

// In Paddle's order: by class, and then by score if classes share boxes, and by row if not.
template <typename T>
std::vector<Detection<T>> SuppressImage(const MulticlassNms3Attrs& attrs,
                                        const Candidates<T>& image, Team& team) {
  if (image.count == 0) return {};
  std::vector<Detection<T>> room(image.classes * image.count);
  std::vector<int64_t> counts(image.classes);
  team.ParallelFor(image.classes, kGrain / image.count, [&](int64_t begin, int64_t end, int) {
    for (int64_t label = begin; label < end; ++label) {
      if (label == attrs.background_label) continue;
      counts[label] = SuppressClass(attrs, image, label, &room[label * image.count]);
    }
  });
  std::vector<Detection<T>> kept;
  for (int64_t label = 0; label < image.classes; ++label) {
    const auto start = room.begin() + (label * image.count);
    kept.insert(kept.end(), start, start + counts[label]);
  }
  if (attrs.keep_top_k >= 0 && std::ssize(kept) > attrs.keep_top_k) {
    std::partial_sort(kept.begin(), kept.begin() + attrs.keep_top_k, kept.end(), IsBetter<T>);
    kept.resize(attrs.keep_top_k);
  }
  std::ranges::sort(kept, [&](const Detection<T>& a, const Detection<T>& b) {
    if (a.label != b.label) return a.label < b.label;
    return image.boxes_by_class ? a.row < b.row : IsBetter(a, b);
  });
  return kept;
}

template <typename T>
absl::Status MulticlassNms(const MulticlassNms3Attrs& attrs, const KernelArgs& args) {
  using Attrs = MulticlassNms3Attrs;
  const TensorView& scores = args.inputs[Attrs::kScores];
  Candidates<T> image{args.inputs[Attrs::kBboxes].as<T>(), scores.as<T>(), scores.rank() == 2,
                      scores.dim(1)};
  int64_t images = scores.dim(0);
  std::vector<int64_t> starts;
  if (image.boxes_by_class) {
    PROA_ASSIGN_OR_RETURN(
        starts, BoxStarts(args.inputs.optional(Attrs::kRoisNum), "rois_num", scores.dim(0)));
    images = std::ssize(starts) - 1;
  }
  PROA_ASSIGN_OR_RETURN(const TensorView counts, args.Resize(Attrs::kNmsRoisNum, {images}));
  std::vector<Detection<T>> all;
  for (int64_t i = 0; i < images; ++i) {
    image.first = image.boxes_by_class ? starts[i] : i * scores.dim(2);
    image.count = image.boxes_by_class ? starts[i + 1] - starts[i] : scores.dim(2);
    const std::vector<Detection<T>> kept = SuppressImage(attrs, image, args.team);
    all.insert(all.end(), kept.begin(), kept.end());
    counts.as<int32_t>()[i] = static_cast<int32_t>(kept.size());
  }
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(Attrs::kOut, {std::ssize(all), 6}));
  PROA_ASSIGN_OR_RETURN(const TensorView index, args.Resize(Attrs::kIndex, {std::ssize(all), 1}));
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    T* row = out.as<T>() + (6 * i);
    row[0] = static_cast<T>(all[i].label);
    row[1] = all[i].score;
    std::copy_n(image.BoxOf(all[i]), 4, row + 2);
    index.as<int32_t>()[i] = all[i].row;
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterNmsKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, Nms<T>);
    registry.Add({.dtype = kDTypeOf<T>}, MulticlassNms<T>);
  });
}

}  // namespace proa::phi::reference
