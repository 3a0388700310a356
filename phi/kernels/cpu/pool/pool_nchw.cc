#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/pool/planar_pool.h"
#include "proa/phi/kernels/cpu/pool/planes.h"
#include "proa/phi/kernels/cpu/pool/register.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/pool/pool_nchw.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// The four corners of a vector of 2 x 2 windows.
struct Corners {
  Floats top_left, top_right, bottom_left, bottom_right;
};

HWY_INLINE Floats LoadUpTo(const float* from, int64_t count) {
  if (count >= kLanes) return hn::LoadU(kFloats, from);
  return hn::LoadN(kFloats, from, count);
}

HWY_INLINE void StoreUpTo(Floats v, float* to, int64_t count) {
  if (count >= kLanes) return hn::StoreU(v, kFloats, to);
  hn::StoreN(v, kFloats, to, count);
}

// Of the `count` windows from `top` on, or of as many as fit.
HWY_INLINE Corners LoadCorners(const float* top, int64_t width, int64_t count) {
  const auto second = [=](const float* row) HWY_ATTR {
    return 2 * count > kLanes ? LoadUpTo(row + kLanes, 2 * count - kLanes) : Splat(0);
  };
  const Floats a = LoadUpTo(top, 2 * count);
  const Floats b = second(top);
  const Floats c = LoadUpTo(top + width, 2 * count);
  const Floats d = second(top + width);
  return {hn::ConcatEven(kFloats, b, a), hn::ConcatOdd(kFloats, b, a),
          hn::ConcatEven(kFloats, d, c), hn::ConcatOdd(kFloats, d, c)};
}

HWY_INLINE void StorePairs(Floats left, Floats right, float* to, int64_t count) {
  StoreUpTo(hn::InterleaveWholeLower(kFloats, left, right), to, 2 * count);
  if (2 * count <= kLanes) return;
  StoreUpTo(hn::InterleaveWholeUpper(kFloats, left, right), to + kLanes, 2 * count - kLanes);
}

// Halves an image by the max of each 2 x 2 block. The sizes are the output's.
void Halve(const float* x, int64_t height, int64_t width, float* out) {
  const Floats lowest = Splat(std::numeric_limits<float>::lowest());
  for (int64_t y = 0; y < height; ++y, x += 4 * width, out += width) {
    for (int64_t i = 0; i < width; i += kLanes) {
      const auto [a, b, c, d] = LoadCorners(x + 2 * i, 2 * width, width - i);
      StoreUpTo(AtLeast(Maximum(Maximum(a, b), Maximum(c, d)), lowest), out + i, width - i);
    }
  }
}

HWY_INLINE auto Beats(Floats later, Floats earlier) {
  return hn::Or(hn::Gt(later, earlier), hn::IsNaN(later));
}

void HalveGrad(const float* x, const float* out_grad, int64_t height, int64_t width,
               float* x_grad) {
  for (int64_t y = 0; y < height; ++y, x += 4 * width, x_grad += 4 * width, out_grad += width) {
    for (int64_t i = 0; i < width; i += kLanes) {
      const auto [a, b, c, d] = LoadCorners(x + 2 * i, 2 * width, width - i);
      const Floats g = LoadUpTo(out_grad + i, width - i);
      const auto top_right = Beats(b, a);
      const auto bottom_right = Beats(d, c);
      const auto bottom =
          Beats(hn::IfThenElse(bottom_right, d, c), hn::IfThenElse(top_right, b, a));
      const Floats above = hn::IfThenZeroElse(bottom, g);
      const Floats below = hn::IfThenElseZero(bottom, g);
      StorePairs(hn::IfThenZeroElse(top_right, above), hn::IfThenElseZero(top_right, above),
                 x_grad + 2 * i, width - i);
      StorePairs(hn::IfThenZeroElse(bottom_right, below), hn::IfThenElseZero(bottom_right, below),
                 x_grad + 2 * (width + i), width - i);
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Halve);
HWY_EXPORT(HalveGrad);

class MaxPool final : public BoundKernel {
 public:
  using Attrs = Pool2dAttrs;

  static bool Accepts(const PrepareArgs& args) {
    const auto& attrs = args.op.as<Attrs>();
    return attrs.data_format != "NHWC" && attrs.pooling_type == "max";
  }

  MaxPool(const PoolSpec& spec, const BindArgs& args)
      : planes_(spec, args.inputs[Attrs::kX], args.ints(Attrs::kKernelSize)),
        general_(planes_.pool(), args.team.size()) {}

  size_t scratch_bytes() const override { return general_.scratch_bytes(); }

  absl::Status Run(const KernelArgs& args) const override {
    if (!planes_.Halves()) return general_.Run(args);
    const auto* x = args.inputs[Attrs::kX].as<const float>();
    auto* out = args.outputs[Attrs::kOut].as<float>();
    const PoolGeometry& pool = planes_.pool();
    const auto halve = HWY_DYNAMIC_POINTER(Halve);
    planes_.Share(args.team, [&](int64_t begin, int64_t end, int) {
      halve(x + begin * planes_.inputs(), (end - begin) * pool.height.output, pool.width.output,
            out + begin * planes_.outputs());
    });
    return absl::OkStatus();
  }

 private:
  Planes planes_;
  PlanarPool general_;
};

class PoolGrad final : public BoundKernel {
 public:
  using Attrs = Pool2dGradAttrs;

  static bool Accepts(const PrepareArgs& args) { return args.op.as<Attrs>().data_format != "NHWC"; }

  PoolGrad(const PoolSpec& spec, const BindArgs& args)
      : planes_(spec, args.inputs[Attrs::kX], args.ints(Attrs::kKernelSize)) {}

  absl::Status Run(const KernelArgs& args) const override {
    const auto* x = args.inputs[Attrs::kX].as<const float>();
    const auto* out_grad = args.inputs[Attrs::kOutGrad].as<const float>();
    auto* x_grad = args.outputs[Attrs::kXGrad].as<float>();
    const PoolGeometry& pool = planes_.pool();
    const auto halve_grad = HWY_DYNAMIC_POINTER(HalveGrad);
    planes_.Share(args.team, [&](int64_t begin, int64_t end, int) {
      const int64_t first = begin * planes_.inputs();
      if (planes_.Halves()) {
        return halve_grad(x + first, out_grad + begin * planes_.outputs(),
                          (end - begin) * pool.height.output, pool.width.output, x_grad + first);
      }
      std::fill(x_grad + first, x_grad + end * planes_.inputs(), 0.0F);
      planes_.ForEachPatch(begin, end, [&](int64_t plane, int64_t output, const PoolPatch& patch) {
        if (!pool.max) {
          const auto share = static_cast<float>(out_grad[output] / patch.divisor);
          patch.ForEach([&](int64_t at) { x_grad[plane + at] += share; });
        } else if (const int64_t best = patch.Best(x + plane); best >= 0) {
          x_grad[plane + best] += out_grad[output];
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  Planes planes_;
};

template <typename Bound>
KernelDef Define() {
  using Attrs = Bound::Attrs;
  return {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
          .name = "planar",
          .accepts = Bound::Accepts,
          .prepare = [](const PrepareArgs& args) -> absl::StatusOr<std::unique_ptr<Kernel>> {
            PROA_ASSIGN_OR_RETURN(const PoolSpec spec, PoolSpec::Of(args.op.as<Attrs>()));
            return std::make_unique<ShapedKernel<Bound, PoolSpec>>(spec);
          }};
}

}  // namespace

void RegisterNchwPoolKernels(KernelRegistry& registry) {
  registry.Add(Pool2dAttrs::kDef, Define<MaxPool>());
  registry.Add(Pool2dGradAttrs::kDef, Define<PoolGrad>());
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
