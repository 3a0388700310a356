// max, min, argmax and argmin. A least element is the greatest of the negated ones. NaN wins as a
// value, and loses as an index.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/reduce/axis_run.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/ops/reduce_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/reduce/extremes.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_REDUCE_EXTREMES_ONCE_
#define PROA_PHI_KERNELS_CPU_REDUCE_EXTREMES_ONCE_
namespace proa::phi::cpu {
namespace {

// The best so far of this many columns stay in the first-level cache, while the rows go by.
constexpr int64_t kColumnsPerItem = 1024;

struct ExtremeJob {
  void StoreIndex(int64_t at, int64_t index) const {
    if (out.dtype == DType::kInt64) {
      out.as<int64_t>()[at] = index;
    } else {
      out.as<int32_t>()[at] = static_cast<int32_t>(index);
    }
  }
  bool wants_index() const { return out.dtype != DType::kFloat32; }

  const float* x;
  const TensorView& out;
  AxisSum::Extents extents;
  float sign;  // Of zero: the bit that makes the wanted element the greatest.
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

constexpr float kLowest = -std::numeric_limits<float>::infinity();

void SearchRows(const ExtremeJob& job, int64_t begin, int64_t end) {
  const int64_t length = job.extents.length;
  const Floats sign = Splat(job.sign);
  for (int64_t row = begin; row < end; ++row) {
    const float* x = job.x + row * length;
    const auto load = [&](int64_t i, auto lanes)
                          HWY_ATTR { return hn::Xor(lanes.LoadOr(Splat(x[0]), x + i), sign); };
    if (!job.wants_index()) {
      const Floats best = Fold(
          0, length, Splat(kLowest), [](Floats a, Floats b) HWY_ATTR { return Maximum(a, b); },
          load);
      job.out.as<float>()[row] = hn::AllFalse(kFloats, hn::IsNaN(best))
                                     ? hn::GetLane(hn::Xor(hn::MaxOfLanes(kFloats, best), sign))
                                     : std::numeric_limits<float>::quiet_NaN();
      continue;
    }
    const Floats greatest = hn::MaxOfLanes(
        kFloats, Fold(
                     0, length, Splat(kLowest),
                     [](Floats a, Floats b) HWY_ATTR { return AtLeast(a, b); }, load));
    int64_t best = -1;
    ForEachVector(length, [&](int64_t i, auto lanes) HWY_ATTR {
      const auto found = hn::Eq(load(i, lanes), greatest);
      if (HWY_UNLIKELY(!hn::AllFalse(kFloats, found)) && best < 0)
        best = i + hn::FindFirstTrue(kFloats, found);
    });
    job.StoreIndex(row, std::max<int64_t>(best, 0));
  }
}

// For `count` neighbouring outputs from `first` on, which lie in one block of the outer axes.
void SearchColumns(const ExtremeJob& job, int64_t first, int64_t count) {
  constexpr hn::RebindToUnsigned<FloatTag> kIndices;
  const auto [outer, length, inner] = job.extents;
  const float* x = job.x + first / inner * length * inner + first % inner;
  const Floats sign = Splat(job.sign);
  alignas(64) std::array<float, kColumnsPerItem> best;
  alignas(64) std::array<uint32_t, kColumnsPerItem> indices;
  ForEachVector(count, [&](int64_t i, auto lanes) HWY_ATTR {
    hn::Store(hn::Xor(lanes.Load(x + i), sign), kFloats, &best[i]);
    hn::Store(hn::Zero(kIndices), kIndices, &indices[i]);
  });
  const bool wants_index = job.wants_index();
  for (int64_t row = 1; row < length; ++row) {
    x += inner;
    const auto index = hn::Set(kIndices, static_cast<uint32_t>(row));
    ForEachVector(count, [&](int64_t i, auto lanes) HWY_ATTR {
      const Floats held = hn::Load(kFloats, &best[i]);
      const Floats next = hn::Xor(lanes.Load(x + i), sign);
      if (!wants_index) return hn::Store(Maximum(held, next), kFloats, &best[i]);
      const auto beats = hn::AndNot(hn::Le(next, held), hn::Eq(next, next));
      hn::Store(hn::IfThenElse(beats, next, held), kFloats, &best[i]);
      hn::Store(
          hn::IfThenElse(hn::RebindMask(kIndices, beats), index, hn::Load(kIndices, &indices[i])),
          kIndices, &indices[i]);
    });
  }
  if (wants_index) {
    for (int64_t i = 0; i < count; ++i) job.StoreIndex(first + i, indices[i]);
    return;
  }
  ForEachVector(count, [&](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(hn::Xor(hn::Load(kFloats, &best[i]), sign), job.out.as<float>() + first + i);
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(SearchRows);
HWY_EXPORT(SearchColumns);

constexpr int64_t kWorkPerRow = 256;

class ExtremeKernel final : public UnshapedKernel {
 public:
  // No `axes` stands for all elements as one row.
  ExtremeKernel(std::optional<AxisRun> axes, bool least) : axes_(axes), least_(least) {}

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& x = args.inputs[0];
    const ExtremeJob job{x.as<float>(), args.outputs[0],
                         axes_ ? axes_->ExtentsOf(x.shape) : AxisSum::Extents{.length = x.numel()},
                         least_ ? -0.0F : 0.0F};
    const auto [outer, length, inner] = job.extents;
    if (inner == 1) {
      const auto search = HWY_DYNAMIC_POINTER(SearchRows);
      args.team.ParallelFor(outer, GrainFor(kWorkPerRow + 2 * length),
                            [&](int64_t begin, int64_t end, int) { search(job, begin, end); });
      return absl::OkStatus();
    }
    if (job.wants_index() && length > std::numeric_limits<uint32_t>::max())
      return Unsupported("an axis before the last must have under 2^32 elements, but has ", length);
    const auto search = HWY_DYNAMIC_POINTER(SearchColumns);
    args.team.ParallelFor(outer * inner, std::max<int64_t>(GrainFor(length), 16),
                          [&](int64_t begin, int64_t end, int) {
                            for (int64_t count = 0; begin < end; begin += count) {
                              count =
                                  std::min({end - begin, inner - begin % inner, kColumnsPerItem});
                              search(job, begin, count);
                            }
                          });
    return absl::OkStatus();
  }

 private:
  std::optional<AxisRun> axes_;
  bool least_;
};

template <typename Attrs>
bool Flattens(const PrepareArgs& args) {
  if constexpr (requires { Attrs::flatten; }) return args.op.as<Attrs>().flatten;
  return false;
}

template <typename Attrs>
bool Accepts(const PrepareArgs& args) {
  const DType dtype = args.outputs[0].meta.dtype;
  const bool is_stored = requires {
    Attrs::flatten;
  } ? dtype == DType::kInt64 || dtype == DType::kInt32 : dtype == DType::kFloat32;
  return is_stored && (Flattens<Attrs>(args) || AxisRun::Of(args));
}

template <typename Attrs, bool kLeast>
void Register(KernelRegistry& registry) {
  const auto prepare = [](const PrepareArgs& args) {
    return std::make_unique<ExtremeKernel>(Flattens<Attrs>(args) ? std::nullopt : AxisRun::Of(args),
                                           kLeast);
  };
  registry.Add(Attrs::kDef, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                             .accepts = Accepts<Attrs>,
                             .prepare = prepare});
}

}  // namespace

void RegisterExtremeKernels(KernelRegistry& registry) {
  Register<MaxAttrs, false>(registry);
  Register<MinAttrs, true>(registry);
  Register<ArgmaxAttrs, false>(registry);
  Register<ArgminAttrs, true>(registry);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
