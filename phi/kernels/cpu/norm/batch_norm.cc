#include <algorithm>
#include <cstdint>
#include <string_view>

#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/ops/norm_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/norm/batch_norm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// x as [outer, channels, inner].
struct Extents {
  int64_t outer;
  int64_t channels;
  int64_t inner;
};

// The two kinds of work item. Each visits its elements by vectors, and has for each lane the value
// of a per-channel operand, or a sum over that lane's channel.

// One channel, in every lane.
struct OneChannel {
  HWY_INLINE Floats Load(const float* values) const { return Splat(values[channel]); }
  HWY_INLINE void Store(Floats v, float* values) const { values[channel] = hn::GetLane(v); }

  template <typename Body>
  HWY_INLINE void ForEach(Body body) const {
    for (int64_t n = 0; n < x.outer; ++n) {
      const int64_t first = (n * x.channels + channel) * x.inner;
      ForEachVector(x.inner, [=](int64_t i, auto lanes) HWY_ATTR { body(first + i, lanes); });
    }
  }

  template <typename Term>
  HWY_INLINE Floats Total(Term term) const {
    double total = 0;
    for (int64_t n = 0; n < x.outer; ++n) {
      const int64_t first = (n * x.channels + channel) * x.inner;
      total += Sum(x.inner, [=](int64_t i, auto lanes) HWY_ATTR { return term(first + i, lanes); });
    }
    return Splat(static_cast<float>(total));
  }

  Extents x;
  int64_t channel;
};

// A channel in each lane, where channels are the innermost axis.
template <typename Lanes>
struct ChannelVector {
  HWY_INLINE Floats Load(const float* values) const { return lanes.Load(values + first); }
  HWY_INLINE void Store(Floats v, float* values) const { lanes.Store(v, values + first); }

  template <typename Body>
  HWY_INLINE void ForEach(Body body) const {
    for (int64_t n = 0; n < x.outer; ++n) body(n * x.channels + first, lanes);
  }

  // In two levels, which slows the growth of the rounding error.
  template <typename Term>
  HWY_INLINE Floats Total(Term term) const {
    constexpr int64_t kChunk = 256;
    Floats total = Splat(0);
    for (int64_t start = 0; start < x.outer; start += kChunk) {
      Floats sum = Splat(0);
      for (int64_t n = start; n < std::min(x.outer, start + kChunk); ++n) {
        sum = hn::Add(sum, term(n * x.channels + first, lanes));
      }
      total = hn::Add(total, sum);
    }
    return total;
  }

  Extents x;
  int64_t first;
  Lanes lanes;
};

// Calls body(item, count), where count is that of a channel's elements. An item's passes over them
// follow each other, so that the later ones find them in the cache.
template <typename Body>
HWY_INLINE void ForEachItem(const KernelArgs& args, std::string_view format, Body body) {
  constexpr int64_t kWorkPerElement = 4;
  const TensorView& input = args.inputs[0];
  const int axis = format.ends_with('C') ? input.rank() - 1 : 1;
  const Extents x{Product(input.shape.first(axis)), input.dim(axis),
                  Product(input.shape.subspan(axis + 1))};
  const int64_t count = x.outer * x.inner;
  const int64_t width = x.inner == 1 ? kLanes : 1;
  const auto run = [&](int64_t begin, int64_t end, int) HWY_ATTR {
    if (x.inner != 1) {
      for (int64_t channel = begin; channel < end; ++channel) body(OneChannel{x, channel}, count);
      return;
    }
    ForEachVector(std::min(end * width, x.channels) - begin * width,
                  [&](int64_t i, auto lanes) HWY_ATTR {
                    body(ChannelVector<decltype(lanes)>{x, begin * width + i, lanes}, count);
                  });
  };
  args.team.ParallelFor(CeilDiv(x.channels, width), GrainFor(kWorkPerElement * count * width), run);
}

template <typename Item>
HWY_INLINE Floats LoadOr(const Item& item, const TensorView* values, float absent) {
  return values == nullptr ? Splat(absent) : item.Load(values->as<const float>());
}

template <typename Item>
HWY_INLINE void StoreIfUsed(const Item& item, Floats v, const TensorView& out) {
  if (out.data != nullptr) item.Store(v, out.as<float>());
}

struct Moments {
  Floats mean;
  Floats variance;
};

template <typename Item>
HWY_INLINE Moments MomentsOf(const Item& item, const float* x, int64_t count) {
  const Floats divisor = Splat(static_cast<float>(count));
  const auto mean_of = [&](auto term) HWY_ATTR { return hn::Div(item.Total(term), divisor); };
  const Floats mean = mean_of([=](int64_t i, auto lanes) HWY_ATTR { return lanes.Load(x + i); });
  return {mean, mean_of([=](int64_t i, auto lanes) HWY_ATTR {
            const Floats centered = hn::Sub(lanes.Load(x + i), mean);
            return hn::Mul(centered, centered);
          })};
}

void Normalize(const BatchNormAttrs& attrs, const KernelArgs& args) {
  using A = BatchNormAttrs;
  const bool by_batch = !attrs.use_global_stats && (!attrs.is_test || attrs.trainable_statistics);
  // One value for each channel passes through, as in the reference kernel.
  const bool passes = by_batch && args.inputs[A::kX].numel() == args.inputs[A::kMean].numel();
  const bool fixed = !by_batch || passes || args.inputs[A::kX].numel() == 0;
  ForEachItem(args, attrs.data_format, [&](const auto item, int64_t count) HWY_ATTR {
    const auto* x = args.inputs[A::kX].as<const float>();
    auto* out = args.outputs[A::kOut].as<float>();
    const Moments running{item.Load(args.inputs[A::kMean].as<const float>()),
                          item.Load(args.inputs[A::kVariance].as<const float>())};
    const Moments used = fixed ? running : MomentsOf(item, x, count);
    const Floats mean = used.mean;
    const Floats inverse =
        hn::Div(Splat(1), hn::Sqrt(hn::Add(used.variance, Splat(attrs.epsilon))));
    const Floats gain = hn::Mul(inverse, LoadOr(item, args.inputs.optional(A::kScale), 1));
    const Floats bias = LoadOr(item, args.inputs.optional(A::kBias), 0);
    if (passes) {
      item.Store(item.Load(x), out);
    } else {
      item.ForEach([=](int64_t i, auto lanes) HWY_ATTR {
        lanes.Store(hn::MulAdd(hn::Sub(lanes.Load(x + i), mean), gain, bias), out + i);
      });
    }
    const auto update = [&](Floats old, Floats now) HWY_ATTR {
      if (fixed) return old;
      return hn::MulAdd(old, Splat(attrs.momentum), hn::Mul(now, Splat(1 - attrs.momentum)));
    };
    StoreIfUsed(item, update(running.mean, mean), args.outputs[A::kMeanOut]);
    StoreIfUsed(item, update(running.variance, used.variance), args.outputs[A::kVarianceOut]);
    StoreIfUsed(item, mean, args.outputs[A::kSavedMean]);
    StoreIfUsed(item, inverse, args.outputs[A::kSavedVariance]);
  });
}

void Differentiate(const BatchNormGradAttrs& attrs, const KernelArgs& args) {
  using A = BatchNormGradAttrs;
  ForEachItem(args, attrs.data_format, [&](const auto item, int64_t count) HWY_ATTR {
    const auto* x = args.inputs[A::kX].as<const float>();
    const auto* out_grad = args.inputs[A::kOutGrad].as<const float>();
    auto* x_grad = args.outputs[A::kXGrad].as<float>();
    if (count == 1 && !attrs.use_global_stats) {
      StoreIfUsed(item, item.Load(out_grad), args.outputs[A::kXGrad]);
      StoreIfUsed(item, Splat(0), args.outputs[A::kScaleGrad]);
      StoreIfUsed(item, Splat(0), args.outputs[A::kBiasGrad]);
      return;
    }
    const Floats mean = item.Load(args.inputs[A::kSavedMean].as<const float>());
    const Floats inverse = item.Load(args.inputs[A::kSavedVariance].as<const float>());
    const auto centered = [=](int64_t i, auto lanes)
                              HWY_ATTR { return hn::Sub(lanes.Load(x + i), mean); };
    const auto gradient = [=](int64_t i, auto lanes) HWY_ATTR { return lanes.Load(out_grad + i); };
    const Floats bias_grad = item.Total(gradient);
    const Floats scale_grad = hn::Mul(inverse, item.Total([=](int64_t i, auto lanes) HWY_ATTR {
      return hn::Mul(gradient(i, lanes), centered(i, lanes));
    }));
    StoreIfUsed(item, scale_grad, args.outputs[A::kScaleGrad]);
    StoreIfUsed(item, bias_grad, args.outputs[A::kBiasGrad]);
    if (x_grad == nullptr) return;
    const bool fixed = attrs.use_global_stats;
    const Floats gain = hn::Mul(inverse, LoadOr(item, args.inputs.optional(A::kScale), 1));
    const Floats divisor = Splat(static_cast<float>(count));
    const Floats offset = hn::Div(bias_grad, divisor);
    const Floats slope = hn::Div(hn::Mul(scale_grad, inverse), divisor);
    item.ForEach([=](int64_t i, auto lanes) HWY_ATTR {
      Floats g = gradient(i, lanes);
      if (!fixed) g = hn::Sub(g, hn::MulAdd(centered(i, lanes), slope, offset));
      lanes.Store(hn::Mul(gain, g), x_grad + i);
    });
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Normalize);
HWY_EXPORT(Differentiate);

absl::Status BatchNorm(const BatchNormAttrs& attrs, const KernelArgs& args) {
  HWY_DYNAMIC_DISPATCH(Normalize)(attrs, args);
  return absl::OkStatus();
}

absl::Status BatchNormGrad(const BatchNormGradAttrs& attrs, const KernelArgs& args) {
  HWY_DYNAMIC_DISPATCH(Differentiate)(attrs, args);
  return absl::OkStatus();
}

}  // namespace

void RegisterBatchNormKernels(KernelRegistry& registry) {
  const KernelKey key{.backend = Backend::kCpu, .dtype = DType::kFloat32};
  registry.Add(key, BatchNorm, Priority::kGeneral);
  registry.Add(key, BatchNormGrad);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
