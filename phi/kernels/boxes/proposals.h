// generate_proposals in both its forms, for any back end on the host. It leaves it to a `Ranking`
// to give an image's anchors best first; SortAll is the plain one.

#ifndef PROA_PHI_KERNELS_BOXES_PROPOSALS_H_
#define PROA_PHI_KERNELS_BOXES_PROPOSALS_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/boxes/overlap.h"
#include "proa/phi/kernels/boxes/suppression.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::phi::boxes {

// One image's part of the inputs.
template <typename T>
struct Anchors {
  int64_t size() const { return per_cell * cells; }

  // By the place of its score. Its row is that of the anchor, which counts by cell first.
  Detection<T> At(int64_t place) const {
    return {scores[place], 0, static_cast<int32_t>((place % cells * per_cell) + (place / cells))};
  }

  // The anchor in this row, moved by its deltas and clipped. Nothing if it is then too small.
  std::optional<std::array<T, 4>> Proposal(int64_t row) const {
    // No side grows more than 1000 / 16 times, so that exp cannot overflow.
    const auto most_growth = static_cast<T>(std::log(1000.0 / 16));
    const T* anchor = anchors + (4 * row);
    const auto delta = [&](int64_t i) {
      return variances[(4 * row) + i] *
             deltas[(((row % per_cell * 4) + i) * cells) + (row / per_cell)];
    };
    std::array<T, 4> box;
    // Across, and then down; the image's size has them the other way round.
    for (int axis = 0; axis < 2; ++axis) {
      const T extent = image[1 - axis];
      const T size = anchor[axis + 2] - anchor[axis] + last_pixel;
      const T centre = (delta(axis) * size) + (anchor[axis] + (size / 2));
      const T half = std::exp(std::min(delta(axis + 2), most_growth)) * size / 2;
      const auto clip = [&](T edge) { return std::max<T>(std::min(edge, extent - last_pixel), 0); };
      box[axis] = clip(centre - half);
      box[axis + 2] = clip(centre + half - last_pixel);
      const T span = box[axis + 2] - box[axis];
      const bool large = (span / scale) + last_pixel >= min_size;
      const bool inside = last_pixel == 0 || box[axis] + ((span + 1) / 2) <= extent;
      if (!large || !inside) return std::nullopt;
    }
    return box;
  }

  const T* scores;
  const T* deltas;
  const T* image;
  const T* anchors;
  const T* variances;
  int64_t per_cell;
  int64_t cells;
  T last_pixel;
  T min_size;
  T scale;  // Of the image, as far as min_size goes.
};

// Gives the anchors whose score is not NaN.
template <typename T>
class SortAll {
 public:
  SortAll(const Anchors<T>& anchors, Team& team) {
    for (int64_t place = 0; place < anchors.size(); ++place) {
      if (!std::isnan(anchors.scores[place])) sorted_.push_back(anchors.At(place));
    }
    std::ranges::sort(sorted_, Better());
  }

  std::optional<Detection<T>> Next() {
    return next_ < sorted_.size() ? std::optional(sorted_[next_++]) : std::nullopt;
  }

 private:
  std::vector<Detection<T>> sorted_;
  size_t next_ = 0;
};

// Adds one image's boxes and their scores, and counts them.
template <typename T, Overlaps<T> kOverlaps, typename Ranking, typename Attrs>
int32_t Propose(const Attrs& attrs, const Anchors<T>& anchors, Team& team, std::vector<T>& boxes,
                std::vector<T>& scores) {
  const bool suppress = attrs.nms_thresh > 0;
  const int64_t tries = attrs.pre_nms_top_n > 0 ? attrs.pre_nms_top_n : anchors.size();
  const int64_t wanted = suppress && attrs.post_nms_top_n > 0 ? attrs.post_nms_top_n : tries;
  GreedySuppression<T> suppression({kOverlaps, anchors.last_pixel}, attrs.nms_thresh, attrs.eta);
  Ranking ranking(anchors, team);
  int32_t count = 0;
  for (int64_t tried = 0; tried < tries && count < wanted; ++tried) {
    const std::optional<Detection<T>> next = ranking.Next();
    if (!next) break;
    const std::optional<std::array<T, 4>> box = anchors.Proposal(next->row);
    if (!box || (suppress && !suppression.Offer(box->data(), next->score))) continue;
    boxes.insert(boxes.end(), box->begin(), box->end());
    scores.push_back(next->score);
    ++count;
  }
  if (count > 0) return count;
  boxes.insert(boxes.end(), 4, T{0});
  scores.push_back(0);
  return 1;
}

// Both forms have their operands in one order.
template <typename T, Overlaps<T> kOverlaps, typename Ranking, typename Attrs>
absl::Status GenerateProposals(const Attrs& attrs, const KernelArgs& args) {
  using Slots = GenerateProposalsAttrs;
  constexpr bool kLegacy = std::is_same_v<Attrs, LegacyGenerateProposalsAttrs>;
  bool pixel_offset = true;
  if constexpr (!kLegacy) pixel_offset = attrs.pixel_offset;
  const TensorView& x = args.inputs[Slots::kScores];
  const TensorView& images = args.inputs[Slots::kImShape];
  const int64_t size = Product(x.shape.subspan(1));
  PROA_ASSIGN_OR_RETURN(const TensorView counts, args.Resize(Slots::kRpnRoisNum, {x.dim(0)}));
  std::vector<T> boxes;
  std::vector<T> scores;
  for (int64_t i = 0; i < x.dim(0); ++i) {
    const T* image = images.as<T>() + (i * images.dim(1));
    const Anchors<T> anchors{.scores = x.as<T>() + (i * size),
                             .deltas = args.inputs[Slots::kBboxDeltas].as<T>() + (4 * i * size),
                             .image = image,
                             .anchors = args.inputs[Slots::kAnchors].as<T>(),
                             .variances = args.inputs[Slots::kVariances].as<T>(),
                             .per_cell = x.dim(1),
                             .cells = x.dim(2) * x.dim(3),
                             .last_pixel = pixel_offset ? T{1} : T{0},
                             .min_size = std::max<T>(attrs.min_size, 1),
                             .scale = kLegacy ? image[2] : T{1}};
    counts.as<int32_t>()[i] =
        Propose<T, kOverlaps, Ranking>(attrs, anchors, args.team, boxes, scores);
  }
  const int64_t count = std::ssize(scores);
  PROA_ASSIGN_OR_RETURN(const TensorView rois, args.Resize(Slots::kRpnRois, {count, 4}));
  PROA_ASSIGN_OR_RETURN(const TensorView probs, args.Resize(Slots::kRpnRoiProbs, {count, 1}));
  std::ranges::copy(boxes, rois.as<T>());
  std::ranges::copy(scores, probs.as<T>());
  return absl::OkStatus();
}

}  // namespace proa::phi::boxes

#endif  // PROA_PHI_KERNELS_BOXES_PROPOSALS_H_
