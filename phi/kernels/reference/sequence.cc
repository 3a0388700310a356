#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/lines.h"
#include "proa/phi/kernels/reference/store.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/scan_ops.h"
#include "proa/phi/ops/sort_ops.h"

namespace proa::phi::reference {
namespace {

using InexactTypes = TypeList<float, double, std::complex<float>, std::complex<double>>;

// Integers wrap.
template <typename T>
T Times(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
  } else {
    return x * y;
  }
}

// Calls visit(offset, is_first) on each line's elements in turn.
template <typename Visit>
void Scan(const Lines& lines, bool reverse, Visit visit) {
  for (int64_t line = 0; line < lines.count(); ++line) {
    for (int64_t i = 0; i < lines.size; ++i) {
      visit(lines.start(line) + ((reverse ? lines.size - 1 - i : i) * lines.stride), i == 0);
    }
  }
}

template <typename T>
absl::Status Cumprod(const CumprodAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[0].as<T>();
  T* out = args.outputs[0].as<T>();
  T product{};
  Scan({args.inputs[0].shape, attrs.dim}, attrs.reverse, [&](int64_t at, bool is_first) {
    const T before = is_first ? T{1} : product;
    product = is_first ? x[at] : Times(product, x[at]);
    out[at] = attrs.exclusive ? before : product;
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status LinearScan(const LinearScanAttrs& attrs, const KernelArgs& args) {
  const T* factor = args.inputs[LinearScanAttrs::kFactor].as<T>();
  const T* term = args.inputs[LinearScanAttrs::kTerm].as<T>();
  T* out = args.outputs[0].as<T>();
  T sum{};
  Scan({args.outputs[0].shape, attrs.axis}, attrs.reverse, [&](int64_t at, bool is_first) {
    out[at] = sum = is_first ? term[at] : (factor[at] * sum) + term[at];
  });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Indices(int64_t count) { return Tensor::Allocate(DType::kInt64, {count}); }

// Makes output 0 of the slices that `picks` names.
absl::Status PickSlices(const TensorView& x, int64_t axis, absl::Span<const int64_t> picks,
                        const KernelArgs& args) {
  Shape shape(x.shape.begin(), x.shape.end());
  shape[axis < 0 ? axis + x.rank() : axis] = std::ssize(picks);
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(0, shape));
  if (out.data == nullptr || out.bytes() == 0) return absl::OkStatus();
  const Lines lines(x.shape, axis);
  const size_t bytes = lines.stride * SizeOf(x.dtype);
  auto* to = static_cast<std::byte*>(out.data);
  for (int64_t block = 0; block < lines.blocks; ++block) {
    for (const int64_t pick : picks) {
      std::memcpy(to, static_cast<std::byte*>(x.data) + ((block * lines.size + pick) * bytes),
                  bytes);
      to += bytes;
    }
  }
  return absl::OkStatus();
}

// What `unique` chooses among: the slices along an axis, or else the elements.
class Slices {
 public:
  Slices(const TensorView& x, const std::vector<int64_t>& axes)
      : shape_(axes.empty() ? Shape{x.numel()} : Shape(x.shape.begin(), x.shape.end())),
        x_{x.data, shape_, x.dtype},
        axis_(axes.empty() ? 0 : axes[0]),
        lines_(shape_, axis_) {}

  int64_t size() const { return lines_.size; }
  bool Equal(int64_t i, int64_t j) const { return Compare(i, j, /*nan_differs=*/true) == 0; }
  bool Less(int64_t i, int64_t j) const { return Compare(i, j, /*nan_differs=*/false) < 0; }
  absl::Status Pick(absl::Span<const int64_t> picks, const KernelArgs& args) const {
    return PickSlices(x_, axis_, picks, args);
  }

 private:
  // As words are compared, with NaN after every number.
  int Compare(int64_t i, int64_t j, bool nan_differs) const {
    for (int64_t line = 0; line < lines_.count(); ++line) {
      const Scalar a = x_.ScalarAt(lines_.start(line) + (i * lines_.stride));
      const Scalar b = x_.ScalarAt(lines_.start(line) + (j * lines_.stride));
      if (a == b) continue;
      const bool a_is_nan = std::isnan(a.as<double>());
      const bool b_is_nan = std::isnan(b.as<double>());
      if (a_is_nan && b_is_nan && !nan_differs) continue;
      return !a_is_nan && (b_is_nan || a.value() < b.value()) ? -1 : 1;
    }
    return 0;
  }

  Shape shape_;
  TensorView x_;
  int64_t axis_;
  Lines lines_;
};

// Groups of equal slices.
struct Groups {
  Tensor firsts;
  Tensor inverse;
  Tensor counts;
};

// The runs of equal slices, when they are taken in rising order or as they stand.
absl::StatusOr<Groups> FindRuns(const Slices& slices, bool sort) {
  PROA_ASSIGN_OR_RETURN(const Tensor storage, Indices(slices.size()));
  const absl::Span<int64_t> order = storage.values<int64_t>();
  std::iota(order.begin(), order.end(), 0);
  if (sort)
    std::ranges::stable_sort(order, [&](int64_t i, int64_t j) { return slices.Less(i, j); });
  Groups groups;
  PROA_ASSIGN_OR_RETURN(groups.inverse, Indices(slices.size()));
  const absl::Span<int64_t> inverse = groups.inverse.values<int64_t>();
  int64_t count = 0;
  for (int64_t i = 0; i < slices.size(); ++i) {
    if (i == 0 || !slices.Equal(order[i - 1], order[i])) ++count;
    inverse[order[i]] = count - 1;
  }
  PROA_ASSIGN_OR_RETURN(groups.firsts, Indices(count));
  PROA_ASSIGN_OR_RETURN(groups.counts, Indices(count));
  return groups;
}

// Fills in firsts and counts from the inverse.
void Tally(const Groups& groups) {
  const absl::Span<int64_t> counts = groups.counts.values<int64_t>();
  std::ranges::fill(counts, 0);
  for (int64_t i = 0; i < groups.inverse.numel(); ++i) {
    const int64_t group = groups.inverse.data<int64_t>()[i];
    if (counts[group]++ == 0) groups.firsts.data<int64_t>()[group] = i;
  }
}

void NumberAsTheyCome(const Groups& groups) {
  const absl::Span<int64_t> numbers = groups.firsts.values<int64_t>();
  std::ranges::fill(numbers, -1);
  int64_t next = 0;
  for (int64_t& group : groups.inverse.values<int64_t>()) {
    if (numbers[group] < 0) numbers[group] = next++;
    group = numbers[group];
  }
}

absl::Status Give(int output, const Tensor& values, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(output, values.shape()));
  if (out.data != nullptr) StoreAll(values.view(), out);
  return absl::OkStatus();
}

absl::Status Unique(const UniqueAttrs& attrs, const KernelArgs& args) {
  const Slices slices(args.inputs[0], attrs.axis);
  PROA_ASSIGN_OR_RETURN(const Groups groups, FindRuns(slices, /*sort=*/true));
  if (!attrs.is_sorted) NumberAsTheyCome(groups);
  Tally(groups);
  PROA_RETURN_IF_ERROR(Give(UniqueAttrs::kIndices, groups.firsts, args));
  PROA_RETURN_IF_ERROR(Give(UniqueAttrs::kInverse, groups.inverse, args));
  PROA_RETURN_IF_ERROR(Give(UniqueAttrs::kCounts, groups.counts, args));
  return slices.Pick(groups.firsts.values<int64_t>(), args);
}

absl::Status UniqueConsecutive(const UniqueConsecutiveAttrs& attrs, const KernelArgs& args) {
  const Slices slices(args.inputs[0], attrs.axis);
  PROA_ASSIGN_OR_RETURN(const Groups groups, FindRuns(slices, /*sort=*/false));
  Tally(groups);
  PROA_RETURN_IF_ERROR(Give(UniqueConsecutiveAttrs::kIndex, groups.inverse, args));
  PROA_RETURN_IF_ERROR(Give(UniqueConsecutiveAttrs::kCounts, groups.counts, args));
  return slices.Pick(groups.firsts.values<int64_t>(), args);
}

absl::Status Bincount(const BincountAttrs& attrs, const KernelArgs& args) {
  using A = BincountAttrs;
  const TensorView& x = args.inputs[A::kX];
  auto length = args.inputs[A::kMinlength].ScalarAt(0).as<int64_t>();
  if (length < 0) return Invalid("minlength must not be negative, but is ", length);
  for (int64_t i = 0; i < x.numel(); ++i) {
    const auto bin = x.ScalarAt(i).as<int64_t>();
    if (bin < 0) return Invalid("x must not be negative, but holds ", bin);
    length = std::max(length, std::min(bin, kMaxTensorBytes) + 1);
  }
  PROA_ASSIGN_OR_RETURN(const Tensor sums, Tensor::Allocate(DType::kFloat64, {length}));
  std::ranges::fill(sums.values<double>(), 0);
  for (int64_t i = 0; i < x.numel(); ++i) {
    sums.data<double>()[x.ScalarAt(i).as<int64_t>()] +=
        args.inputs.has(A::kWeights) ? args.inputs[A::kWeights].ScalarAt(i).as<double>() : 1;
  }
  return Give(A::kOut, sums, args);
}

absl::Status RepeatInterleave(const RepeatInterleaveWithTensorIndexAttrs& attrs,
                              const KernelArgs& args) {
  using A = RepeatInterleaveWithTensorIndexAttrs;
  const TensorView& x = args.inputs[A::kX];
  const TensorView& repeats = args.inputs[A::kRepeats];
  const auto times = [&](int64_t i) { return repeats.ScalarAt(i % repeats.numel()).as<int64_t>(); };
  const int64_t size = x.dim(attrs.axis);
  PROA_RETURN_IF_ERROR(Indices(size).status());  // An empty x may have an axis of any size.
  int64_t total = 0;
  for (int64_t i = 0; i < size; ++i) {
    if (times(i) < 0) return Invalid("repeats must not be negative, but holds ", times(i));
    total = std::min(total + std::min(times(i), kMaxTensorBytes), kMaxTensorBytes);
  }
  if (attrs.output_size >= 0 && attrs.output_size != total) {
    return Invalid("output_size is ", attrs.output_size, ", but the repeats make ", total);
  }
  PROA_ASSIGN_OR_RETURN(const Tensor picks, Indices(total));
  auto* next = picks.data<int64_t>();
  for (int64_t i = 0; i < size; ++i) next = std::fill_n(next, times(i), i);
  return PickSlices(x, attrs.axis, picks.values<int64_t>(), args);
}

}  // namespace

void RegisterSequenceKernels(KernelRegistry& registry) {
  ForEachType(InexactTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, Cumprod<T>);
    registry.Add({.dtype = kDTypeOf<T>}, LinearScan<T>);
  });
  ForEachType(TypeList<uint8_t, int8_t, int16_t, int32_t, int64_t>{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Cumprod<T>); });
  ForEachType(AllTypes{}, [&]<typename T>() {
    if (IsComplex(kDTypeOf<T>)) return;
    registry.Add({.dtype = kDTypeOf<T>}, Unique);
    registry.Add({.dtype = kDTypeOf<T>}, UniqueConsecutive);
  });
  registry.Add({}, Bincount);
  registry.Add({}, RepeatInterleave);
}

}  // namespace proa::phi::reference
