// Sums and products of elements of any type. Integers wrap, and for bool they are "or" and "and".

#ifndef PROA_PHI_KERNELS_REFERENCE_SUPPORT_ARITHMETIC_H_
#define PROA_PHI_KERNELS_REFERENCE_SUPPORT_ARITHMETIC_H_

#include <complex>
#include <cstdint>
#include <type_traits>

#include "proa/phi/core/dtype.h"

namespace proa::phi::reference {

// What sums of many T are kept in.
template <typename T>
using Wide = std::conditional_t<IsComplex(kDTypeOf<T>), std::complex<double>,
                                std::conditional_t<std::is_integral_v<T>, int64_t, double>>;

struct Plus {
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<uint64_t>(x) + static_cast<uint64_t>(y));
    } else if constexpr (kIsHalf<T>) {
      return T(static_cast<float>(x) + static_cast<float>(y));
    } else {
      return x + y;
    }
  }
};

struct Times {
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
    } else {
      return x * y;
    }
  }
};

// Merges `count` elements into as many others.
using Merge = void (*)(const void* from, int64_t count, void* to);

inline Merge AdditionOf(DType dtype) {
  Merge add = nullptr;
  VisitDType(dtype, [&]<typename T>() {
    add = [](const void* from, int64_t count, void* to) {
      T* sums = static_cast<T*>(to);
      for (int64_t i = 0; i < count; ++i) sums[i] = Plus()(sums[i], static_cast<const T*>(from)[i]);
    };
  });
  return add;
}

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SUPPORT_ARITHMETIC_H_
