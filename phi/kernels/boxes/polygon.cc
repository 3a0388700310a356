// A polygon is a sum of triangles that fan out from its first corner, of which those that wind the
// other way count negatively. So the area that two polygons share is a signed sum over pairs of
// triangles, and only convex shapes are ever clipped.

#include "proa/phi/kernels/boxes/polygon.h"

#include <cmath>
#include <utility>

namespace proa::phi::boxes {
namespace {

using Point = Polygon::Point;
using Triangle = std::array<Point, 3>;

// Twice the area, which is positive if `c` is to the left of the line from `a` to `b`.
double Turn(const Point& a, const Point& b, const Point& c) {
  return ((b[0] - a[0]) * (c[1] - a[1])) - ((b[1] - a[1]) * (c[0] - a[0]));
}

double SignedArea(const Point* corners, int count) {
  double twice = 0;
  for (int i = 2; i < count; ++i) twice += Turn(corners[0], corners[i - 1], corners[i]);
  return twice / 2;
}

// The area that they share, which is negative if they wind in opposite ways. It cuts `shape` by
// each side of `window` in turn (Sutherland and Hodgman).
double SharedArea(const Triangle& shape, const Triangle& window) {
  const double winding = Turn(window[0], window[1], window[2]);
  if (winding == 0) return 0;
  const double sign = winding > 0 ? 1 : -1;
  // A cut at most doubles the corners, however it rounds.
  std::array<Point, 24> corners = {shape[0], shape[1], shape[2]};
  int count = 3;
  for (int side = 0; side < 3; ++side) {
    const auto depth = [&](const Point& point) {
      return sign * Turn(window[side], window[(side + 1) % 3], point);
    };
    const std::array<Point, 24> uncut = corners;
    const int uncut_count = std::exchange(count, 0);
    for (int i = 0; i < uncut_count; ++i) {
      const Point& from = uncut[i];
      const Point& to = uncut[(i + 1) % uncut_count];
      if (depth(from) >= 0) corners[count++] = from;
      if ((depth(from) >= 0) == (depth(to) >= 0)) continue;
      const double along = depth(from) / (depth(from) - depth(to));
      corners[count++] = {std::lerp(from[0], to[0], along), std::lerp(from[1], to[1], along)};
    }
  }
  return sign * SignedArea(corners.data(), count);
}

}  // namespace

void Polygon::Measure() {
  low_ = high_ = corners_[0];
  for (int i = 1; i < count_; ++i) {
    for (int axis = 0; axis < 2; ++axis) {
      low_[axis] = std::min(low_[axis], corners_[i][axis]);
      high_[axis] = std::max(high_[axis], corners_[i][axis]);
    }
  }
  const double area = std::abs(SignedArea(corners_.data(), count_));
  area_ = std::isfinite(area) ? area : 0;
}

double Polygon::IntersectionOverUnion(const Polygon& other) const {
  if (area_ == 0 || other.area_ == 0) return 0;
  for (int axis = 0; axis < 2; ++axis) {
    if (low_[axis] >= other.high_[axis] || other.low_[axis] >= high_[axis]) return 0;
  }
  double sum = 0;
  for (int i = 2; i < count_; ++i) {
    for (int j = 2; j < other.count_; ++j) {
      sum += SharedArea({corners_[0], corners_[i - 1], corners_[i]},
                        {other.corners_[0], other.corners_[j - 1], other.corners_[j]});
    }
  }
  const double shared = std::min({std::abs(sum), area_, other.area_});
  return shared / (area_ + other.area_ - shared);
}

}  // namespace proa::phi::boxes
