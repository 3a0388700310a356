// Ops that read small images as if they had been enlarged, so that the large ones are never made.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

// Enlarging is broadcasting, once each spatial axis is split in two: the pixels of the small image,
// and the copies of each.
class BoundChain final : public BoundKernel {
 public:
  BoundChain(const FusedUpsampledElementwiseAttrs& attrs, const BindArgs& args)
      : engine_(Chain::Parse(absl::StrCat(args.inputs.arity().total(), ":", attrs.chain)).value(),
                InputShapes(attrs, args),
                Split(args.outputs[0].shape, std::ranges::max(attrs.factors))) {}

  absl::Status Run(const KernelArgs& args) const override {
    std::array<const float*, Chain::kMaxInputs> inputs{};
    std::ranges::transform(args.inputs.flat(), inputs.begin(), &TensorView::as<const float>);
    engine_.Run(inputs, args.outputs[0].as<float>(), args.team);
    return absl::OkStatus();
  }
  size_t retained_bytes() const override { return engine_.retained_bytes(); }

 private:
  static Shape Split(absl::Span<const int64_t> shape, int64_t factor) {
    Shape image(4 - shape.size(), 1);
    image.insert(image.end(), shape.begin(), shape.end());
    const int64_t down = image[1] == 1 ? 1 : factor;
    const int64_t across = image[2] == 1 ? 1 : factor;
    return {image[0], image[1] / down, down, image[2] / across, across, image[3]};
  }

  static std::vector<Shape> InputShapes(const FusedUpsampledElementwiseAttrs& attrs,
                                        const BindArgs& args) {
    std::vector<Shape> shapes;
    for (const TensorView& input : args.inputs.flat()) {
      shapes.push_back(
          Split(input.shape, std::ranges::max(attrs.factors) / attrs.factors[shapes.size()]));
    }
    return shapes;
  }

  ChainEngine engine_;
};

bool HasOneFactor(const PrepareArgs& args) {
  const std::vector<int64_t>& factors = args.op.as<FusedUpsampledElementwiseAttrs>().factors;
  const int64_t greatest = std::ranges::max(factors);
  return greatest > 1 && args.outputs[0].meta.has_rank(4) &&
         std::ranges::all_of(factors,
                             [&](int64_t factor) { return factor == 1 || factor == greatest; });
}

absl::Status Concat(const FusedUpsampledConcatAttrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.outputs[0];
  const int64_t pixel = out.dim(3) * static_cast<int64_t>(sizeof(float));
  args.team.ParallelFor(
      out.dim(0) * out.dim(1), GrainFor(out.dim(2) * out.dim(3)),
      [&](int64_t begin, int64_t end, int) {
        for (int64_t line = begin; line < end; ++line) {
          std::byte* part = static_cast<std::byte*>(out.data) + line * out.dim(2) * pixel;
          for (size_t i = 0; i < attrs.factors.size(); ++i) {
            const TensorView& x = args.inputs.flat()[i];
            const int64_t factor = attrs.factors[i];
            const int64_t bytes = x.dim(3) * static_cast<int64_t>(sizeof(float));
            const auto* from =
                static_cast<const std::byte*>(x.data) + line / factor * x.dim(2) * bytes;
            for (int64_t copy = 0; copy < factor && bytes > 0; ++copy) {
              CopyRows(from, bytes, part + copy * pixel, factor * pixel, x.dim(2), bytes);
            }
            part += bytes;
          }
        }
      });
  return absl::OkStatus();
}

}  // namespace

void RegisterUpsampledKernels(KernelRegistry& registry) {
  using Attrs = FusedUpsampledElementwiseAttrs;
  constexpr KernelKey kKey = {.backend = Backend::kCpu, .dtype = DType::kFloat32};
  registry.Add(Attrs::kDef, {kKey, "chain", HasOneFactor, PrepareShaped<BoundChain, Attrs>});
  registry.Add(kKey, Concat);
}

}  // namespace proa::phi::cpu
