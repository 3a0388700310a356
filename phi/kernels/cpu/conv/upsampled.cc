#include "proa/phi/kernels/cpu/conv/upsampled.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/convert.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"

namespace proa::phi::cpu {
namespace {

// Enlarging is broadcasting, once each spatial axis is split in two: the pixels of the small image,
// and the copies of each.
class UpsampledChain final : public BoundKernel {
 public:
  UpsampledChain(const FusedConvBlockAttrs& attrs, const BindArgs& args)
      : engine_(attrs.join, InputShapes(attrs, args),
                Split(args.outputs[0].shape, std::ranges::max(attrs.scales)),
                DTypesOf(args.inputs.flat())) {}

  absl::Status Run(const KernelArgs& args) const override {
    std::array<const void*, Chain::kMaxInputs> inputs{};
    std::ranges::transform(args.inputs.flat(), inputs.begin(), &TensorView::data);
    engine_.Run(inputs, args.outputs[0].data, args.team);
    return absl::OkStatus();
  }
  size_t retained_bytes() const override { return engine_.retained_bytes(); }
  std::string_view implementation() const override { return "chain"; }

 private:
  static Shape Split(absl::Span<const int64_t> shape, int64_t scale) {
    Shape image(4 - shape.size(), 1);
    image.insert(image.end(), shape.begin(), shape.end());
    const int64_t down = image[1] == 1 ? 1 : scale;
    const int64_t across = image[2] == 1 ? 1 : scale;
    return {image[0], image[1] / down, down, image[2] / across, across, image[3]};
  }

  static std::vector<Shape> InputShapes(const FusedConvBlockAttrs& attrs, const BindArgs& args) {
    std::vector<Shape> shapes;
    for (const TensorView& input : args.inputs.flat()) {
      shapes.push_back(
          Split(input.shape, std::ranges::max(attrs.scales) / attrs.scales[shapes.size()]));
    }
    return shapes;
  }

  ChainEngine engine_;
};

class UpsampledConcat final : public BoundKernel {
 public:
  explicit UpsampledConcat(absl::Span<const int64_t> scales) : scales_(scales) {}

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& out = args.outputs[0];
    const int64_t pixel = out.dim(3) * BytesOf(out.dtype);
    args.team.ParallelFor(
        out.dim(0) * out.dim(1), GrainFor(out.dim(2) * out.dim(3)),
        [&](int64_t begin, int64_t end, int) {
          for (int64_t line = begin; line < end; ++line) {
            std::byte* part = static_cast<std::byte*>(out.data) + line * out.dim(2) * pixel;
            for (size_t i = 0; i < scales_.size(); ++i) {
              const TensorView& x = args.inputs.flat()[i];
              const int64_t scale = scales_[i];
              const int64_t bytes = x.dim(3) * BytesOf(out.dtype);
              const auto* from =
                  static_cast<const std::byte*>(x.data) + line / scale * x.dim(2) * bytes;
              for (int64_t copy = 0; copy < scale && bytes > 0; ++copy) {
                CopyRows(from, bytes, part + copy * pixel, scale * pixel, x.dim(2), bytes);
              }
              part += bytes;
            }
          }
        });
    return absl::OkStatus();
  }
  std::string_view implementation() const override { return "concat"; }

 private:
  absl::Span<const int64_t> scales_;
};

}  // namespace

bool CanBindUpsampled(const PrepareArgs& args) {
  const auto& attrs = args.op.as<FusedConvBlockAttrs>();
  if (attrs.join.steps.empty()) return true;
  const int64_t greatest = std::ranges::max(attrs.scales);
  return args.outputs[0].meta.has_rank(4) && std::ranges::all_of(attrs.scales, [&](int64_t scale) {
           return scale == 1 || scale == greatest;
         });
}

std::shared_ptr<const BoundKernel> BindUpsampled(const FusedConvBlockAttrs& attrs,
                                                 const BindArgs& args) {
  if (attrs.join.steps.empty()) return std::make_shared<UpsampledConcat>(attrs.scales);
  return std::make_shared<UpsampledChain>(attrs, args);
}

}  // namespace proa::phi::cpu
