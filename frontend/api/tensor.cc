#include "proa/frontend/api/tensor.h"

#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/core/status.h"

namespace proa {

Tensor Tensor::CopyOf(const void* data, int64_t count, phi::DType dtype,
                      absl::Span<const int64_t> shape) {
  OrThrow(CheckedBytes(dtype, shape));
  if (count != phi::Product(shape)) {
    throw Error(Invalid("shape ", phi::ToString(shape), " needs ", phi::Product(shape),
                        " values, but there are ", count));
  }
  return eager::FromArray(
      eager::Array::CopyOf({const_cast<void*>(data), shape, dtype}, eager::CurrentDevice()));
}

Tensor Tensor::Full(absl::Span<const int64_t> shape, phi::Scalar value, phi::DType dtype) {
  return math::Full(eager::Dispatcher(),
                    {.shape = {shape.begin(), shape.end()}, .value = value, .dtype = dtype});
}

std::vector<int64_t> Tensor::shape() const {
  const phi::TensorMeta known = meta();
  std::vector<int64_t> dims(rank());
  for (size_t i = 0; i < dims.size(); ++i) {
    dims[i] = known.dims[i].is_number() ? known.dims[i].number() : -1;
  }
  return dims;
}

phi::Device Tensor::device() const { return eager::DeviceOf(*this); }

Tensor Tensor::To(phi::Device device) const { return eager::ToDevice(*this, device); }

phi::Tensor Tensor::Elements(phi::DType dtype) const {
  phi::Tensor elements = eager::Read(*this);
  if (elements.dtype() == dtype) return elements;
  const eager::TracerScope untraced(nullptr);
  return eager::ToTensor(math::Cast(eager::FromTensor(elements), {.dtype = dtype}));
}

phi::Scalar Tensor::item() const {
  const phi::Tensor elements = eager::Read(*this);
  if (elements.numel() != 1 || IsComplex(elements.dtype())) {
    throw Error(Invalid("item: needs one real element, but the tensor is ", elements.dtype(),
                        phi::ToString(elements.shape())));
  }
  return elements.view().ScalarAt(0);
}

bool Tensor::stop_gradient() const { return eager::StopGradient(*this); }
void Tensor::set_stop_gradient(bool stop) const { eager::SetStopGradient(*this, stop); }
Tensor Tensor::Detach() const { return eager::Detach(*this); }
Tensor Tensor::grad() const { return eager::Concrete(*this).grad(); }
void Tensor::ClearGrad() const { eager::Concrete(*this).set_grad({}); }

}  // namespace proa
