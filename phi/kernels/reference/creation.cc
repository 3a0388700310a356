#include <algorithm>
#include <cstdint>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/store.h"
#include "proa/phi/kernels/reference/strided_loop.h"
#include "proa/phi/ops/creation_ops.h"

namespace proa::phi::reference {
namespace {

absl::Status RepeatFirstElement(const TensorView& out) {
  const size_t bytes = SizeOf(out.dtype);
  CopyStrided({out.numel() - 1}, bytes, out.data, {0}, static_cast<std::byte*>(out.data) + bytes,
              {1});
  return absl::OkStatus();
}

template <typename Values>
absl::Status StoreList(const Values& values, const TensorView& out) {
  for (int64_t i = 0; i < std::ssize(values); ++i) Store(values[i], out, i);
  return absl::OkStatus();
}

absl::Status Full(const FullAttrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.outputs[FullAttrs::kOut];
  Store(attrs.value, out, 0);
  return RepeatFirstElement(out);
}

absl::Status FullWithTensor(const FullWithTensorAttrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.outputs[FullWithTensorAttrs::kOut];
  StoreAll(args.inputs[FullWithTensorAttrs::kValue], {.data = out.data, .dtype = out.dtype});
  return RepeatFirstElement(out);
}

absl::Status FullIntArray(const FullIntArrayAttrs& attrs, const KernelArgs& args) {
  return StoreList(attrs.value, args.outputs[FullIntArrayAttrs::kOut]);
}

absl::Status AssignValue(const AssignValueAttrs& attrs, const KernelArgs& args) {
  return StoreList(attrs.values, args.outputs[AssignValueAttrs::kOut]);
}

template <typename Attrs>
absl::Status ShapeOf(const Attrs& attrs, const KernelArgs& args) {
  return StoreList(args.inputs[Attrs::kInput].shape, args.outputs[Attrs::kOut]);
}

absl::Status OneHot(const OneHotAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[OneHotAttrs::kX];
  const TensorView& out = args.outputs[OneHotAttrs::kOut];
  const int64_t classes = out.dim(-1);
  std::fill_n(out.as<float>(), out.numel(), 0.0F);
  for (int64_t i = 0; i < x.numel(); ++i) {
    const auto index = x.ScalarAt(i).as<int64_t>();
    if (index < 0 || index >= classes) {
      return Invalid("index ", index, " (element ", i, " of x) is out of range for ", classes,
                     " classes");
    }
    out.as<float>()[(i * classes) + index] = 1;
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterCreationKernels(KernelRegistry& registry) {
  registry.Add({}, Full);
  registry.Add({}, FullWithTensor);
  registry.Add({}, FullIntArray);
  registry.Add({}, AssignValue);
  registry.Add({}, ShapeOf<ShapeAttrs>);
  registry.Add({}, ShapeOf<Shape64Attrs>);
  registry.Add({}, OneHot);
}

}  // namespace proa::phi::reference
