// Saves a concat its copy: the ops that compute its inputs write them straight into its output.

#ifndef PROA_PHI_RUNTIME_CONCAT_PLACEMENT_H_
#define PROA_PHI_RUNTIME_CONCAT_PLACEMENT_H_

#include <cstddef>
#include <vector>

#include "absl/types/span.h"
#include "proa/phi/runtime/arena.h"
#include "proa/phi/runtime/plan.h"

namespace proa::phi {

// Whether it is a concat on the CPU whose output is its inputs end to end, as when every axis
// before the joined one has size 1.
bool JoinsWholeInputs(const Step& step, absl::Span<const TensorView> inputs, Team& team);

// For the concats of one arena. A buffer is named by the index of its Lifetime.
class ConcatPlacement {
 public:
  struct Input {
    size_t lifetime;
    size_t bytes;
  };

  // Puts the inputs of the concat at step `position` within its output, and returns whether it did.
  // Each must be aligned there, come once, and have no later reader.
  bool Place(absl::Span<const Input> inputs, size_t output, int position,
             absl::Span<Lifetime> lifetimes);
  // Gives those inputs their offsets, once PlanArena has given the others theirs.
  void SetOffsets(absl::Span<Lifetime> lifetimes) const;

 private:
  struct Piece {
    size_t lifetime;
    size_t whole;
    size_t offset;  // Within the whole.
  };

  std::vector<Piece> pieces_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_CONCAT_PLACEMENT_H_
