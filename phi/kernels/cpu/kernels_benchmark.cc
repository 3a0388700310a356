// One tuned kernel at a time, on operands that stay in the caches. The last argument is threads.
//
//   tools/bazel run //phi/kernels/cpu:kernels_benchmark -- --benchmark_filter=Conv

#include <memory>
#include <vector>

#include "benchmark/benchmark.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/kernels.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

// Prepares and binds the op as for a model, and then runs it in the benchmark's loop.
class Timed final : public Kernel, public BoundKernel {
 public:
  Timed(std::unique_ptr<Kernel> kernel, benchmark::State& state)
      : kernel_(std::move(kernel)), state_(state) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    bound_ = Ok(kernel_->Bind(args));
    state_.SetLabel(std::string(bound_->implementation()));
    return std::shared_ptr<const BoundKernel>(bound_, this);
  }
  size_t scratch_bytes() const override { return bound_->scratch_bytes(); }
  absl::Status Run(const KernelArgs& args) const override {
    absl::Status status;
    while (state_.KeepRunning()) status.Update(bound_->Run(args));
    return status;
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  benchmark::State& state_;
  mutable std::shared_ptr<const BoundKernel> bound_;
};

// `shapes` has a list for each input. All inputs but the first are constants.
void Measure(benchmark::State& state, const Op& op, const std::vector<std::vector<Shape>>& shapes,
             int64_t products, int64_t threads) {
  KernelRegistry kernels;
  RegisterKernels(kernels);
  KernelRegistry timed;
  for (const KernelDef& kernel : kernels.KernelsOf(op.def())) {
    KernelDef copy = kernel;
    copy.prepare = [&](const PrepareArgs& args) -> absl::StatusOr<std::unique_ptr<Kernel>> {
      return std::make_unique<Timed>(Ok(kernel.prepare(args)), state);
    };
    timed.Add(op.def(), std::move(copy));
  }
  TensorLists inputs;
  EvaluateOptions options{{Backend::kCpu}, static_cast<int>(threads)};
  for (const std::vector<Shape>& list : shapes) {
    options.constant.push_back(!inputs.empty());
    inputs.emplace_back();
    for (const Shape& shape : list) inputs.back().push_back(Random(shape, inputs.size()));
  }
  Ok(Evaluate(timed, op, inputs, options));
  state.counters["FLOP/s"] = benchmark::Counter(2 * static_cast<double>(products),
                                                benchmark::Counter::kIsIterationInvariantRate);
}

void Matmul(benchmark::State& state) {
  const int64_t rows = state.range(0);
  const int64_t size = state.range(1);
  Measure(state, FusedMatmulAttrs{}, {{Shape{rows, size}}, {Shape{size, size}}}, rows * size * size,
          state.range(2));
}

// The side of the image, its channels and the side of the filter.
template <bool kDepthwise>
void Conv(benchmark::State& state) {
  const int64_t side = state.range(0);
  const int64_t channels = state.range(1);
  const int64_t size = state.range(2);
  const Shape filter = {channels, kDepthwise ? 1 : channels, size, size};
  const FusedConv2dAttrs attrs{.paddings = {size / 2, size / 2},
                               .groups = kDepthwise ? static_cast<int>(channels) : 1,
                               .data_format = "NHWC"};
  Measure(state, attrs, {{Shape{1, side, side, channels}}, {filter}}, side * side * Product(filter),
          state.range(3));
}

void InvertedResidual(benchmark::State& state) {
  const int64_t side = state.range(0);
  const int64_t thin = state.range(1);
  const int64_t wide = 6 * thin;
  const ConvStage depthwise{.paddings = {1, 1}, .groups = static_cast<int>(wide)};
  Measure(state, FusedConvBlockAttrs{.stages = {ConvStage(), depthwise, ConvStage()}},
          {{Shape{1, side, side, thin}},
           {Shape{wide, thin, 1, 1}, Shape{wide, 1, 3, 3}, Shape{thin, wide, 1, 1}}},
          side * side * wide * (2 * thin + 9), state.range(2));
}

void Attention(benchmark::State& state) {
  const Shape heads = {1, state.range(0), 8, 64};
  Measure(state, FusedAttentionAttrs{}, {{heads}, {heads}, {heads}},
          2 * state.range(0) * Product(heads), state.range(1));
}

// NOLINTBEGIN: the library's macros.
BENCHMARK(Matmul)->ArgsProduct({{1, 16, 128}, {64, 768}, {1, 2}})->UseRealTime();
BENCHMARK(Conv<false>)->ArgsProduct({{16, 64}, {24, 128}, {1, 3}, {1, 2}})->UseRealTime();
BENCHMARK(Conv<true>)->ArgsProduct({{16, 64}, {24, 128}, {3, 5}, {1, 2}})->UseRealTime();
BENCHMARK(InvertedResidual)->ArgsProduct({{16, 64}, {24, 96}, {1, 2}})->UseRealTime();
BENCHMARK(Attention)->ArgsProduct({{64, 512}, {1, 2}})->UseRealTime();
// NOLINTEND

}  // namespace
}  // namespace proa::phi::cpu
