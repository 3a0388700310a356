// unfold, which is im2col of whole images.

#include <algorithm>
#include <cstdint>

#include "proa/phi/kernels/cpu/conv/im2col.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/conv_ops.h"

namespace proa::phi::cpu {
namespace {

// The taps of this many floats of the input are copied while those are cached.
constexpr int64_t kCachedFloats = 8192;

absl::Status Unfold(const UnfoldAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[UnfoldAttrs::kX];
  const auto axis = [&](int i) {
    WindowAxis window{.input = x.dim(2 + i),
                      .size = attrs.kernel_sizes[i],
                      .stride = attrs.strides[i],
                      .dilation = attrs.dilations[i],
                      .pad_begin = attrs.paddings[i],
                      .pad_end = attrs.paddings[2 + i]};
    window.output =
        (window.pad_begin + window.input + window.pad_end - window.extent()) / window.stride + 1;
    return window;
  };
  const WindowBand plane{1, axis(0), axis(1), {0, axis(0).output}};
  const int64_t inputs = x.dim(2) * x.dim(3);
  const int64_t outputs = plane.depth() * plane.pixels();
  const auto unfold = [&](int64_t begin, int64_t end, int) {
    for (WindowBand some = plane; begin < end; begin += some.channels) {
      some.channels = std::min(end - begin, 1 + kCachedFloats / (inputs + 1));
      Im2col(some, x.as<float>() + begin * inputs, args.outputs[0].as<float>() + begin * outputs);
    }
  };
  args.team.ParallelFor(x.dim(0) * x.dim(1), GrainFor(outputs), unfold);
  return absl::OkStatus();
}

}  // namespace

void RegisterUnfoldKernels(KernelRegistry& registry) {
  registry.Add({.backend = Backend::kCpu, .dtype = DType::kFloat32}, Unfold);
}

}  // namespace proa::phi::cpu
