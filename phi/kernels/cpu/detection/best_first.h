#ifndef PROA_PHI_KERNELS_CPU_DETECTION_BEST_FIRST_H_
#define PROA_PHI_KERNELS_CPU_DETECTION_BEST_FIRST_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/boxes/suppression.h"

namespace proa::phi::cpu {

// Gives scores in the order of boxes::Better, and sorts little more of them than is asked for. One
// pass finds the greatest of each block; after that only the blocks that reach a falling bar are
// read.
class BestFirst {
 public:
  using Detection = boxes::Detection<float>;
  using Locate = std::function<Detection(int64_t place)>;

  // Leaves out NaN, and whatever is not above `threshold`. The scores must outlive it.
  BestFirst(absl::Span<const float> scores, std::optional<float> threshold, Locate locate,
            Team& team);

  // Nothing once all have been given.
  std::optional<Detection> Next();

 private:
  bool Passes(float score) const;
  // Lowers the bar, and finds the scores between the old one and the new.
  void LowerBar();

  absl::Span<const float> scores_;
  std::optional<float> threshold_;
  Locate locate_;
  std::vector<float> maxima_;
  std::optional<float> bar_;  // All scores from here up have been found.
  size_t blocks_;             // How many are to reach the next bar.
  std::vector<Detection> found_;
  size_t sorted_ = 0;  // So many of those are in their final places.
  size_t next_ = 0;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_DETECTION_BEST_FIRST_H_
