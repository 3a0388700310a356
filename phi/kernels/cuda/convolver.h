#ifndef PROA_PHI_KERNELS_CUDA_CONVOLVER_H_
#define PROA_PHI_KERNELS_CUDA_CONVOLVER_H_

#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cuda {

// Brings a convolution to the form that the library takes: padding that is the same on both sides,
// and a filter in the layout of the images. What does not have that form goes through scratch
// space.
//
// Its `input` is the image that the window moves over, so a transposed convolution's output.
class Convolver {
 public:
  // `packed` says that the filter is given with channels last already, if the images are.
  Convolver(const ConvGeometry& g, bool transposed, bool packed, Scratch& scratch);

  // Computes one of the three from the other two.
  absl::Status Run(Convolution::Result result, const TensorView& input, const TensorView& filter,
                   const TensorView& output) const;
  // Copies the two that `result` is computed from, if need be, and gives the library's operands.
  absl::StatusOr<Convolution> Stage(Convolution::Result result, const TensorView& input,
                                    const TensorView& filter, const TensorView& output) const;

 private:
  enum class Way : uint8_t { kToScratch, kFromScratch };
  absl::Status MoveInput(Way way, const TensorView& input) const;
  absl::Status MoveFilter(Way way, const TensorView& filter) const;

  Convolution::Sizes sizes_;
  Convolution::Sizes::Pair before_{};  // The padding that is written out before the input.
  bool pads_ = false;
  bool permutes_;
  Floats padded_;
  Floats permuted_;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_CONVOLVER_H_
