// Channels-first float32 convolution and its two gradients, by im2col and a matrix product.
// Nothing is prepared from the filter, which in training changes at every step.

#ifndef PROA_PHI_KERNELS_CPU_CONV_CONV_IM2COL_H_
#define PROA_PHI_KERNELS_CPU_CONV_CONV_IM2COL_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/cpu/conv/im2col.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// The convolution that maps a transposed one's output to its input.
inline ConvGeometry Untransposed(ConvGeometry g) {
  std::swap(g.in_channels, g.out_channels);
  std::swap(g.height.input, g.height.output);
  std::swap(g.width.input, g.width.output);
  return g;
}

// For one geometry, whose layout it ignores, and one size of team. Immutable. Each call needs
// scratch_bytes() of aligned space. Any tensor may be empty.
class Im2colConv {
 public:
  Im2colConv(const ConvGeometry& geometry, int threads);

  size_t scratch_bytes() const { return filter_bytes_ + tasks_ * task_bytes(); }

  // `bias` may be null.
  void Forward(const float* x, const float* filter, const float* bias, float* out, Team& team,
               std::byte* scratch) const;
  void InputGrad(const float* filter, const float* out_grad, float* x_grad, Team& team,
                 std::byte* scratch) const;
  void FilterGrad(const float* x, const float* out_grad, float* filter_grad, Team& team,
                  std::byte* scratch) const;

 private:
  // One task's scratch space.
  struct Space {
    float* windows;  // A band's matrix.
    float* packed;   // The right operand of a product.
    float* strip;    // A band of the output, dense.
    float* sums;     // Its part of the filter's gradient, with each group's matrix transposed.
  };

  size_t task_bytes() const {
    return windows_bytes_ + packed_bytes_ + strip_bytes_ + filter_bytes_;
  }
  Space SpaceOf(std::byte* scratch, int task) const;
  WindowBand Band(int64_t index) const;
  // Calls body(item, space) for each of `count` items, each task taking a run of them.
  void Share(int64_t count, Team& team, std::byte* scratch,
             absl::FunctionRef<void(int64_t, const Space&)> body) const;
  // A band of one slab of out_grad, dense.
  const float* Strip(const float* out_grad, int64_t slab, const WindowBand& band,
                     const Space& space) const;

  // A slab is one group's channels of one image.
  ConvGeometry g_;
  int64_t slabs_;
  int64_t slab_inputs_;  // In floats.
  int64_t outs_;         // Channels of a slab's output.
  int64_t pixels_;       // Of a channel of the output.
  int64_t depth_;        // Inputs to one output.
  int64_t band_rows_;
  int64_t bands_;
  int tasks_;
  size_t filter_bytes_;
  size_t windows_bytes_;
  size_t packed_bytes_;
  size_t strip_bytes_;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_CONV_IM2COL_H_
