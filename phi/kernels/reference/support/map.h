// Kernels that take each element by itself, and integer arithmetic that wraps.

#ifndef PROA_PHI_KERNELS_REFERENCE_SUPPORT_MAP_H_
#define PROA_PHI_KERNELS_REFERENCE_SUPPORT_MAP_H_

#include <cstdint>
#include <type_traits>

#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"

namespace proa::phi::reference {

// Integers are computed unsigned, where overflow wraps.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <typename T, typename Operator>
T Wrap(T x, Operator op, T y) {
  return static_cast<T>(op(static_cast<Wrapping<T>>(x), static_cast<Wrapping<T>>(y)));
}

template <typename T, typename Function>
absl::Status Map(const KernelArgs& args, Function function) {
  const T* x = args.inputs[0].as<T>();
  auto* out = args.outputs[0].as<decltype(function(T{}))>();
  const int64_t count = args.outputs[0].numel();
  for (int64_t i = 0; i < count; ++i) out[i] = function(x[i]);
  return absl::OkStatus();
}

inline void ForEachBroadcastRow(const KernelArgs& args,
                                absl::FunctionRef<void(const StridedLoop::Row&)> visit) {
  const absl::Span<const int64_t> shape = args.outputs[0].shape;
  StridedLoop(shape, BroadcastStrides(args.inputs[0].shape, shape.size()),
              BroadcastStrides(args.inputs[1].shape, shape.size()))
      .ForEachRow(visit);
}

template <typename T, typename Function>
absl::Status Zip(const KernelArgs& args, Function function) {
  const T* x = args.inputs[0].as<T>();
  const T* y = args.inputs[1].as<T>();
  auto* out = args.outputs[0].as<decltype(function(T{}, T{}))>();
  ForEachBroadcastRow(args, [&](const StridedLoop::Row& row) {
    for (int64_t i = 0; i < row.length; ++i) {
      out[row.first + i] = function(x[row.a(i)], y[row.b(i)]);
    }
  });
  return absl::OkStatus();
}

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SUPPORT_MAP_H_
