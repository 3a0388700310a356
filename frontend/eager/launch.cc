#include "proa/frontend/eager/launch.h"

#include <algorithm>
#include <forward_list>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/kernel_cache.h"
#include "proa/frontend/eager/op_timing.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::eager {
namespace {

// A view that only permutes a dense array is copied by the transpose kernel, which is tuned.
std::optional<Array> CopyPermuted(const Array& array) {
  std::vector<int64_t> order(array.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [&](int64_t i) { return array.strides[i]; });
  phi::Shape shape;
  phi::Shape strides;
  phi::TransposeAttrs attrs{.perm = order};
  for (const int64_t axis : order) {
    attrs.perm[axis] = std::ssize(shape);
    shape.push_back(array.shape[axis]);
    strides.push_back(array.strides[axis]);
  }
  Array base{.buffer = array.buffer, .offset = array.offset, .dtype = array.dtype};
  base.SetGeometry(std::move(shape), std::move(strides));
  if (!base.dense()) return std::nullopt;

  const phi::Op op = std::move(attrs);
  Call call{.op = op, .inputs = {{&base}}};
  call.arity.Append(1);
  const phi::Layout layout = array.layout;
  Array copy;
  Launch(*KernelCache::OfThisThread().Get(call), call, {&copy, 1});
  copy.layout = layout;
  return copy;
}

absl::Status RunKernel(const BoundOp& bound, const phi::TensorView* inputs,
                       absl::Span<phi::TensorView> views, absl::Span<Array> outputs) {
  // Each call for a list is for its next member.
  phi::Shape resized(bound.output_arity.size());
  const auto resize = [&](int output,
                          absl::Span<const int64_t> shape) -> absl::StatusOr<phi::TensorView> {
    const int64_t member = resized[output]++ % bound.output_arity.count(output);
    const int64_t at = bound.output_arity.start(output) + member;
    const BoundOp::Output& wanted = bound.outputs[at];
    PROA_RETURN_IF_ERROR(Catch(
        [&] { outputs[at] = Array::Allocate(wanted.spec.dtype, shape, wanted.spec.layout); }));
    views[at] = outputs[at].view();
    if (!wanted.used) views[at].data = nullptr;
    return views[at];
  };
  const phi::KernelArgs::Resizer resizer = resize;
  std::shared_ptr<phi::Storage> scratch;
  if (const size_t bytes = bound.bound_kernel->scratch_bytes(); bytes > 0) {
    PROA_ASSIGN_OR_RETURN(scratch, phi::Storage::Allocate(TensorAllocator(), bytes));
  }
  phi::Team team(bound.threads);
  return bound.bound_kernel->Run(
      {{{bound.input_arity, inputs}, {bound.output_arity, views.data()}, team},
       scratch == nullptr ? nullptr : scratch->data(),
       &resizer});
}

// It only queues work, so it never counts as long.
void LaunchOnGpu(const BoundOp& bound, const Call& call, absl::Span<Array> outputs) {
  // cuDNN chooses its kernels for operands that are aligned to this.
  constexpr int64_t kAlignment = 16;
  const phi::Stream::Scope scope(StreamOf(call.device).get());
  std::forward_list<Array> copies;
  std::vector<phi::TensorView> views;
  for (int i = 0; i < call.arity.size(); ++i) {
    const bool on_host = IsReadOnHost(call.op.def().inputs[i]);
    for (int at = call.arity.start(i); at < call.arity.start(i + 1); ++at) {
      const Array& array = *call.inputs[at].array;
      const bool is_ready =
          on_host || (array.device() == call.device && array.offset % kAlignment == 0);
      views.push_back((is_ready ? array : copies.emplace_front(array.CopyTo(call.device))).view());
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [spec, bytes, used] = bound.outputs[i];
    if (used && outputs[i].buffer == nullptr) {
      outputs[i] = Array::Allocate(spec.dtype, spec.shape, spec.layout, call.device);
    }
    views.push_back({used ? outputs[i].data() : nullptr, spec.shape, spec.dtype, spec.layout});
  }
  if (bound.bound_kernel == nullptr) return;
  std::optional<Buffer> scratch;
  if (const size_t bytes = bound.bound_kernel->scratch_bytes(); bytes > 0) {
    scratch.emplace(bytes, call.device);
  }
  const phi::TensorView* results = views.data() + call.inputs.size();
  phi::Team team;
  const absl::Status status = bound.bound_kernel->Run(
      {{{bound.input_arity, views.data()}, {bound.output_arity, results}, team},
       scratch ? scratch->data() : nullptr});
  if (!status.ok()) throw Error(Explain(status, call));
}

void LaunchOnCpu(const BoundOp& bound, const Call& call, absl::Span<Array> outputs) {
  absl::InlinedVector<phi::TensorView, 6> views;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [spec, bytes, used] = bound.outputs[i];
    Array& output = outputs[i];
    if (used && output.buffer == nullptr) {
      output.buffer = std::make_shared<Buffer>(bytes);
      output.shape = spec.shape;
      output.dtype = spec.dtype;
      output.layout = spec.layout;
    }
    views.push_back({used ? output.data() : nullptr, spec.shape, spec.dtype, spec.layout});
  }
  if (bound.bound_kernel == nullptr) return;

  absl::InlinedVector<phi::TensorView, 8> inputs;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Array& array = *call.inputs[i].array;
    inputs.push_back({array.data(), bound.inputs[i].shape, array.dtype, array.layout});
  }
  absl::Status status;
  const auto run = [&] {
    status = RunKernel(bound, inputs.data(), absl::MakeSpan(views), outputs);
  };
  if (bound.is_long) {
    // Meanwhile another thread may point the tensors at other memory.
    absl::InlinedVector<std::shared_ptr<Buffer>, 8> held;
    for (const Call::Input& input : call.inputs) held.push_back(input.array->buffer);
    RunLong(run);
  } else {
    run();
  }
  if (!status.ok()) throw Error(Explain(status, call));
}

// For an op that the GPU has no kernel for.
void LaunchBetweenCopies(const BoundOp& bound, const Call& call, absl::Span<Array> outputs) {
  Call on_host = call;
  std::forward_list<Array> copies;
  for (Call::Input& input : on_host.inputs) {
    input.array = &copies.emplace_front(input.array->On(phi::Device::kCpu));
  }
  LaunchOnCpu(bound, on_host, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (bound.outputs[i].used) outputs[i] = outputs[i].CopyTo(call.device);
  }
}

}  // namespace

void Launch(const BoundOp& bound, const Call& call, absl::Span<Array> outputs) {
  const OpTimer timer(call.op.def().dialect, call.op.def().name);
  if (!call.device.is_gpu()) return LaunchOnCpu(bound, call, outputs);
  if (bound.runs_on == phi::DeviceKind::kGpu) return LaunchOnGpu(bound, call, outputs);
  LaunchBetweenCopies(bound, call, outputs);
}

Array DenseCopy(const Array& array) {
  // For fewer elements, finding a kernel takes longer than the copy.
  constexpr int64_t kWorthAKernel = 512;
  if (!array.dense() && !array.device().is_gpu() && array.numel() >= kWorthAKernel) {
    if (std::optional<Array> copy = CopyPermuted(array)) return *std::move(copy);
  }
  return array.CopyTo(array.device());
}

}  // namespace proa::eager
