#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/arithmetic.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/support/axes.h"

namespace proa::phi::reference {
namespace {

// The elements of x that one output element is made from.
struct Group {
  // Calls `visit` on each, in row-major order.
  template <typename T, typename Visit>
  void ForEach(Visit visit) const {
    loop.ForEachRow([&](const StridedLoop::Row& row) {
      for (int64_t i = 0; i < row.length; ++i) visit(x.as<T>()[start + row.a(i)]);
    });
  }

  const TensorView& x;
  const StridedLoop& loop;
  int64_t start;
  int64_t size;
};

// Stores `reduce` of each group that `axes` make; no axes make one group of everything.
absl::Status Reduce(const KernelArgs& args, const Shape& axes, Scalar (*reduce)(const Group&)) {
  const TensorView& x = args.inputs[0];
  PROA_ASSIGN_OR_RETURN(const AxisSet reduced, DistinctAxes(ToDims(axes), x.rank()));
  Shape across(x.shape.begin(), x.shape.end());
  Shape within = across;
  for (int i = 0; i < x.rank(); ++i) (axes.empty() || reduced[i] ? across : within)[i] = 1;
  const Shape strides = DenseStrides(x.shape);
  const StridedLoop loop(within, strides, strides);
  const int64_t size = Product(within);
  StridedLoop(across, strides, strides).ForEachRow([&](const StridedLoop::Row& row) {
    for (int64_t i = 0; i < row.length; ++i) {
      Store(reduce({x, loop, row.a(i), size}), args.outputs[0], row.first + i);
    }
  });
  return absl::OkStatus();
}

template <typename T, typename Total>
Total Add(const Group& group) {
  Total total = 0;
  group.ForEach<T>([&](T value) { total += static_cast<Total>(value); });
  return total;
}

template <typename T>
Scalar FloatSum(const Group& group) {
  return Add<T, double>(group);
}

template <typename T>
Scalar IntegerSum(const Group& group) {
  uint64_t total = 0;  // Unsigned, so that overflow wraps.
  group.ForEach<T>([&](T value) { total += static_cast<uint64_t>(Convert<int64_t>(value)); });
  return static_cast<int64_t>(total);
}

template <typename T>
Scalar Any(const Group& group) {
  bool any = false;
  group.ForEach<T>([&](T value) { any |= Convert<bool>(value); });
  return any;
}

template <typename T>
Scalar Average(const Group& group) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<int64_t>(Add<T, __int128_t>(group) / group.size);
  } else {
    return Add<T, double>(group) / static_cast<double>(group.size);
  }
}

template <typename T>
struct Extreme {
  T value{};
  int64_t index = -1;
};

// The first element that none `Beats`. NaN either beats every number, or loses to every one.
template <typename T, typename Beats>
Extreme<T> FindExtreme(const Group& group, bool nan_wins) {
  Extreme<T> best;
  int64_t index = 0;
  group.ForEach<T>([&](T value) {
    if (index == 0 || Beats()(value, best.value) ||
        (std::isnan(value) == nan_wins && std::isnan(best.value) != nan_wins)) {
      best = {value, index};
    }
    ++index;
  });
  return best;
}

template <typename T>
absl::Status Sum(const SumAttrs& attrs, const KernelArgs& args) {
  const Shape axes = args.ints(SumAttrs::kAxis);
  const DType dtype = args.outputs[SumAttrs::kOut].dtype;
  if (dtype == DType::kBool) return Reduce(args, axes, Any<T>);
  return Reduce(args, axes, IsInteger(dtype) ? IntegerSum<T> : FloatSum<T>);
}

template <typename T>
absl::Status Mean(const MeanAttrs& attrs, const KernelArgs& args) {
  return Reduce(args, args.ints(MeanAttrs::kAxis), Average<T>);
}

template <typename T, typename Attrs, typename Beats>
absl::Status ExtremeValue(const Attrs& attrs, const KernelArgs& args) {
  return Reduce(args, args.ints(Attrs::kAxis), [](const Group& group) {
    return Scalar(FindExtreme<T, Beats>(group, /*nan_wins=*/true).value);
  });
}

template <typename T, typename Attrs, typename Beats>
absl::Status ExtremeIndex(const Attrs& attrs, const KernelArgs& args) {
  return Reduce(args, attrs.flatten ? Shape{} : args.ints(Attrs::kAxis), [](const Group& group) {
    return Scalar(FindExtreme<T, Beats>(group, /*nan_wins=*/false).index);
  });
}

// Folds each element of x into the one of `kept` that would broadcast to it, in one pass over x.
template <typename T, typename Total, typename Operator>
absl::Status Fold(const TensorView& x, absl::Span<const int64_t> kept, Total identity,
                  const TensorView& out) {
  PROA_ASSIGN_OR_RETURN(const Tensor totals, Tensor::Allocate(kDTypeOf<Total>, kept));
  std::ranges::fill(totals.values<Total>(), identity);
  StridedLoop(x.shape, DenseStrides(x.shape), BroadcastStrides(kept, x.rank()))
      .ForEachRow([&](const StridedLoop::Row row) {
        const T* from = x.as<T>() + row.first;
        Total* to = totals.data<Total>() + row.b_start;
        if (row.b_stride != 0) {
          for (int64_t i = 0; i < row.length; ++i)
            to[i] = Operator()(to[i], Convert<Total>(from[i]));
          return;
        }
        Total total = *to;
        for (int64_t i = 0; i < row.length; ++i) total = Operator()(total, Convert<Total>(from[i]));
        *to = total;
      });
  StoreAll(totals.view(), out);
  return absl::OkStatus();
}

// x's shape with 1 on each of `axes`, or on all if there are none.
absl::StatusOr<Shape> Kept(const TensorView& x, absl::Span<const int64_t> axes) {
  PROA_ASSIGN_OR_RETURN(const AxisSet reduced, DistinctAxes(ToDims(axes), x.rank()));
  Shape kept;
  for (int i = 0; i < x.rank(); ++i) kept.push_back(axes.empty() || reduced[i] ? 1 : x.dim(i));
  return kept;
}

template <typename T>
absl::Status SumTo(const SumToAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SumToAttrs::kX];
  const TensorView& out = args.outputs[SumToAttrs::kOut];
  if (x.numel() != out.numel()) return Fold<T, Wide<T>, Plus>(x, out.shape, 0, out);
  StoreAll(x, out);
  return absl::OkStatus();
}

template <typename T>
absl::Status Prod(const ProdAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[ProdAttrs::kX];
  PROA_ASSIGN_OR_RETURN(const Shape kept,
                        Kept(x, attrs.reduce_all ? Shape{} : args.ints(ProdAttrs::kAxis)));
  return Fold<T, Wide<T>, Times>(x, kept, 1, args.outputs[ProdAttrs::kOut]);
}

template <typename Attrs, typename Operator, bool kIdentity>
absl::Status Test(const Attrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Attrs::kX];
  PROA_ASSIGN_OR_RETURN(const Shape kept, Kept(x, attrs.axis));
  PROA_ASSIGN_OR_RETURN(const Tensor truths, Tensor::Allocate(DType::kBool, x.shape));
  StoreAll(x, truths.view());
  return Fold<bool, bool, Operator>(truths.view(), kept, kIdentity, args.outputs[Attrs::kOut]);
}

}  // namespace

void RegisterReduceKernels(KernelRegistry& registry) {
  ForEachType(TypeList<bool, uint8_t, int8_t, int16_t>{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Sum<T>); });
  ForEachType(NumberTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Sum<T>);
    registry.Add(key, Mean<T>);
    registry.Add(key, Prod<T>);
  });
  ForEachType(TypeList<uint8_t, int8_t, int16_t, int32_t, int64_t, float, double>{},
              [&]<typename T>() {
                const KernelKey key{.dtype = kDTypeOf<T>};
                registry.Add(key, ExtremeValue<T, MaxAttrs, std::greater<>>);
                registry.Add(key, ExtremeValue<T, MinAttrs, std::less<>>);
                registry.Add(key, ExtremeIndex<T, ArgmaxAttrs, std::greater<>>);
                registry.Add(key, ExtremeIndex<T, ArgminAttrs, std::less<>>);
              });
  ForEachType(
      TypeList<int32_t, int64_t, float, double, std::complex<float>, std::complex<double>>{},
      [&]<typename T>() {
        const KernelKey key{.dtype = kDTypeOf<T>};
        registry.Add(key, SumTo<T>);
      });
  registry.Add({}, Test<AllAttrs, Times, true>);
  registry.Add({}, Test<AnyAttrs, Plus, false>);
}

}  // namespace proa::phi::reference
