#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/array/packed_array.h"
#include "proa/phi/kernels/reference/array/print.h"
#include "proa/phi/ops/array/element_type.h"
#include "proa/phi/ops/array_ops.h"

namespace proa::phi::reference {
namespace {

// The most elements, so that a count fits out_index and no sum of words overflows.
constexpr int64_t kMaxLength = (int64_t{1} << 31) - 1;

int64_t IntegerOf(const TensorView& scalar) { return scalar.ScalarAt(0).as<int64_t>(); }

// The index counted from the front, which must then be below `limit`.
absl::StatusOr<int64_t> IndexIn(const PackedArray& array, const TensorView& scalar, int64_t limit) {
  const int64_t index = IntegerOf(scalar);
  if (index < -array.length() || index >= limit) {
    return Invalid("index ", index, " is out of range for an array of ", array.length(),
                   " elements");
  }
  return index < 0 ? index + array.length() : index;
}

// Makes the output the first input's copy, unless it is that very buffer.
absl::StatusOr<PackedArray> OpenOutput(const KernelArgs& args) {
  const TensorView& from = args.inputs[0];
  const TensorView& to = args.outputs[0];
  if (from.data != to.data) {
    std::copy_n(static_cast<const std::byte*>(from.data), from.bytes(),
                static_cast<std::byte*>(to.data));
  }
  return PackedArray::Open(to);
}

// The words of an array that holds just these elements.
absl::StatusOr<int64_t> WordsOf(const PackedArray& array, int64_t begin, int64_t end) {
  int64_t words = kArrayHeaderWords + end - begin;
  for (int64_t i = begin; i < end; ++i) {
    if (!array.IsWritten(i)) continue;
    PROA_ASSIGN_OR_RETURN(const TensorView element, array.Element(i));
    words += PackedArray::RecordWords(element);
    PROA_RETURN_IF_ERROR(CheckedBytes(kArrayDType, {words}).status());
  }
  return words;
}

// Makes the output an array of these elements, in at least as many words as WordsOf gives.
absl::Status Repack(const PackedArray& array, int64_t begin, int64_t end, int64_t words,
                    const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const TensorView tensor, args.Resize(0, {words}));
  PackedArray out = PackedArray::Clear(tensor);
  out.Lengthen(end - begin);
  for (int64_t i = begin; i < end; ++i) {
    if (!array.IsWritten(i)) continue;
    PROA_ASSIGN_OR_RETURN(const TensorView element, array.Element(i));
    out.Store(element, i - begin);
  }
  return absl::OkStatus();
}

absl::StatusOr<TensorView> ElementOfType(const PackedArray& array, int64_t index,
                                         const TensorMeta& type) {
  PROA_ASSIGN_OR_RETURN(const TensorView element, array.Element(index));
  if (element.dtype == type.dtype && Compatible(element.meta(), type)) return element;
  return Invalid("element ", index, " of the array must be ", type.dtype, " ", type.ShapeString(),
                 ", but is ", element.dtype, " ", ToString(element.shape));
}

absl::Status ArrayCreate(const ArrayCreateAttrs& attrs, const KernelArgs& args) {
  PackedArray::Clear(args.outputs[0]);
  return absl::OkStatus();
}

absl::Status ArrayLength(const ArrayLengthAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const PackedArray array, PackedArray::Open(args.inputs[0]));
  *args.outputs[0].as<int64_t>() = array.length();
  return absl::OkStatus();
}

absl::Status ArrayIsFull(const ArrayIsFullAttrs& attrs, const KernelArgs& args) {
  using Attrs = ArrayIsFullAttrs;
  PROA_ASSIGN_OR_RETURN(const PackedArray array, PackedArray::Open(args.inputs[Attrs::kArray]));
  PROA_ASSIGN_OR_RETURN(const int64_t index,
                        IndexIn(array, args.inputs[Attrs::kIndex], kMaxLength));
  *args.outputs[Attrs::kOut].as<bool>() = !array.HasRoom(args.inputs[Attrs::kX], index);
  return absl::OkStatus();
}

absl::Status ArrayGrow(const ArrayGrowAttrs& attrs, const KernelArgs& args) {
  using Attrs = ArrayGrowAttrs;
  PROA_ASSIGN_OR_RETURN(const PackedArray array, PackedArray::Open(args.inputs[Attrs::kArray]));
  PROA_ASSIGN_OR_RETURN(const int64_t index,
                        IndexIn(array, args.inputs[Attrs::kIndex], kMaxLength));
  PROA_ASSIGN_OR_RETURN(const int64_t held, WordsOf(array, 0, array.length()));
  const int64_t added = PackedArray::RecordWords(args.inputs[Attrs::kX]) +
                        std::max<int64_t>(index + 1 - array.length(), 0);
  return Repack(array, 0, array.length(), 2 * (held + added), args);
}

absl::Status ArrayStore(const ArrayStoreAttrs& attrs, const KernelArgs& args) {
  using Attrs = ArrayStoreAttrs;
  PROA_ASSIGN_OR_RETURN(PackedArray array, OpenOutput(args));
  PROA_ASSIGN_OR_RETURN(const int64_t index,
                        IndexIn(array, args.inputs[Attrs::kIndex], kMaxLength));
  if (!array.HasRoom(args.inputs[Attrs::kX], index)) {
    return Invalid("the array is full; array_grow must make room first");
  }
  array.Store(args.inputs[Attrs::kX], index);
  return absl::OkStatus();
}

absl::Status ArrayErase(const ArrayEraseAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(PackedArray array, OpenOutput(args));
  PROA_ASSIGN_OR_RETURN(const int64_t index,
                        IndexIn(array, args.inputs[ArrayEraseAttrs::kIndex], array.length()));
  array.Erase(index);
  return absl::OkStatus();
}

absl::Status ArraySlice(const ArraySliceAttrs& attrs, const KernelArgs& args) {
  using Attrs = ArraySliceAttrs;
  PROA_ASSIGN_OR_RETURN(const PackedArray array, PackedArray::Open(args.inputs[Attrs::kArray]));
  const auto bound = [&](int input) {
    const int64_t given = IntegerOf(args.inputs[input]);
    return std::clamp<int64_t>(given < 0 ? given + array.length() : given, 0, array.length());
  };
  const int64_t begin = bound(Attrs::kStart);
  const int64_t end = std::max(begin, bound(Attrs::kEnd));
  PROA_ASSIGN_OR_RETURN(const int64_t words, WordsOf(array, begin, end));
  return Repack(array, begin, end, words, args);
}

absl::Status ArrayFill(const ArrayFillAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const PackedArray array, OpenOutput(args));
  for (int64_t i = 0; i < array.length(); ++i) {
    if (!array.IsWritten(i)) continue;
    PROA_ASSIGN_OR_RETURN(const TensorView element, array.Element(i));
    VisitDType(element.dtype, [&]<typename T>() {
      std::fill_n(element.as<T>(), element.numel(), attrs.value.as<T>());
    });
  }
  return absl::OkStatus();
}

absl::Status ArrayRead(const ArrayReadAttrs& attrs, const KernelArgs& args) {
  using Attrs = ArrayReadAttrs;
  PROA_ASSIGN_OR_RETURN(const PackedArray array, PackedArray::Open(args.inputs[Attrs::kArray]));
  PROA_ASSIGN_OR_RETURN(const int64_t index,
                        IndexIn(array, args.inputs[Attrs::kIndex], array.length()));
  PROA_ASSIGN_OR_RETURN(const TensorView element, ElementOfType(array, index, ElementType(attrs)));
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(Attrs::kOut, element.shape));
  std::copy_n(static_cast<const std::byte*>(element.data), element.bytes(),
              static_cast<std::byte*>(out.data));
  return absl::OkStatus();
}

absl::Status ArrayToTensor(const ArrayToTensorAttrs& attrs, const KernelArgs& args) {
  using Attrs = ArrayToTensorAttrs;
  PROA_ASSIGN_OR_RETURN(const PackedArray array, PackedArray::Open(args.inputs[Attrs::kArray]));
  if (array.length() == 0) return Invalid("the array has no elements");
  PROA_ASSIGN_OR_RETURN(const TensorView first, ElementOfType(array, 0, ElementType(attrs)));
  PROA_ASSIGN_OR_RETURN(const int axis, JoinedAxis(attrs, first.rank()));

  TensorMeta type = first.meta();
  if (!attrs.use_stack) type.dims[axis] = Dim::Unknown();
  Shape shape(first.shape.begin(), first.shape.end());
  if (attrs.use_stack) shape.insert(shape.begin() + axis, 0);
  shape[axis] = 0;
  std::vector<TensorView> elements;
  for (int64_t i = 0; i < array.length(); ++i) {
    PROA_ASSIGN_OR_RETURN(elements.emplace_back(), ElementOfType(array, i, type));
    shape[axis] += attrs.use_stack ? 1 : elements.back().dim(axis);
    PROA_RETURN_IF_ERROR(CheckedBytes(type.dtype, shape).status());
  }

  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(Attrs::kOut, shape));
  PROA_ASSIGN_OR_RETURN(const TensorView sizes, args.Resize(Attrs::kOutIndex, {array.length()}));
  std::ranges::transform(elements, sizes.as<int32_t>(), [&](const TensorView& element) {
    return static_cast<int32_t>(axis < element.rank() ? element.dim(axis) : 1);
  });
  const int64_t rows = out.numel() == 0 ? 0 : Product(first.shape.first(axis));
  auto* to = static_cast<std::byte*>(out.data);
  for (int64_t row = 0; row < rows; ++row) {
    for (const TensorView& element : elements) {
      const size_t bytes = element.bytes() / rows;
      to = std::copy_n(static_cast<const std::byte*>(element.data) + (row * bytes), bytes, to);
    }
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterArrayKernels(KernelRegistry& registry) {
  registry.Add({}, ArrayCreate);
  registry.Add({}, ArrayLength);
  registry.Add({}, ArrayIsFull);
  registry.Add({}, ArrayGrow);
  registry.Add({}, ArrayStore);
  registry.Add({}, ArrayErase);
  registry.Add({}, ArraySlice);
  registry.Add({}, ArrayFill);
  registry.Add({}, ArrayRead);
  registry.Add({}, ArrayToTensor);
  RegisterPrintKernel(registry);
}

}  // namespace proa::phi::reference
