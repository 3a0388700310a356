#ifndef PROA_PHI_RUNTIME_SURPLUS_H_
#define PROA_PHI_RUNTIME_SURPLUS_H_

#include <cstddef>
#include <optional>

namespace proa::phi {

// Decides when to give back blocks that are kept between runs, and that only a far larger input
// needed. At first one small run is enough. Each time that turns out to be a mistake it waits twice
// as long, so sizes that keep going up and down soon stop paying for new pages. Not thread-safe.
class Surplus {
 public:
  // Takes the size of the largest block that is kept, and of the largest that the run needed.
  // If it is time, returns the size above which blocks are to go.
  std::optional<size_t> AfterRun(size_t kept, size_t needed);

 private:
  int patience_ = 1;    // How many small runs in a row it takes.
  int small_runs_ = 0;  // So far.
  size_t bound_ = 0;    // The largest block that is no surplus for one of those runs.
  // The last block that went, while it is recent enough for its return to count as a mistake.
  size_t given_back_ = 0;
  int runs_since_ = 0;
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_SURPLUS_H_
