#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/resize/register.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/resize_ops.h"

namespace proa::phi::cpu {
namespace {

class BoundNearest final : public BoundKernel {
 public:
  BoundNearest(const NearestGeometry& geometry, DType dtype)
      : geometry_(geometry),
        width_(geometry.width),
        pixel_bytes_(geometry.pixel_size() * static_cast<int64_t>(SizeOf(dtype))) {}

  absl::Status Run(const KernelArgs& args) const override {
    const auto* x = static_cast<const std::byte*>(args.inputs[0].data);
    auto* out = static_cast<std::byte*>(args.outputs[0].data);
    auto* offsets = reinterpret_cast<int64_t*>(args.scratch);
    for (int64_t i = 0; i < width_.output; ++i) offsets[i] = width_.Source(i) * pixel_bytes_;
    args.team.ParallelFor(
        geometry_.output_rows(), GrainFor(width_.output * (4 + pixel_bytes_ / 2)),
        [&](int64_t begin, int64_t end, int) { ResizeRows(x, offsets, begin, end, out); });
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return width_.output * sizeof(int64_t); }

 private:
  void ResizeRows(const std::byte* x, const int64_t* offsets, int64_t begin, int64_t end,
                  std::byte* out) const {
    const int64_t row_bytes = width_.output * pixel_bytes_;
    int64_t previous = -1;
    for (int64_t row = begin; row < end; ++row) {
      const int64_t source = geometry_.SourceRow(row);
      std::byte* to = out + row * row_bytes;
      if (std::exchange(previous, source) == source) {
        std::memcpy(to, to - row_bytes, row_bytes);
        continue;
      }
      const std::byte* from = x + source * width_.input * pixel_bytes_;
      WithCopyOf(pixel_bytes_, [=, width = width_.output, step = pixel_bytes_](auto copy) {
        for (int64_t i = 0; i < width; ++i) copy(to + i * step, from + offsets[i]);
      });
    }
  }

  NearestGeometry geometry_;
  NearestAxis width_;
  int64_t pixel_bytes_;
};

class NearestKernel final : public Kernel {
 public:
  explicit NearestKernel(NearestInterpAttrs attrs) : attrs_(std::move(attrs)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    return std::make_shared<BoundNearest>(NearestGeometry::Of(attrs_, args), args.inputs[0].dtype);
  }

 private:
  NearestInterpAttrs attrs_;
};

}  // namespace

void RegisterNearestKernels(KernelRegistry& registry) {
  const auto prepare = [](const PrepareArgs& args) {
    return std::make_unique<NearestKernel>(args.op.as<NearestInterpAttrs>());
  };
  registry.Add(NearestInterpAttrs::kDef, {.key = {Backend::kCpu}, .prepare = prepare});
}

}  // namespace proa::phi::cpu
