#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/ops/sort_ops.h"

namespace proa::phi::reference {
namespace {

// NaN comes after every number, which makes the order total.
template <typename T>
bool Less(T x, T y) {
  return x < y || (std::isnan(y) && !std::isnan(x));
}

// Writes as much of the start of each sorted line as the outputs have room for.
template <typename T>
absl::Status SortLines(int axis, bool descending, const KernelArgs& args) {
  const Lines from(args.inputs[0].shape, axis);
  const Lines to(args.outputs[0].shape, axis);
  PROA_ASSIGN_OR_RETURN(const Tensor scratch, Tensor::Allocate(DType::kInt64, {from.size}));
  const absl::Span<int64_t> order = scratch.values<int64_t>();
  for (int64_t line = 0; line < from.count(); ++line) {
    const T* x = args.inputs[0].as<T>() + from.start(line);
    const auto before = [&](int64_t i, int64_t j) {
      if (Less(x[i * from.stride], x[j * from.stride])) return !descending;
      return Less(x[j * from.stride], x[i * from.stride]) ? descending : i < j;
    };
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + to.size, order.end(), before);
    for (int64_t i = 0, at = to.start(line); i < to.size; ++i, at += to.stride) {
      args.outputs[0].as<T>()[at] = x[order[i] * from.stride];
      args.outputs[1].as<int64_t>()[at] = order[i];
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status Topk(const TopkAttrs& attrs, const KernelArgs& args) {
  return SortLines<T>(attrs.axis, attrs.largest, args);
}

template <typename T>
absl::Status Argsort(const ArgsortAttrs& attrs, const KernelArgs& args) {
  return SortLines<T>(attrs.axis, attrs.descending, args);
}

// `Common` is the type in which the sequence and a value are compared.
template <typename T, typename Common>
int64_t FindPlace(absl::Span<const T> sorted, Common value, bool right) {
  const T* place = std::partition_point(sorted.begin(), sorted.end(), [&](T element) {
    const auto other = static_cast<Common>(element);
    return right ? !Less(value, other) : Less(other, value);
  });
  return place - sorted.begin();
}

template <typename T>
absl::Status Searchsorted(const SearchsortedAttrs& attrs, const KernelArgs& args) {
  const TensorView& sorted = args.inputs[SearchsortedAttrs::kSortedSequence];
  const TensorView& values = args.inputs[SearchsortedAttrs::kValues];
  const bool integers = IsInteger(sorted.dtype) && IsInteger(values.dtype);
  const int64_t size = sorted.dim(-1);
  const int64_t count = values.numel();
  const int64_t per_row = sorted.rank() == 1 ? count : values.dim(-1);
  for (int64_t i = 0; i < count; ++i) {
    const absl::Span<const T> row(sorted.as<T>() + (i / per_row * size), size);
    const Scalar value = values.ScalarAt(i);
    Store(integers ? FindPlace(row, value.as<int64_t>(), attrs.right)
                   : FindPlace(row, value.as<double>(), attrs.right),
          args.outputs[SearchsortedAttrs::kOut], i);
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

}  // namespace

void RegisterSortKernels(KernelRegistry& registry) {
  ForEachType(NumberTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Topk<T>);
    registry.Add(key, Argsort<T>);
    registry.Add(key, Searchsorted<T>);
  });
  ForEachType(TypeList<uint8_t, int8_t, int16_t>{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, Topk<T>);
    registry.Add({.dtype = kDTypeOf<T>}, Argsort<T>);
  });
  ForEachType(AllTypes{}, [&]<typename T>() {
    if (IsComplex(kDTypeOf<T>)) return;
    registry.Add({.dtype = kDTypeOf<T>}, Unique);
    registry.Add({.dtype = kDTypeOf<T>}, UniqueConsecutive);
  });
  registry.Add({}, Bincount);
}

}  // namespace proa::phi::reference
