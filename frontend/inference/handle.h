#ifndef PROA_FRONTEND_INFERENCE_HANDLE_H_
#define PROA_FRONTEND_INFERENCE_HANDLE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/core/tensor.h"

namespace proa::inference {

using DataType = phi::DType;

// A handle on one input or output of one Predictor. Copies are the same handle. It may be taken
// before the first run, stays good as shapes change, and may outlive the Predictor. Each call is
// atomic, so threads that share one cannot corrupt it; they can overwrite each other's data.
class Tensor {
 public:
  const std::string& name() const;
  // Of the data; until there is any, what the model declares, with -1 for an unknown dim.
  phi::Shape shape() const;
  DataType type() const;

  // For inputs. Data that is already there stays if it has as many elements.
  absl::Status Reshape(absl::Span<const int64_t> shape) const;
  // Copies as many elements as shape() has.
  template <typename T>
  absl::Status CopyFromCpu(const T* data) const {
    const phi::Shape dims = shape();
    return CopyFrom({const_cast<T*>(data), dims, phi::kDTypeOf<T>});
  }
  // Copies the elements, and takes the shape and dtype.
  absl::Status CopyFrom(const phi::TensorView& source) const;
  // No copy: `data` is read by each run until the handle is given other data.
  template <typename T>
  absl::Status ShareExternalData(const T* data, absl::Span<const int64_t> shape) const {
    return Borrow({const_cast<T*>(data), shape, phi::kDTypeOf<T>});
  }
  absl::Status ShareExternalData(phi::Tensor tensor) const;

  // Fails unless `out` has the data's dtype and number of elements.
  template <typename T>
  absl::Status CopyToCpu(absl::Span<T> out) const {
    return CopyTo(out.data(), out.size(), phi::kDTypeOf<T>);
  }
  // A copy that is the caller's alone.
  absl::StatusOr<phi::Tensor> Copy() const;
  // The data itself, to be read only. Later runs do not change it.
  absl::StatusOr<phi::Tensor> value() const;

  // For the models of Paddle 1 that take or give sequences end to end: a list for each level, of
  // which there is at most one, with the row at which each sequence starts and then the number of
  // rows. An input keeps it from run to run, and a model that has no use for it ignores it.
  using LoD = std::vector<std::vector<size_t>>;
  absl::Status SetLoD(LoD lod) const;
  LoD lod() const;

 private:
  friend class Predictor;
  struct State;
  enum class Role : uint8_t { kInput, kOutput };

  Tensor(Role role, std::string name, const phi::TensorMeta& declared,
         std::shared_ptr<phi::Allocator> allocator);

  absl::Status CheckIsInput() const;
  absl::Status CheckSource(const phi::TensorView& source) const;
  absl::Status Borrow(const phi::TensorView& source) const;
  absl::Status CopyTo(void* out, size_t count, DataType dtype) const;
  // An undefined tensor leaves the handle without data.
  void Set(phi::Tensor tensor) const;
  // The LoD as a program has it. An undefined tensor is none.
  absl::StatusOr<phi::Tensor> Offsets() const;
  void SetOffsets(const phi::Tensor& offsets) const;

  std::shared_ptr<State> state_;
};

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_HANDLE_H_
