// The boxes of rotated detectors, which are polygons.

#ifndef PROA_PHI_KERNELS_BOXES_POLYGON_H_
#define PROA_PHI_KERNELS_BOXES_POLYGON_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace proa::phi::boxes {

// Its sides do not cross, but it need not be convex, and may wind either way.
class Polygon {
 public:
  using Point = std::array<double, 2>;
  static constexpr int kMaxCorners = 16;

  // An x and a y for each of 3 to kMaxCorners corners.
  template <typename T>
  explicit Polygon(absl::Span<const T> numbers) : count_(static_cast<int>(numbers.size() / 2)) {
    for (int i = 0; i < count_; ++i) corners_[i] = {numbers[2 * i], numbers[(2 * i) + 1]};
    Measure();
  }

  // 0 if either has no area, or a corner that is not finite.
  double IntersectionOverUnion(const Polygon& other) const;

 private:
  void Measure();

  int count_;
  std::array<Point, kMaxCorners> corners_ = {};
  Point low_ = {};
  Point high_ = {};
  double area_ = 0;
};

// As Rectangles, for boxes of `numbers` numbers each.
template <typename T>
class Polygons {
 public:
  explicit Polygons(int64_t numbers) : numbers_(numbers) {}

  bool empty() const { return polygons_.empty(); }
  void Add(const T* box) { polygons_.emplace_back(absl::MakeConstSpan(box, numbers_)); }
  void Reset(int64_t capacity) {
    polygons_.clear();
    polygons_.reserve(capacity);
  }

  T GreatestOverlap(const T* box) const {
    const Polygon polygon(absl::MakeConstSpan(box, numbers_));
    double greatest = 0;
    for (const Polygon& other : polygons_) {
      greatest = std::max(greatest, polygon.IntersectionOverUnion(other));
    }
    return static_cast<T>(greatest);
  }

 private:
  int64_t numbers_;
  std::vector<Polygon> polygons_;
};

}  // namespace proa::phi::boxes

#endif  // PROA_PHI_KERNELS_BOXES_POLYGON_H_
