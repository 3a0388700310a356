#include "proa/phi/kernels/reference/support/store.h"

#include <cstring>

namespace proa::phi::reference {

void Store(const Scalar& value, const TensorView& out, int64_t index) {
  VisitDType(out.dtype, [&]<typename T>() { out.as<T>()[index] = value.as<T>(); });
}

void StoreAll(const TensorView& x, const TensorView& out) {
  const int64_t count = x.numel();
  if (x.dtype == out.dtype) {
    if (out.data != x.data && count > 0) std::memcpy(out.data, x.data, x.bytes());
    return;
  }
  VisitDType(x.dtype, [&]<typename From>() {
    VisitDType(out.dtype, [&]<typename To>() {
      const From* from = x.as<From>();
      To* to = out.as<To>();
      for (int64_t i = 0; i < count; ++i) to[i] = Convert<To>(from[i]);
    });
  });
}

}  // namespace proa::phi::reference
