#include "proa/frontend/inference/handle.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/phi/core/status.h"

namespace proa::inference {

// Old data is always dropped after the mutex is: the owner of borrowed memory may take a lock of
// its own, such as Python's.
struct Tensor::State {
  std::string Describe() const {
    return absl::StrCat(role == Role::kInput ? "input '" : "output '", name, "'");
  }

  const Role role;
  const std::string name;
  const std::shared_ptr<phi::Allocator> allocator;

  std::mutex mutex;
  DataType dtype;
  phi::Shape shape;
  phi::Tensor data;
  LoD lod;
};

Tensor::Tensor(Role role, std::string name, const phi::TensorMeta& declared,
               std::shared_ptr<phi::Allocator> allocator)
    : state_(new State{role, std::move(name), std::move(allocator), {}, declared.dtype}) {
  if (!declared.ranked) state_->shape = {-1};
  for (const phi::Dim dim : declared.dims) {
    state_->shape.push_back(dim.is_number() ? dim.number() : -1);
  }
}

const std::string& Tensor::name() const { return state_->name; }

phi::Shape Tensor::shape() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->shape;
}

DataType Tensor::type() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->dtype;
}

absl::Status Tensor::Reshape(absl::Span<const int64_t> shape) const {
  PROA_RETURN_IF_ERROR(CheckIsInput());
  PROA_RETURN_IF_ERROR(WithContext(CheckedBytes(type(), shape).status(), state_->Describe()));
  phi::Tensor old;
  const std::scoped_lock lock(state_->mutex);
  old = std::exchange(state_->data, {});
  if (old.defined() && old.numel() == phi::Product(shape)) state_->data = old.Reshaped(shape);
  state_->shape.assign(shape.begin(), shape.end());
  return absl::OkStatus();
}

absl::Status Tensor::CopyFrom(const phi::TensorView& source) const {
  PROA_RETURN_IF_ERROR(CheckSource(source));
  // Into new memory, since a run or a caller of value() may still be reading the old.
  PROA_ASSIGN_OR_RETURN(phi::Tensor copy, phi::Tensor::CopyOf(source, state_->allocator));
  Set(std::move(copy));
  return absl::OkStatus();
}

absl::Status Tensor::ShareExternalData(phi::Tensor tensor) const {
  PROA_RETURN_IF_ERROR(CheckSource(tensor.view()));
  Set(std::move(tensor));
  return absl::OkStatus();
}

absl::Status Tensor::Borrow(const phi::TensorView& source) const {
  PROA_RETURN_IF_ERROR(CheckSource(source));
  Set({source.dtype, phi::Shape(source.shape.begin(), source.shape.end()),
       phi::Storage::Borrow(source.data, source.bytes(), nullptr)});
  return absl::OkStatus();
}

absl::StatusOr<phi::Tensor> Tensor::value() const {
  const std::scoped_lock lock(state_->mutex);
  if (state_->data.defined()) return state_->data;
  return absl::FailedPreconditionError(absl::StrCat(
      state_->Describe(), " holds no data: ",
      state_->role == Role::kInput ? "copy some to it first" : "it needs a run that succeeds"));
}

absl::StatusOr<phi::Tensor> Tensor::Copy() const {
  PROA_ASSIGN_OR_RETURN(const phi::Tensor data, value());
  return phi::Tensor::CopyOf(data.view(), state_->allocator);
}

absl::Status Tensor::SetLoD(LoD lod) const {
  PROA_RETURN_IF_ERROR(CheckIsInput());
  if (lod.size() > 1) {
    return Unsupported(state_->Describe(), ": a LoD may have one level, but has ", lod.size());
  }
  const std::scoped_lock lock(state_->mutex);
  state_->lod = std::move(lod);
  return absl::OkStatus();
}

Tensor::LoD Tensor::lod() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->lod;
}

absl::StatusOr<phi::Tensor> Tensor::Offsets() const {
  const LoD levels = lod();
  if (levels.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat(state_->Describe(), " holds sequences, and needs a LoD: set one first"));
  }
  PROA_ASSIGN_OR_RETURN(phi::Tensor offsets,
                        phi::Tensor::Allocate(DataType::kInt64, {std::ssize(levels[0])}));
  std::ranges::copy(levels[0], offsets.data<int64_t>());
  return offsets;
}

void Tensor::SetOffsets(const phi::Tensor& offsets) const {
  const std::scoped_lock lock(state_->mutex);
  state_->lod.clear();
  if (!offsets.defined()) return;
  std::vector<size_t>& level = state_->lod.emplace_back();
  for (int64_t i = 0; i < offsets.numel(); ++i) {
    level.push_back(offsets.view().ScalarAt(i).as<int64_t>());
  }
}

absl::Status Tensor::CopyTo(void* out, size_t count, DataType dtype) const {
  PROA_ASSIGN_OR_RETURN(const phi::Tensor data, value());
  if (dtype != data.dtype() || std::cmp_not_equal(count, data.numel())) {
    return Invalid(state_->Describe(), " has ", data.numel(), " elements of ", data.dtype(),
                   ", but the buffer has ", count, " of ", dtype);
  }
  if (count > 0) std::memcpy(out, data.raw(), data.bytes());
  return absl::OkStatus();
}

absl::Status Tensor::CheckIsInput() const {
  if (state_->role == Role::kInput) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(state_->Describe(), " is read-only"));
}

absl::Status Tensor::CheckSource(const phi::TensorView& source) const {
  PROA_RETURN_IF_ERROR(CheckIsInput());
  const absl::StatusOr<int64_t> bytes = CheckedBytes(source.dtype, source.shape);
  if (!bytes.ok()) return WithContext(bytes.status(), state_->Describe());
  if (source.data == nullptr && *bytes > 0) return Invalid(state_->Describe(), ": data is null");
  return absl::OkStatus();
}

void Tensor::Set(phi::Tensor tensor) const {
  const std::scoped_lock lock(state_->mutex);
  if (tensor.defined()) {
    state_->dtype = tensor.dtype();
    state_->shape.assign(tensor.shape().begin(), tensor.shape().end());
  }
  std::swap(state_->data, tensor);
}

}  // namespace proa::inference
