// Channels-last convolution by Winograd's algorithm, which takes as little as a sixth of the
// multiplications: tiles of the image and the filter are transformed, multiplied point by point,
// and transformed back. tiling.h says which filters it takes, and how.

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_WINOGRAD_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_WINOGRAD_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/cpu/conv/conv_input.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/winograd/blocking.h"
#include "proa/phi/kernels/cpu/winograd/filter.h"
#include "proa/phi/kernels/cpu/winograd/rounding_guard.h"
#include "proa/phi/kernels/cpu/winograd/tiling.h"

namespace proa::phi::cpu {

// For one geometry and one size of team. Immutable; the filter must outlive it.
class Winograd {
 public:
  Winograd(const WinogradFilter& filter, Tiling tiling, bool input_is_whole, int threads);

  size_t scratch_bytes() const;
  size_t retained_bytes() const { return guard_.retained_bytes(); }

  // `spoiled` gets a flag for each line of the output, counted through all images. The caller must
  // compute the flagged lines another way: a tile of theirs has a window that is dwarfed by the
  // pixels beside it, or a sum that is not finite.
  void Run(const ConvInput& input, const GemmOutput& out, absl::Span<bool> spoiled, float* scratch,
           Team& team) const;

 private:
  class Task;

  // A part of the scratch space. Tasks that share their blocks have one spectrum between them.
  struct Part {
    int64_t floats = 0;
    bool is_shared = false;
  };
  enum PartIndex : uint8_t {
    kPatch,    // The pixels under some tiles, if the input is not whole.
    kFilter,   // A slice of it, if it is not stored.
    kOutputs,  // An OutputTile for each tile.
    kInputs,   // The two spectra.
    kSums,
    kPartCount,
  };

  void RunTogether(const TileBlock& block, absl::FunctionRef<Task(int)> task_at, Team& team) const;

  const WinogradFilter& filter_;
  Tiling tiling_;
  Blocking blocking_;
  RoundingGuard guard_;
  std::array<Part, kPartCount> parts_;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_WINOGRAD_H_
