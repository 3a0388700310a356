#include "proa/phi/kernels/cpu/reduce/axis_sum.h"

#include <algorithm>
#include <array>

#include "proa/phi/kernels/cpu/parallel/grain.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/reduce/axis_sum.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// The totals of this many columns take 12 KiB of the first-level cache.
constexpr int64_t kTile = 1024;
// Rows that are added in float32 before they join the totals.
constexpr int64_t kRowsPerBand = 256;

// Out is float for results, and double for parts that are yet to be added: rounding those would
// leave the mean of equal numbers a little off.
template <typename Out>
void SumRows(const float* x, int64_t rows, int64_t length, double factor, Out* out) {
  for (int64_t row = 0; row < rows; ++row, x += length) {
    const double sum =
        Sum(length, [=](int64_t i, auto lanes) HWY_ATTR { return lanes.Load(x + i); });
    out[row] = static_cast<Out>(sum * factor);
  }
}

template <int kRows, typename Lanes>
HWY_INLINE Floats SumPairwise(const float* x, int64_t stride, Lanes lanes) {
  if constexpr (kRows == 1) {
    return lanes.Load(x);
  } else {
    return hn::Add(SumPairwise<kRows / 2>(x, stride, lanes),
                   SumPairwise<kRows / 2>(x + kRows / 2 * stride, stride, lanes));
  }
}

// `sums` is padded to whole vectors.
template <int kRows>
HWY_INLINE void AddRows(const float* x, int64_t stride, int64_t width, float* sums) {
  ForEachVector(width, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats sum = SumPairwise<kRows>(x + i, stride, lanes);
    hn::Store(hn::Add(hn::Load(kFloats, sums + i), sum), kFloats, sums + i);
  });
}

// Of at most kTile columns.
template <typename Out>
void SumColumns(const float* x, int64_t rows, int64_t stride, int64_t width, double factor,
                Out* out) {
  alignas(64) std::array<float, kTile> sums;
  std::array<double, kTile> totals;
  std::fill_n(totals.begin(), width, 0);
  for (int64_t row = 0; row < rows;) {
    std::fill_n(sums.begin(), CeilDiv(width, kLanes) * kLanes, 0);
    const int64_t end = std::min(rows, row + kRowsPerBand);
    for (; row + 8 <= end; row += 8) AddRows<8>(x + row * stride, stride, width, sums.data());
    for (; row < end; ++row) AddRows<1>(x + row * stride, stride, width, sums.data());
    for (int64_t i = 0; i < width; ++i) totals[i] += sums[i];
  }
  for (int64_t i = 0; i < width; ++i) out[i] = static_cast<Out>(totals[i] * factor);
}

void SumWholeRows(const float* x, int64_t rows, int64_t length, double factor, float* out) {
  SumRows(x, rows, length, factor, out);
}

void SumWholeColumns(const float* x, int64_t rows, int64_t stride, int64_t width, double factor,
                     float* out) {
  SumColumns(x, rows, stride, width, factor, out);
}

void SumPart(const float* x, int64_t rows, int64_t stride, int64_t width, double* out) {
  if (stride == 1) return SumRows(x, 1, rows, 1, out);
  SumColumns(x, rows, stride, width, 1, out);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(SumWholeRows);
HWY_EXPORT(SumWholeColumns);
HWY_EXPORT(SumPart);

using HWY_NAMESPACE::kTile;

}  // namespace

AxisSum::AxisSum(Extents extents, bool mean, int threads)
    : extents_(extents),
      factor_(mean ? 1 / static_cast<double>(extents.length) : 1),
      tiles_(CeilDiv(extents.inner, kTile)) {
  const int64_t work = extents.length * std::min(extents.inner, kTile);
  const bool few = extents.outer * tiles_ < 2 * int64_t{threads};
  parts_ = few ? std::clamp<int64_t>(work / kWorkPerTask, 1, threads) : 1;
}

size_t AxisSum::scratch_bytes() const {
  return parts_ == 1 ? 0 : extents_.outer * parts_ * extents_.inner * sizeof(double);
}

absl::Status AxisSum::Run(const KernelArgs& args) const {
  const int64_t length = extents_.length;
  const int64_t inner = extents_.inner;
  const float* x = args.inputs[0].as<float>();
  auto* out = args.outputs[0].as<float>();
  // As [outer, parts, inner].
  auto* partial = reinterpret_cast<double*>(args.scratch);
  const auto sum_rows = HWY_DYNAMIC_POINTER(SumWholeRows);
  const auto sum_columns = HWY_DYNAMIC_POINTER(SumWholeColumns);
  const auto sum_part = HWY_DYNAMIC_POINTER(SumPart);
  const auto sum_items = [&](int64_t begin, int64_t end, int) {
    if (inner == 1 && parts_ == 1) {
      return sum_rows(x + begin * length, end - begin, length, factor_, out + begin);
    }
    for (int64_t item = begin; item < end; ++item) {
      const int64_t column = item % tiles_ * kTile;
      const int64_t slab = item / tiles_;
      const int64_t first = length * (slab % parts_) / parts_;
      const int64_t rows = length * (slab % parts_ + 1) / parts_ - first;
      const float* from = x + (slab / parts_ * length + first) * inner + column;
      const int64_t width = std::min(kTile, inner - column);
      if (parts_ == 1) {
        sum_columns(from, rows, inner, width, factor_, out + slab * inner + column);
      } else {
        sum_part(from, rows, inner, width, partial + slab * inner + column);
      }
    }
  };
  const int64_t grain = parts_ > 1 ? 1 : GrainFor((length + 2) * std::min(inner, kTile));
  args.team.ParallelFor(extents_.outer * parts_ * tiles_, grain, sum_items);
  for (int64_t slab = 0; parts_ > 1 && slab < extents_.outer; ++slab) {
    double* totals = partial + slab * parts_ * inner;
    for (int64_t part = 1; part < parts_; ++part) {
      for (int64_t i = 0; i < inner; ++i) totals[i] += totals[part * inner + i];
    }
    for (int64_t i = 0; i < inner; ++i)
      out[slab * inner + i] = static_cast<float>(totals[i] * factor_);
  }
  return absl::OkStatus();
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
