// All that the kernels ask of a GPU. CUDA provides it, and so does the emulator.

#ifndef PROA_PHI_KERNELS_CUDA_GPU_STREAM_H_
#define PROA_PHI_KERNELS_CUDA_GPU_STREAM_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "proa/phi/core/accelerator.h"
#include "proa/phi/kernels/cuda/jobs/all.h"

namespace proa::phi::cuda {

// out[batch, m, n] = x[m, k] @ y[k, n] + bias[n] + residual, in row-major order. No size is 0.
struct Gemm {
  struct Sizes {
    int64_t m, n, k;
    int64_t batch = 1;
    int64_t x_step = 0;  // From one matrix to the next.
    int64_t y_step = 0;
    bool transpose_x = false;
    bool transpose_y = false;
  };

  Sizes sizes;
  Floats x, y, out;
  Floats bias, residual;  // Either may be null.
  bool relu = false;
};

// Any of the three products of a convolution. No size is 0, and padding is the same on both sides.
struct Convolution {
  enum class Result : uint8_t { kOutput, kInput, kFilter };

  struct Sizes {
    using Pair = std::array<int64_t, 2>;  // Height and width.

    int64_t batch, in_channels, out_channels, groups;
    Pair input, output, window, stride, dilation, pad;
    bool channels_last;  // The filter is then [out, height, width, in].
  };

  Sizes sizes;
  Result result;  // Which one is computed from the other two.
  Floats input, filter, output;
};

class GpuStream : public Stream {
 public:
  static GpuStream& Current() { return static_cast<GpuStream&>(Stream::Current()); }

  absl::Status CopyStrided(DType dtype, absl::Span<const int64_t> shape, const StridedElements& to,
                           const StridedElements& from) final;

  virtual absl::Status Launch(const Job& job) = 0;
  // Unimplemented, with nothing done, if it cannot do these sizes with this epilogue.
  virtual absl::Status Multiply(const Gemm& gemm) = 0;
  virtual absl::Status Convolve(const Convolution& convolution) = 0;
  // The output, as relu(sums + bias + residual), where the residual may be null. It returns false,
  // and does nothing, if it cannot do that in one step.
  virtual absl::StatusOr<bool> ConvolveAndRectify(const Convolution& convolution, Floats bias,
                                                  Floats residual) = 0;
  virtual Fault fault() const = 0;

 protected:
  // Reads and clears a Fault's words.
  static absl::Status TakeFault(std::array<int64_t, 2>& words);
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_GPU_STREAM_H_
