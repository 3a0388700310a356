// Dense, row-major tensors.

#ifndef PROA_PHI_CORE_TENSOR_H_
#define PROA_PHI_CORE_TENSOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/scalar.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {

// A tensor as a kernel sees it. It owns neither its data nor its shape.
struct TensorView {
  int rank() const { return static_cast<int>(shape.size()); }
  // A negative axis counts from the end.
  int64_t dim(int64_t axis) const { return shape[axis < 0 ? axis + rank() : axis]; }
  int64_t numel() const { return Product(shape); }
  size_t bytes() const { return numel() * SizeOf(dtype); }

  template <typename T>
  T* as() const {
    ABSL_DCHECK(dtype == kDTypeOf<T>);
    return static_cast<T*>(data);
  }
  // Element `index` of a host tensor of any dtype; for operands such as bounds, not for loops.
  Scalar ScalarAt(int64_t index) const;

  TensorMeta meta() const { return {dtype, ToDims(shape), layout}; }
  // The meta, and the elements too if they are few, integers and present.
  TensorInfo info() const;

  void* data = nullptr;
  absl::Span<const int64_t> shape;
  DType dtype = DType::kUndefined;
  Layout layout = Layout::kNchw;
};

// A handle on shared storage: copies are cheap, and see the same elements. By convention a tensor
// is written only by whoever made it, before anyone else has it, so sharing one is thread-safe.
class Tensor {
 public:
  Tensor() = default;  // Undefined.
  // `storage` must be large enough.
  Tensor(DType dtype, Shape shape, std::shared_ptr<Storage> storage, Layout layout = Layout::kNchw)
      : storage_(std::move(storage)), shape_(std::move(shape)), dtype_(dtype), layout_(layout) {}

  // Uninitialized. The default allocator is the host's.
  static absl::StatusOr<Tensor> Allocate(DType dtype, absl::Span<const int64_t> shape,
                                         std::shared_ptr<Allocator> allocator = nullptr);
  static absl::StatusOr<Tensor> CopyOf(const TensorView& source,
                                       std::shared_ptr<Allocator> allocator = nullptr);
  // For small tensors whose shape the caller controls: the count must fit it.
  template <typename T>
  static Tensor Of(absl::Span<const T> values, absl::Span<const int64_t> shape) {
    ABSL_CHECK(std::cmp_equal(values.size(), Product(shape)));
    Tensor tensor = Allocate(kDTypeOf<T>, shape).value();
    std::ranges::copy(values, tensor.data<T>());
    return tensor;
  }

  bool defined() const { return storage_ != nullptr; }
  DType dtype() const { return dtype_; }
  Layout layout() const { return layout_; }
  Device device() const { return storage_->device(); }
  absl::Span<const int64_t> shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t dim(int64_t axis) const { return view().dim(axis); }
  int64_t numel() const { return Product(shape_); }
  size_t bytes() const { return view().bytes(); }
  TensorMeta meta() const { return view().meta(); }

  const std::shared_ptr<Storage>& storage() const { return storage_; }
  std::byte* raw() const { return defined() ? storage_->data() : nullptr; }
  template <typename T>
  T* data() const {
    ABSL_CHECK(dtype_ == kDTypeOf<T>);
    return reinterpret_cast<T*>(raw());
  }
  template <typename T>
  absl::Span<T> values() const {
    return {data<T>(), static_cast<size_t>(numel())};
  }

  // Valid until this handle changes or moves.
  TensorView view() const { return {raw(), shape_, dtype_, layout_}; }

  // The same elements under another shape of the same size.
  Tensor Reshaped(absl::Span<const int64_t> shape, Layout layout = Layout::kNchw) const {
    ABSL_CHECK(Product(shape) == numel());
    return {dtype_, Shape(shape.begin(), shape.end()), storage_, layout};
  }

  // Whether nobody else can see the elements, so that they may be overwritten.
  bool unique() const { return storage_.use_count() == 1 && !storage_->borrowed(); }

  // The same dtype, layout, shape and bits, on the host.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  std::shared_ptr<Storage> storage_;
  Shape shape_;
  DType dtype_ = DType::kUndefined;
  Layout layout_ = Layout::kNchw;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_TENSOR_H_
