// How much boxes overlap.

#ifndef PROA_PHI_KERNELS_BOXES_OVERLAP_H_
#define PROA_PHI_KERNELS_BOXES_OVERLAP_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace proa::phi::boxes {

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

// Boxes with each edge in an array of its own, so that a vector holds that edge of several.
template <typename T>
struct BoxList {
  int64_t size() const { return std::ssize(edges[0]); }
  void Add(const T* box) {
    for (int i = 0; i < 4; ++i) edges[i].push_back(box[i]);
  }
  // Empties it. That many can then be added with no allocation.
  void Reset(int64_t capacity) {
    for (std::vector<T>& edge : edges) {
      edge.clear();
      edge.reserve(capacity);
    }
  }

  std::array<std::vector<T>, 4> edges;
};

// Gives the greatest IntersectionOverUnion of a box with those of a list, or 0. Unless `each` is
// null, it receives them all. This is the step that a back end may do its own way.
template <typename T>
using Overlaps = T (*)(const BoxList<T>& list, const T* box, T last_pixel, T* each);

template <typename T>
T PlainOverlaps(const BoxList<T>& list, const T* box, T last_pixel, T* each) {
  const auto& [left, top, right, bottom] = list.edges;
  T greatest = 0;
  for (int64_t i = 0; i < list.size(); ++i) {
    const std::array<T, 4> other = {left[i], top[i], right[i], bottom[i]};
    const T overlap = IntersectionOverUnion(box, other.data(), last_pixel);
    if (each != nullptr) each[i] = overlap;
    greatest = std::max(greatest, overlap);
  }
  return greatest;
}

// A set of boxes, which others are measured against.
template <typename T>
class Rectangles {
 public:
  Rectangles(Overlaps<T> overlaps, T last_pixel) : overlaps_(overlaps), last_pixel_(last_pixel) {}

  bool empty() const { return list_.size() == 0; }
  void Add(const T* box) { list_.Add(box); }
  void Reset(int64_t capacity) { list_.Reset(capacity); }

  T GreatestOverlap(const T* box, T* each = nullptr) const {
    return overlaps_(list_, box, last_pixel_, each);
  }

 private:
  Overlaps<T> overlaps_;
  T last_pixel_;
  BoxList<T> list_;
};

}  // namespace proa::phi::boxes

#endif  // PROA_PHI_KERNELS_BOXES_OVERLAP_H_
