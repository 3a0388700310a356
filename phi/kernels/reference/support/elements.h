// Addressing, filling and copying elements of any dtype.

#ifndef PROA_PHI_KERNELS_REFERENCE_SUPPORT_ELEMENTS_H_
#define PROA_PHI_KERNELS_REFERENCE_SUPPORT_ELEMENTS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/geometry/slice_range.h"

namespace proa::phi::reference {

inline std::byte* Address(const TensorView& x, int64_t offset) {
  return static_cast<std::byte*>(x.data) + (offset * SizeOf(x.dtype));
}

inline void Fill(const Scalar& value, const TensorView& out) {
  VisitDType(out.dtype,
             [&]<typename T>() { std::fill_n(out.as<T>(), out.numel(), value.as<T>()); });
}

// `value` has one element, and may be complex, which no Scalar is.
inline void Fill(const TensorView& value, const TensorView& out) {
  StoreAll(value, {.data = out.data, .dtype = out.dtype});
  VisitDType(out.dtype,
             [&]<typename T>() { std::fill_n(out.as<T>(), out.numel(), T(*out.as<T>())); });
}

// Fills the output from x, read by `range(i, size)` on the i-th of `axes`.
inline absl::Status CopyRanges(const KernelArgs& args, absl::Span<const int64_t> axes,
                               absl::FunctionRef<SliceRange(size_t, int64_t)> range_of) {
  const TensorView& x = args.inputs[0];
  const TensorView& out = args.outputs[0];
  Shape strides = DenseStrides(x.shape);
  int64_t offset = 0;
  for (size_t i = 0; i < axes.size() && x.rank() > 0; ++i) {
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(axes[i], x.rank()));
    const SliceRange range = range_of(i, x.dim(axis));
    offset += range.start * strides[axis];
    strides[axis] *= range.step;
  }
  CopyStrided(out.shape, SizeOf(x.dtype), Address(x, offset), strides, out.data,
              DenseStrides(out.shape));
  return absl::OkStatus();
}

// Null if nothing reads it.
template <typename T>
T* Zeroed(const TensorView& out) {
  if (out.data != nullptr) std::fill_n(out.as<T>(), out.numel(), T{0});
  return out.as<T>();
}

inline absl::StatusOr<Tensor> Indices(int64_t count) {
  return Tensor::Allocate(DType::kInt64, {count});
}

// Makes output 0 of the slices that `picks` names.
inline absl::Status PickSlices(const TensorView& x, int64_t axis, absl::Span<const int64_t> picks,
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

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SUPPORT_ELEMENTS_H_
