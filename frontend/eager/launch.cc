#include "proa/frontend/eager/launch.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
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

absl::Status RunKernel(const Step& step, const phi::TensorView* inputs,
                       absl::Span<phi::TensorView> views, absl::Span<Array> outputs) {
  const auto resize = [&](int output,
                          absl::Span<const int64_t> shape) -> absl::StatusOr<phi::TensorView> {
    const int at = step.output_arity.start(output);
    const Step::Output& wanted = step.outputs[at];
    PROA_RETURN_IF_ERROR(Catch(
        [&] { outputs[at] = Array::Allocate(wanted.spec.dtype, shape, wanted.spec.layout); }));
    views[at] = outputs[at].view();
    if (!wanted.used) views[at].data = nullptr;
    return views[at];
  };
  const phi::KernelArgs::Resizer resizer = resize;
  std::shared_ptr<phi::Storage> scratch;
  if (const size_t bytes = step.bound->scratch_bytes(); bytes > 0) {
    PROA_ASSIGN_OR_RETURN(scratch, phi::Storage::Allocate(TensorAllocator(), bytes));
  }
  phi::Team team(step.threads);
  return step.bound->Run({{{step.input_arity, inputs}, {step.output_arity, views.data()}, team},
                          scratch == nullptr ? nullptr : scratch->data(),
                          &resizer});
}

// Of the same type, where `array` is.
Array AllocateBeside(const Array& array) {
  if (!array.buffer->is_on_gpu() || !IsUsingGpu())
    return Array::Allocate(array.dtype, array.shape, array.layout);
  const phi::Tensor tensor =
      OrThrow(phi::Tensor::Allocate(array.dtype, array.shape, GpuStream()->allocator()));
  return Array::Share(tensor.Reshaped(array.shape, array.layout));
}

// It only queues work, so it never counts as long.
void LaunchOnGpu(const Step& step, const Call& call, absl::Span<Array> outputs) {
  phi::Stream& stream = *GpuStream();
  const phi::Stream::Scope scope(&stream);
  std::vector<std::shared_ptr<phi::Storage>> held;
  const auto on_gpu = [&](const Array& array) {
    return held.emplace_back(array.buffer->OnGpu())->data() + array.offset;
  };
  const auto allocate = [&](size_t bytes) {
    return OrThrow(phi::Storage::Allocate(stream.allocator(), bytes));
  };
  std::vector<phi::TensorView> views;
  for (int i = 0; i < call.arity.size(); ++i) {
    for (int at = call.arity.start(i); at < call.arity.start(i + 1); ++at) {
      const Array& array = *call.inputs[at].array;
      const bool on_host = IsReadOnHost(step.op.def().inputs[i]);
      std::byte* data = on_host ? array.data() : on_gpu(array);
      // cuDNN chooses its kernels for operands that are aligned.
      if (!on_host && array.offset % 16 != 0) {
        const std::byte* view =
            std::exchange(data, held.emplace_back(allocate(array.bytes()))->data());
        OrThrow(stream.Copy(data, view, array.bytes(), phi::Stream::Direction::kWithin));
      }
      views.push_back({data, array.shape, array.dtype, array.layout});
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [spec, bytes, used] = step.outputs[i];
    if (used && outputs[i].buffer == nullptr) {
      outputs[i] = Array::Share({spec.dtype, spec.shape, allocate(bytes), spec.layout});
    }
    views.push_back({used ? on_gpu(outputs[i]) : nullptr, spec.shape, spec.dtype, spec.layout});
  }
  if (step.bound == nullptr) return;
  const phi::TensorView* results = views.data() + call.inputs.size();
  const size_t bytes = step.bound->scratch_bytes();
  phi::Team team;
  const absl::Status status =
      step.bound->Run({{{step.input_arity, views.data()}, {step.output_arity, results}, team},
                       bytes == 0 ? nullptr : held.emplace_back(allocate(bytes))->data()});
  if (!status.ok()) throw Error(Explain(status, call));
  // A destination that has to stay on the host was written in a copy.
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (results[i].data == nullptr || outputs[i].buffer->is_on_gpu()) continue;
    OrThrow(stream.Copy(outputs[i].data(), results[i].data, results[i].bytes(),
                        phi::Stream::Direction::kDownload));
  }
}

}  // namespace

void Launch(const Step& step, const Call& call, absl::Span<Array> outputs) {
  if (step.is_on_gpu) return LaunchOnGpu(step, call, outputs);
  absl::InlinedVector<phi::TensorView, 6> views;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [spec, bytes, used] = step.outputs[i];
    Array& output = outputs[i];
    if (used && output.buffer == nullptr) {
      output.buffer = std::make_shared<Buffer>(bytes);
      output.shape = spec.shape;
      output.dtype = spec.dtype;
      output.layout = spec.layout;
    }
    views.push_back({used ? output.data() : nullptr, spec.shape, spec.dtype, spec.layout});
  }
  if (step.bound == nullptr) return;

  absl::InlinedVector<phi::TensorView, 8> inputs;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Array& array = *call.inputs[i].array;
    inputs.push_back({array.data(), step.inputs[i].shape, array.dtype, array.layout});
  }
  absl::Status status;
  const auto run = [&] { status = RunKernel(step, inputs.data(), absl::MakeSpan(views), outputs); };
  if (step.is_long) {
    // Meanwhile another thread may point the tensors at other memory.
    absl::InlinedVector<std::shared_ptr<Buffer>, 8> held;
    for (const Call::Input& input : call.inputs) held.push_back(input.array->buffer);
    RunLong(run);
  } else {
    run();
  }
  if (!status.ok()) throw Error(Explain(status, call));
}

Array DenseCopy(const Array& array) {
  // For fewer elements, finding a kernel takes longer than the copy.
  constexpr int64_t kWorthAKernel = 512;
  if (!array.dense() && array.numel() >= kWorthAKernel) {
    if (std::optional<Array> copy = CopyPermuted(array)) return *std::move(copy);
  }
  Array copy = AllocateBeside(array);
  CopyElements(array, copy);
  return copy;
}

}  // namespace proa::eager
