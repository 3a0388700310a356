#ifndef PROA_PHI_OPS_GEOMETRY_INTERVAL_H_
#define PROA_PHI_OPS_GEOMETRY_INTERVAL_H_

#include <cstdint>

namespace proa::phi {

// [begin, end), where begin <= end.
struct Interval {
  int64_t size() const { return end - begin; }

  int64_t begin = 0;
  int64_t end = 0;
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_GEOMETRY_INTERVAL_H_
