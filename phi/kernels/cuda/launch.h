// From a kernel's operands to the fields of a job.

#ifndef PROA_PHI_KERNELS_CUDA_LAUNCH_H_
#define PROA_PHI_KERNELS_CUDA_LAUNCH_H_

#include <array>
#include <cstddef>
#include <functional>

#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/kernels/cuda/gpu_stream.h"
#include "proa/phi/kernels/cuda/walk.h"

namespace proa::phi::cuda {

inline absl::Status Launch(const Job& job) { return GpuStream::Current().Launch(job); }

// Null for an absent input or an unused output.
template <typename T = float>
Array<T> ArrayOf(const TensorView& tensor) {
  return {static_cast<T*>(tensor.data), tensor.numel()};
}
template <typename T = float>
Array<T> ArrayOf(const TensorView* tensor) {
  return tensor == nullptr ? Array<T>() : ArrayOf<T>(*tensor);
}

// Null unless it is int32 or int64.
Indices IndicesOf(const TensorView& tensor);
Lines LinesOf(const TensorView& tensor, int64_t axis);
Images ImagesOf(const TensorView& tensor, Layout layout);
inline Shape ShapeOf(const TensorView& tensor) {
  return {tensor.shape.begin(), tensor.shape.end()};
}

// A view of a tensor, in elements.
struct Strided {
  static Strided Dense(const TensorView& tensor);
  // As it broadcasts to that rank.
  static Strided Spread(const TensorView& tensor, size_t rank);

  TensorView tensor;
  Shape strides;
  int64_t offset = 0;
};

// Calls `body.operator()<T>()` with the integer of the size of `dtype`, which IsMovable.
template <typename Body>
absl::Status VisitSize(DType dtype, const Body& body) {
  if (SizeOf(dtype) == 1) return body.template operator()<uint8_t>();
  if (SizeOf(dtype) == 4) return body.template operator()<uint32_t>();
  return body.template operator()<uint64_t>();
}

absl::Status Copy(absl::Span<const int64_t> shape, const Strided& from, const Strided& to);
absl::Status Fill(absl::Span<const int64_t> shape, const Strided& to, const Scalar& value);
// It does nothing if they are one buffer.
absl::Status CopyAll(const TensorView& from, const TensorView& to);
// It does nothing to an unused output.
absl::Status Zero(const TensorView& out);

// Gives out the parts of a kernel's scratch space. With none, it only counts them.
class Scratch {
 public:
  explicit Scratch(std::byte* start = nullptr) : start_(start) {}

  Floats Take(int64_t count);
  size_t bytes() const { return bytes_; }

 private:
  std::byte* start_;
  size_t bytes_ = 0;
};

// Whether no operand is known to have more than kMaxAxes. Every kernel needs that.
bool HasLowRanks(const PrepareArgs& args);
// Whether it is real, and takes 1, 4 or 8 bytes.
inline bool IsMovable(DType dtype) { return !IsComplex(dtype) && SizeOf(dtype) != 2; }
// Whether the dtype of its first output is movable.
bool IsMovable(const PrepareArgs& args);

inline constexpr KernelKey kAnyKey = {.backend = Backend::kCuda};
inline constexpr KernelKey kFloatKey = {.backend = Backend::kCuda, .dtype = DType::kFloat32};

using Accepts = bool (*)(const PrepareArgs&);

template <Accepts kAccepts>
bool AcceptsLowRanks(const PrepareArgs& args) {
  return HasLowRanks(args) && kAccepts(args);
}

// A kernel that builds its jobs on each run, and not at binding: a replay skips that work anyway.
struct Launcher {
  std::function<absl::Status(const KernelArgs&)> run;
  std::function<size_t(const BindArgs&)> scratch_bytes;  // Null if it needs none.
  int absorbed = -1;                                     // The input that it has a copy of.
};

std::unique_ptr<Kernel> KernelOf(Launcher launcher);

template <Accepts kAccepts = HasLowRanks, OpAttrs Attrs>
void Add(KernelRegistry& registry, KernelKey key,
         absl::Status (*run)(const Attrs&, const KernelArgs&),
         size_t (*scratch_bytes)(const Attrs&, const BindArgs&) = nullptr) {
  const auto prepare = [run, scratch_bytes](const PrepareArgs& args) {
    const Attrs& attrs = args.op.as<Attrs>();
    Launcher launcher{std::bind_front(run, attrs)};
    if (scratch_bytes != nullptr) launcher.scratch_bytes = std::bind_front(scratch_bytes, attrs);
    return KernelOf(std::move(launcher));
  };
  registry.Add(Attrs::kDef, {key, {}, AcceptsLowRanks<kAccepts>, prepare});
}

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_LAUNCH_H_
