#include "proa/frontend/python/bindings/dlpack.h"

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "nanobind/ndarray.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/python/bindings/arrays.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/tensor_object.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using ::proa::phi::DType;
using Foreign = nb::ndarray<nb::ro>;

// Unlike NumPy, DLPack has a name for it.
constexpr nb::dlpack::dtype kBFloat16 = {static_cast<uint8_t>(nb::dlpack::dtype_code::Bfloat), 16,
                                         1};

int DlpackKind(phi::Device device) {
  return device.is_gpu() ? nb::device::cuda::value : nb::device::cpu::value;
}

nb::tuple ToDlpackDevice(phi::Device device) {
  return nb::make_tuple(DlpackKind(device), device.index);
}

nb::object Export(nb::handle self, nb::handle stream, nb::handle max_version, nb::handle device,
                  nb::handle copy) {
  const phi::Operand x = OperandOf(self);
  eager::Array array = eager::Concrete(x).array();
  const bool downloads = !device.is_none() && !device.equal(ToDlpackDevice(array.device()));
  if (downloads && !device.equal(ToDlpackDevice(phi::Device::kCpu))) {
    throw nb::buffer_error("a tensor can be exported only to its own device or to the CPU");
  }
  if (downloads && copy.is(Py_False)) {
    throw nb::buffer_error("copy is False, but the tensor is on a GPU");
  }
  if (!stream.is_none() && (downloads || !array.device().is_gpu())) {
    throw nb::buffer_error("a tensor on the CPU has no stream");
  }
  if (eager::Tracer* tracer = eager::CurrentTracer()) tracer->WillRead(x);
  if (downloads) {
    array = array.CopyTo(phi::Device::kCpu);
  } else if (nb::bool_(copy)) {
    array = eager::DenseCopy(array);
  }
  eager::Synchronize(array.device());  // So that the consumer may read it on any stream.

  using Held = std::shared_ptr<eager::Buffer>;
  const nb::capsule owner(new Held(array.buffer),
                          [](void* held) noexcept { delete static_cast<Held*>(held); });
  const std::vector<size_t> shape(array.shape.begin(), array.shape.end());
  const phi::Shape strides = array.AllStrides();
  nb::ndarray<nb::array_api> exported(
      array.data(), shape.size(), shape.data(), owner, strides.data(),
      array.dtype == DType::kBFloat16 ? kBFloat16 : ToDlpack(array.dtype),
      DlpackKind(array.device()), array.device().index);
  return exported.cast(nb::rv_policy::reference).attr("__dlpack__")("max_version"_a = max_version);
}

DType DTypeOf(const Foreign& foreign) {
  if (foreign.dtype() == kBFloat16) return DType::kBFloat16;
  const DType dtype = FromDlpack(foreign.dtype());
  if (dtype == DType::kUndefined || dtype == DType::kBFloat16) {
    throw nb::type_error("from_dlpack: no tensor has the dtype of this array");
  }
  return dtype;
}

phi::Device DeviceOf(const Foreign& foreign) {
  if (foreign.device_type() == nb::device::cpu::value) return phi::Device::kCpu;
  if (foreign.device_type() != nb::device::cuda::value) {
    throw nb::value_error("from_dlpack: the source is on neither the CPU nor a CUDA GPU");
  }
  const phi::Device gpu = phi::Device::Gpu(foreign.device_id());
  eager::StreamOf(gpu);  // Throws if there is no such GPU.
  return gpu;
}

eager::Array Borrow(const Foreign& foreign) {
  const phi::Device device = DeviceOf(foreign);
  const DType dtype = DTypeOf(foreign);
  phi::Shape shape(foreign.shape_ptr(), foreign.shape_ptr() + foreign.ndim());
  if (OrThrow(CheckedBytes(dtype, shape)) == 0)
    return eager::Array::Allocate(dtype, shape, phi::Layout::kNchw, device);
  phi::Shape strides(foreign.stride_ptr(), foreign.stride_ptr() + foreign.ndim());
  const auto size = static_cast<int64_t>(SizeOf(dtype));
  int64_t lowest = 0;
  int64_t highest = 0;
  for (size_t i = 0; i < shape.size(); ++i) {
    (strides[i] < 0 ? lowest : highest) += (shape[i] - 1) * strides[i] * size;
  }
  auto* first = static_cast<std::byte*>(const_cast<void*>(foreign.data()));
  eager::Array array{
      .buffer = std::make_shared<eager::Buffer>(phi::Storage::Borrow(
          first + lowest, highest - lowest + size, std::make_shared<Foreign>(foreign), device)),
      .offset = -lowest,
      .dtype = dtype};
  array.SetGeometry(std::move(shape), std::move(strides));
  return array;
}

// Copies only if `must_copy`, or if the memory cannot be shared; and that only if `may_copy`.
phi::Operand Import(nb::handle source, bool may_copy, bool must_copy) {
  if (IsTensor(source)) {
    const eager::Array array = eager::Concrete(OperandOf(source)).array();
    return eager::FromArray(must_copy ? eager::DenseCopy(array) : array);
  }
  if (!PyCapsule_CheckExact(source.ptr()) && !nb::hasattr(source, "__dlpack__")) {
    RaiseWrongType("from_dlpack: the source", "a capsule or have __dlpack__", source);
  }
  nb::ndarray<> writable;
  Foreign foreign;
  if (nb::try_cast(source, writable, /*convert=*/false)) {
    foreign = Foreign(writable);
  } else if (!nb::try_cast(source, foreign, /*convert=*/false)) {
    throw nb::value_error("from_dlpack: the source is used up, or is not an array");
  }
  eager::Array array = Borrow(foreign);
  // The producer has not been told which stream to make wait for its work.
  if (array.device().is_gpu() && !PyCapsule_CheckExact(source.ptr())) {
    throw nb::buffer_error(
        "from_dlpack: for an array on a GPU, wait for its work and pass its capsule");
  }
  const size_t alignment = SizeOf(array.dtype) / (IsComplex(array.dtype) ? 2 : 1);
  const bool is_aligned = reinterpret_cast<uintptr_t>(array.data()) % alignment == 0;
  if (writable.is_valid() && is_aligned && !must_copy) return eager::FromArray(std::move(array));
  if (!may_copy) {
    throw nb::buffer_error("from_dlpack: copy is False, but the memory is read-only or unaligned");
  }
  return eager::FromArray(array.CopyTo(array.device()));
}

}  // namespace

void BindDlpack(nb::module_& module, nb::handle tensor) {
  module.def("from_dlpack", Import, "source"_a, "may_copy"_a, "must_copy"_a);
  AddMethod(tensor, "__dlpack__", Export, nb::kw_only(), "stream"_a = nb::none(),
            "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none());
  AddMethod(tensor, "__dlpack_device__",
            [](nb::handle self) { return ToDlpackDevice(eager::DeviceOf(OperandOf(self))); });
}

}  // namespace proa::python
