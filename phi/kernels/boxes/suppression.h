// The two ways in which better boxes suppress worse ones. Each class here is offered boxes, best
// first, and says at once what becomes of each. So a caller may stop as soon as it has enough.

#ifndef PROA_PHI_KERNELS_BOXES_SUPPRESSION_H_
#define PROA_PHI_KERNELS_BOXES_SUPPRESSION_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/kernels/boxes/overlap.h"

namespace proa::phi::boxes {

// A score, with its class and the row of its box.
template <typename T>
struct Detection {
  T score;  // Never NaN, which would break the order.
  int32_t label;
  int32_t row;
};

struct Better {
  template <typename T>
  bool operator()(const Detection<T>& a, const Detection<T>& b) const {
    if (a.score != b.score) return a.score > b.score;
    return a.label != b.label ? a.label < b.label : a.row < b.row;
  }
};

// Drops a box that overlaps a survivor by more than a threshold.
template <typename T, typename Shapes = Rectangles<T>>
class GreedySuppression {
 public:
  // Each survivor multiplies a threshold above 0.5 by `eta`, if that is below 1.
  GreedySuppression(Shapes none, float threshold, float eta)
      : survivors_(std::move(none)), first_threshold_(threshold), eta_(eta) {}

  // Starts again. That many offers then allocate nothing.
  void Reset(int64_t offers) {
    survivors_.Reset(offers);
    threshold_ = first_threshold_;
  }

  // The score, if the box survives.
  std::optional<T> Offer(const T* box, T score) {
    if (!survivors_.empty() && survivors_.GreatestOverlap(box) > threshold_) return std::nullopt;
    survivors_.Add(box);
    if (eta_ < 1 && threshold_ > 0.5) threshold_ *= eta_;
    return score;
  }

  // The most that this score, or a lower one, can become.
  static T Ceiling(T score) { return score; }

 private:
  Shapes survivors_;
  T first_threshold_;
  T threshold_ = first_threshold_;
  float eta_;
};

// Lowers a box's score by its overlap with each better one, but by less where that one is itself
// overlapped (Wang et al., SOLOv2). Its functions are as above.
template <typename T>
class MatrixSuppression {
 public:
  // The decay is linear unless it has a `sigma`, which is not negative.
  MatrixSuppression(Rectangles<T> none, std::optional<float> sigma, float threshold)
      : better_(std::move(none)), sigma_(sigma), threshold_(threshold) {}

  void Reset(int64_t offers) {
    better_.Reset(offers);
    for (std::vector<T>* list : {&most_, &each_}) {
      list->clear();
      list->reserve(offers);
    }
  }

  std::optional<T> Offer(const T* box, T score) {
    each_.resize(most_.size());
    const T most = better_.GreatestOverlap(box, each_.data());
    T factor = 1;
    for (size_t i = 0; i < most_.size(); ++i) {
      if (each_[i] > most_[i]) factor = std::min(factor, Decay(each_[i], most_[i]));
    }
    better_.Add(box);
    most_.push_back(most);
    const T lowered = factor * score;
    return lowered > threshold_ ? std::optional(lowered) : std::nullopt;
  }

  // A negative score decays upward.
  static T Ceiling(T score) { return std::max<T>(score, 0); }

 private:
  // From 0 to 1, as the overlap is the greater.
  T Decay(T overlap, T most) const {
    if (sigma_) return std::exp(((most * most) - (overlap * overlap)) * *sigma_);
    return overlap >= 1 ? 0 : static_cast<T>((1.0 - overlap) / (1.0 - most));
  }

  Rectangles<T> better_;
  std::optional<float> sigma_;
  T threshold_;
  std::vector<T> most_;  // Of each better box, its greatest overlap with one before it.
  std::vector<T> each_;
};

}  // namespace proa::phi::boxes

#endif  // PROA_PHI_KERNELS_BOXES_SUPPRESSION_H_
