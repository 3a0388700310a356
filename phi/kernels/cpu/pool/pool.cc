#include <cstdint>
#include <limits>
#include <memory>
#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/pool/planar_pool.h"
#include "proa/phi/kernels/cpu/pool/register.h"
#include "proa/phi/kernels/cpu/reduce/axis_sum.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/pool/pool.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// The pixels under one window, as offsets into an image.
struct Patch {
  int64_t first;
  int64_t rows;
  int64_t row_stride;
  int64_t row_length;
};

template <bool kMax>
HWY_INLINE void PoolPatch(const float* image, Patch patch, int64_t channels, float divisor,
                          float* out) {
  const Floats start = Splat(kMax ? std::numeric_limits<float>::lowest() : 0);
  const auto combine = [](Floats a, Floats b)
                           HWY_ATTR { return kMax ? Maximum(a, b) : hn::Add(a, b); };
  ForEachVector(channels, [=](int64_t channel, auto lanes) HWY_ATTR {
    Floats result = start;
    for (int64_t row = 0; row < patch.rows; ++row) {
      const float* from = image + patch.first + row * patch.row_stride + channel;
      Floats line = lanes.Load(from);
      for (int64_t at = channels; at < patch.row_length; at += channels) {
        line = combine(line, lanes.Load(from + at));
      }
      result = combine(result, line);
    }
    lanes.Store(kMax ? result : hn::Div(result, Splat(divisor)), out + channel);
  });
}

HWY_INLINE void PoolBytes(const uint8_t* image, Patch patch, int64_t channels, uint8_t* out) {
  const hn::ScalableTag<uint8_t> bytes;
  for (int64_t channel = 0; channel < channels; channel += hn::MaxLanes(bytes)) {
    const size_t count = channels - channel;
    auto result = hn::Zero(bytes);
    for (int64_t row = 0; row < patch.rows; ++row) {
      const uint8_t* from = image + patch.first + row * patch.row_stride + channel;
      for (int64_t at = 0; at < patch.row_length; at += channels)
        result = hn::Max(result, hn::LoadN(bytes, from + at, count));
    }
    hn::StoreN(result, bytes, out + channel, count);
  }
}

// Channels-last output rows [begin, end), counted through the batch.
template <typename T>
void PoolRowsOf(const PoolGeometry& pool, const T* x, int64_t begin, int64_t end, T* out) {
  const int64_t channels = pool.channels;
  const int64_t row_stride = pool.width.input * channels;
  out += begin * pool.width.output * channels;
  for (int64_t row = begin; row < end; ++row) {
    const T* image = x + row / pool.height.output * pool.height.input * row_stride;
    const Interval ys = pool.Window(pool.height, row % pool.height.output);
    [[maybe_unused]] const auto height =
        static_cast<float>(pool.Divisor(pool.height, row % pool.height.output));
    for (int64_t column = 0; column < pool.width.output; ++column, out += channels) {
      const Interval xs = pool.Window(pool.width, column);
      const Patch patch = {ys.begin * row_stride + xs.begin * channels,
                           xs.size() > 0 ? ys.size() : 0, row_stride, xs.size() * channels};
      if constexpr (std::is_same_v<T, uint8_t>) {
        PoolBytes(image, patch, channels, out);
      } else if (pool.max) {
        PoolPatch<true>(image, patch, channels, 1, out);
      } else {
        const float divisor = height * static_cast<float>(pool.Divisor(pool.width, column));
        PoolPatch<false>(image, patch, channels, divisor, out);
      }
    }
  }
}

void PoolRows(const PoolGeometry& pool, const TensorView& x, int64_t begin, int64_t end,
              const TensorView& out) {
  if (x.dtype == DType::kUint8)
    return PoolRowsOf(pool, x.as<uint8_t>(), begin, end, out.as<uint8_t>());
  PoolRowsOf(pool, x.as<float>(), begin, end, out.as<float>());
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(PoolRows);

class BoundWindows final : public BoundKernel {
 public:
  explicit BoundWindows(const PoolGeometry& pool) : pool_(pool) {}

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& x = args.inputs[Pool2dAttrs::kX];
    const TensorView& out = args.outputs[Pool2dAttrs::kOut];
    const int64_t rows = pool_.batch * pool_.height.output;
    const auto pool_rows = HWY_DYNAMIC_POINTER(PoolRows);
    args.team.ParallelFor(
        rows, GrainFor((x.numel() + 4 * out.numel()) / rows),
        [&](int64_t begin, int64_t end, int) { pool_rows(pool_, x, begin, end, out); });
    return absl::OkStatus();
  }

 private:
  PoolGeometry pool_;
};

bool IsGlobalAverage(const PoolGeometry& pool) {
  const auto is_whole = [&](const WindowAxis& axis) {
    return axis.output == 1 && pool.Window(axis, 0).size() == axis.input &&
           pool.Divisor(axis, 0) == axis.input;
  };
  return !pool.max && is_whole(pool.height) && is_whole(pool.width);
}

class PoolKernel final : public Kernel {
 public:
  explicit PoolKernel(const PoolSpec& spec) : spec_(spec) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    const PoolGeometry pool =
        spec_.Geometry(args.inputs[Pool2dAttrs::kX].shape, args.ints(Pool2dAttrs::kKernelSize));
    const int64_t pixels = pool.height.input * pool.width.input;
    if (pool.layout != Layout::kNhwc) {
      if (!IsGlobalAverage(pool)) return std::make_shared<PlanarPool>(pool, args.team.size());
      return std::make_shared<AxisSum>(AxisSum::Extents{pool.batch * pool.channels, pixels, 1},
                                       /*mean=*/true, args.team.size());
    }
    if (!IsGlobalAverage(pool)) return std::make_shared<BoundWindows>(pool);
    return std::make_shared<AxisSum>(AxisSum::Extents{pool.batch, pixels, pool.channels},
                                     /*mean=*/true, args.team.size());
  }

 private:
  PoolSpec spec_;
};

absl::StatusOr<std::unique_ptr<Kernel>> PreparePool(const PrepareArgs& args) {
  PROA_ASSIGN_OR_RETURN(const PoolSpec spec, PoolSpec::Of(args.op.as<Pool2dAttrs>()));
  return std::make_unique<PoolKernel>(spec);
}

}  // namespace

void RegisterPoolKernels(KernelRegistry& registry) {
  registry.Add(Pool2dAttrs::kDef, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                   .prepare = PreparePool,
                                   .priority = Priority::kGeneral});
  const auto is_greatest_of_pixels = [](const PrepareArgs& args) {
    const auto& attrs = args.op.as<Pool2dAttrs>();
    return attrs.pooling_type == "max" && attrs.data_format == "NHWC";
  };
  registry.Add(Pool2dAttrs::kDef, {.key = {.backend = Backend::kCpu, .dtype = DType::kUint8},
                                   .accepts = is_greatest_of_pixels,
                                   .prepare = PreparePool});
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
