#include "proa/frontend/python/bindings/arrays.h"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proa/frontend/python/bindings/errors.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::proa::phi::DType;
using Code = nb::dlpack::dtype_code;
using RowMajor = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

// Of each DType, in order.
constexpr std::array kCodes = {Code::Bool,  Code::UInt,  Code::Int,     Code::Int,
                               Code::Int,   Code::Int,   Code::Float,   Code::UInt,
                               Code::Float, Code::Float, Code::Complex, Code::Complex};
static_assert(kCodes.size() == static_cast<size_t>(DType::kUndefined));

std::optional<phi::Tensor> TryToShare(nb::handle object) {
  RowMajor array;
  if (object.is_none() || !nb::try_cast(object, array, /*convert=*/false)) return std::nullopt;
  const DType dtype = FromDlpack(array.dtype());
  if (dtype == DType::kUndefined) return std::nullopt;
  const size_t alignment = SizeOf(dtype) / (IsComplex(dtype) ? 2 : 1);
  if (reinterpret_cast<uintptr_t>(array.data()) % alignment != 0) return std::nullopt;
  phi::Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  const int64_t bytes = Check(CheckedBytes(dtype, shape));
  void* data = const_cast<void*>(array.data());
  return phi::Tensor(dtype, std::move(shape),
                     phi::Storage::Borrow(data, bytes, std::make_shared<RowMajor>(array)));
}

// A row-major, aligned copy in the machine's byte order.
phi::Tensor CopyArray(nb::handle array) {
  if (!nb::isinstance(array, nb::module_::import_("numpy").attr("ndarray"))) {
    throw nb::type_error(
        absl::StrCat("expected a NumPy array, but got ", nb::inst_name(array).c_str()).c_str());
  }
  const nb::object dtype = array.attr("dtype");
  std::optional<phi::Tensor> copy =
      TryToShare(array.attr("astype")(dtype.attr("newbyteorder")("="), "C"));
  if (copy.has_value()) return *std::move(copy);
  throw nb::type_error(absl::StrCat("no tensor has the dtype ", nb::str(dtype).c_str()).c_str());
}

}  // namespace

nb::dlpack::dtype ToDlpack(DType dtype) {
  return {.code = static_cast<uint8_t>(kCodes[static_cast<size_t>(dtype)]),
          .bits = static_cast<uint8_t>(8 * SizeOf(dtype)),
          .lanes = 1};
}

DType FromDlpack(nb::dlpack::dtype wanted) {
  for (size_t i = 0; i < kCodes.size(); ++i) {
    if (const auto dtype = static_cast<DType>(i); ToDlpack(dtype) == wanted) return dtype;
  }
  return DType::kUndefined;
}

phi::Tensor ShareArray(nb::handle array) {
  if (std::optional<phi::Tensor> shared = TryToShare(array)) return *std::move(shared);
  CopyArray(array);  // For its errors, which come first.
  throw nb::value_error(
      "only an array that is C-contiguous, aligned and in native byte order can be shared");
}

phi::Tensor ShareOrCopyArray(nb::handle array) {
  if (std::optional<phi::Tensor> shared = TryToShare(array)) return *std::move(shared);
  return CopyArray(array);
}

nb::object ToArray(phi::Tensor tensor) {
  const std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  auto* kept = new phi::Tensor(std::move(tensor));
  const nb::capsule owner(kept,
                          [](void* held) noexcept { delete static_cast<phi::Tensor*>(held); });
  return nb::ndarray<nb::numpy>(kept->raw(), shape.size(), shape.data(), owner, nullptr,
                                ToDlpack(kept->dtype()))
      .cast(nb::rv_policy::reference);
}

}  // namespace proa::python
