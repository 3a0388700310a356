#include "proa/phi/kernels/cuda/launch.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"

namespace proa::phi::cuda {
namespace {

class Bound final : public BoundKernel {
 public:
  Bound(const Launcher& launcher, size_t scratch_bytes)
      : launcher_(launcher), scratch_bytes_(scratch_bytes) {}

  absl::Status Run(const KernelArgs& args) const override { return launcher_.run(args); }
  size_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  const Launcher& launcher_;
  size_t scratch_bytes_;
};

class Launching final : public Kernel {
 public:
  explicit Launching(Launcher launcher) : launcher_(std::move(launcher)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    const auto is_high = [](const TensorView& x) { return x.rank() > kMaxAxes; };
    if (std::ranges::any_of(args.inputs.flat(), is_high) ||
        std::ranges::any_of(args.outputs.flat(), is_high))
      return Unsupported("on a GPU, a rank that is not known in advance must be at most ",
                         kMaxAxes);
    return std::make_shared<Bound>(launcher_,
                                   launcher_.scratch_bytes ? launcher_.scratch_bytes(args) : 0);
  }
  bool Absorbed(int input) const override { return input == launcher_.absorbed; }

 private:
  Launcher launcher_;
};

}  // namespace

Indices IndicesOf(const TensorView& tensor) {
  if (tensor.dtype == DType::kInt32) return {.narrow = ArrayOf<int32_t>(tensor)};
  return tensor.dtype == DType::kInt64 ? Indices{.wide = ArrayOf<int64_t>(tensor)} : Indices();
}

Lines LinesOf(const TensorView& tensor, int64_t axis) {
  const reference::Lines lines(tensor.shape, axis);
  return {lines.size, lines.stride};
}

Images ImagesOf(const TensorView& tensor, Layout layout) {
  if (layout == Layout::kNhwc) return {tensor.dim(1), tensor.dim(2), tensor.dim(3)};
  return {tensor.dim(2), tensor.dim(3), 1};
}

Strided Strided::Dense(const TensorView& tensor) {
  return {tensor, reference::DenseStrides(tensor.shape)};
}

Strided Strided::Spread(const TensorView& tensor, size_t rank) {
  return {tensor, reference::BroadcastStrides(tensor.shape, rank)};
}

absl::Status Copy(absl::Span<const int64_t> shape, const Strided& from, const Strided& to) {
  return VisitSize(to.tensor.dtype, [&]<typename T>() {
    return Launch(CopyJob<T>{Product(shape), WalkOf<2>(shape, {from.strides, to.strides}),
                             ArrayOf<T>(from.tensor), ArrayOf<T>(to.tensor), from.offset,
                             to.offset});
  });
}

absl::Status Fill(absl::Span<const int64_t> shape, const Strided& to, const Scalar& value) {
  return VisitSize(to.tensor.dtype, [&]<typename T>() {
    alignas(T) std::array<std::byte, sizeof(T)> bits{};
    reference::Store(value, {.data = bits.data(), .dtype = to.tensor.dtype}, 0);
    return Launch(FillJob<T>{Product(shape), WalkOf<1>(shape, {to.strides}), ArrayOf<T>(to.tensor),
                             to.offset, std::bit_cast<T>(bits)});
  });
}

absl::Status CopyAll(const TensorView& from, const TensorView& to) {
  if (from.data == to.data) return absl::OkStatus();
  return Stream::Current().Copy(to.data, from.data, to.bytes(), Stream::Direction::kWithin);
}

absl::Status Zero(const TensorView& out) {
  return out.data == nullptr ? absl::OkStatus() : Fill(out.shape, Strided::Dense(out), 0);
}

Floats Scratch::Take(int64_t count) {
  const size_t offset = std::exchange(bytes_, bytes_ + AlignUp(count * sizeof(float)));
  return {start_ == nullptr ? nullptr : reinterpret_cast<float*>(start_ + offset), count};
}

bool HasLowRanks(const PrepareArgs& args) {
  const auto is_low = [](const StaticOperand& operand) {
    return !operand.used || !operand.meta.ranked || operand.meta.rank() <= kMaxAxes;
  };
  return std::ranges::all_of(args.inputs.flat(), is_low) &&
         std::ranges::all_of(args.outputs.flat(), is_low);
}

bool IsMovable(const PrepareArgs& args) {
  return !args.outputs.flat().empty() && IsMovable(args.outputs.flat()[0].meta.dtype);
}

std::unique_ptr<Kernel> KernelOf(Launcher launcher) {
  return std::make_unique<Launching>(std::move(launcher));
}

}  // namespace proa::phi::cuda
