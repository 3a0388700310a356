// Keeps the histories of a tensor and its views true when one of them is written in place.
//
// The group has one history for all of its elements, which each recorded write updates. A member
// whose elements were written through another takes its part of that history when it is next used,
// so a write costs the same however many views there are.

#ifndef PROA_FRONTEND_EAGER_VIEW_GROUP_H_
#define PROA_FRONTEND_EAGER_VIEW_GROUP_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/node.h"

namespace proa::eager {

// Owned by its members. Any number of threads may read it, but none while another writes a member.
class ViewGroup {
 public:
  // For the tensor that the first view is taken of. It does not keep the elements alive.
  ViewGroup(Array whole, Edge history);

  const Array& whole() const { return whole_; }
  const Edge& history() const { return history_; }
  // How many writes have been recorded.
  int64_t writes() const { return writes_; }

  // The elements of `part` now have this history, which is empty for constants.
  void Write(const Array& part, Edge history);
  // Whether a write after the first `writes` may have reached `part`.
  bool Reached(const Array& part, int64_t writes) const;

 private:
  Array whole_;
  Edge history_;
  int64_t writes_ = 0;
  // The range of bytes of each write, since the last one that covered everything.
  std::vector<std::pair<int64_t, int64_t>> ranges_;
};

// The history of `part`, whose elements are among those of `whole`, which has none twice. It is
// empty if `history` is.
Edge HistoryOfPart(const Array& part, const Array& whole, phi::Device device, Edge history);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_VIEW_GROUP_H_
