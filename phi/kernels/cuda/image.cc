#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/resize_ops.h"

namespace proa::phi::cuda {
namespace {

template <typename Attrs>
absl::StatusOr<Pooling> PoolingOf(const Attrs& attrs, const KernelArgs& args,
                                  const TensorView& pooled) {
  PROA_ASSIGN_OR_RETURN(const PoolSpec spec, PoolSpec::Of(attrs));
  const TensorView& x = args.inputs[Attrs::kX];
  const PoolGeometry g = spec.Geometry(x.shape, args.ints(Attrs::kKernelSize));
  const auto axis = [&](const WindowAxis& a) {
    return PoolAxis{a.input, a.output, a.size, a.stride, a.pad_begin, g.uneven, g.exclusive};
  };
  return Pooling{axis(g.height), axis(g.width), ImagesOf(x, g.layout), ImagesOf(pooled, g.layout),
                 g.max};
}

absl::Status Pool(const Pool2dAttrs& attrs, const KernelArgs& args) {
  constexpr int64_t kMostForOneThread = 128;
  const TensorView& x = args.inputs[Pool2dAttrs::kX];
  const TensorView& out = args.outputs[0];
  PROA_ASSIGN_OR_RETURN(const Pooling pool, PoolingOf(attrs, args, out));
  const int64_t window = x.numel() / out.numel();
  if (pool.max || window <= kMostForOneThread)
    return Launch(PoolJob{out.numel(), pool, ArrayOf(x), ArrayOf(out)});
  return Launch(WideAverageJob{out.numel(), window, pool, ArrayOf(x), ArrayOf(out)});
}

absl::Status PoolGrad(const Pool2dGradAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Pool2dGradAttrs::kX];
  const TensorView& out_grad = args.inputs[Pool2dGradAttrs::kOutGrad];
  PROA_ASSIGN_OR_RETURN(const Pooling pool, PoolingOf(attrs, args, out_grad));
  return Launch(
      PoolGradJob{x.numel(), pool, ArrayOf(x), ArrayOf(out_grad), ArrayOf(args.outputs[0])});
}

bool ResizesImages(const PrepareArgs& args) { return args.inputs[0].meta.has_rank(4); }

template <typename Attrs>
absl::Status Nearest(const Attrs& attrs, const KernelArgs& args) {
  constexpr bool kBackward = std::is_same_v<Attrs, NearestInterpGradAttrs>;
  const TensorView& small = kBackward ? args.outputs[0] : args.inputs[0];
  const TensorView& large =
      kBackward ? args.inputs[NearestInterpGradAttrs::kOutGrad] : args.outputs[0];
  PROA_ASSIGN_OR_RETURN(const Layout layout, ParseImageFormat(attrs.data_format));
  const auto g = NearestGeometry::Of(
      small.shape, large.shape, layout,
      args.inputs.has(Attrs::kSizeTensor) ? absl::Span<const double>() : attrs.scale,
      attrs.align_corners, attrs.float32_scale);
  if (kBackward) PROA_RETURN_IF_ERROR(Zero(small));
  return Launch(NearestJob{large.numel(),
                           {g.height.ratio, g.height.offset},
                           {g.width.ratio, g.width.offset},
                           ImagesOf(small, layout),
                           ImagesOf(large, layout),
                           kBackward,
                           ArrayOf(small),
                           ArrayOf(large)});
}

}  // namespace

void RegisterImageKernels(KernelRegistry& registry) {
  Add(registry, kFloatKey, Pool);
  Add(registry, kFloatKey, PoolGrad);
  Add<ResizesImages>(registry, kFloatKey, Nearest<NearestInterpAttrs>);
  Add<ResizesImages>(registry, kFloatKey, Nearest<NearestInterpGradAttrs>);
}

}  // namespace proa::phi::cuda
