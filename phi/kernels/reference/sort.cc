#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/lines.h"
#include "proa/phi/kernels/reference/selection.h"
#include "proa/phi/kernels/reference/store.h"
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

}  // namespace

void RegisterSortKernels(KernelRegistry& registry) {
  ForEachType(NumberTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Topk<T>);
    registry.Add(key, Argsort<T>);
    registry.Add(key, Searchsorted<T>);
  });
}

}  // namespace proa::phi::reference
