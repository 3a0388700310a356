#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/arithmetic.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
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

absl::Status FullLike(const FullLikeAttrs& attrs, const KernelArgs& args) {
  Fill(args.inputs[FullLikeAttrs::kValue], args.outputs[FullLikeAttrs::kOut]);
  return absl::OkStatus();
}

// The steps from start to end, rounded up; perhaps negative or not finite.
double StepCount(const TensorView& start, const TensorView& end, const TensorView& step) {
  const auto steps = [&]<typename T>() {
    return (end.ScalarAt(0).as<T>() - start.ScalarAt(0).as<T>()) / step.ScalarAt(0).as<T>();
  };
  if (IsInteger(start.dtype) && IsInteger(end.dtype) && IsInteger(step.dtype)) {
    const __int128_t distance =
        __int128_t{end.ScalarAt(0).as<int64_t>()} - start.ScalarAt(0).as<int64_t>();
    const auto by = step.ScalarAt(0).as<int64_t>();
    const __int128_t count = (distance + by - (by > 0 ? 1 : -1)) / by;
    return static_cast<double>(count);
  }
  // In the operands' own precision, 0.3 / 0.1 is not more than 3.
  return std::ceil(step.dtype == DType::kFloat32 ? steps.operator()<float>()
                                                 : steps.operator()<double>());
}

template <typename T>
void StoreRange(const Scalar& start, const Scalar& step, const TensorView& out) {
  for (int64_t i = 0; i < out.dim(0); ++i) {
    Store(Plus()(start.as<T>(), Times()(static_cast<T>(i), step.as<T>())), out, i);
  }
}

absl::Status Arange(const ArangeAttrs& attrs, const KernelArgs& args) {
  const TensorView& start = args.inputs[ArangeAttrs::kStart];
  const TensorView& step = args.inputs[ArangeAttrs::kStep];
  if (step.ScalarAt(0).as<double>() == 0) return Invalid("step must not be 0");
  const double count = StepCount(start, args.inputs[ArangeAttrs::kEnd], step);
  if (!std::isfinite(count)) return Invalid("the range must be finite, but has ", count, " steps");
  PROA_ASSIGN_OR_RETURN(const TensorView out,
                        args.Resize(ArangeAttrs::kOut, {Convert<int64_t>(std::max(count, 0.0))}));
  if (IsInteger(start.dtype) && IsInteger(step.dtype)) {
    StoreRange<int64_t>(start.ScalarAt(0), step.ScalarAt(0), out);
  } else {
    StoreRange<double>(start.ScalarAt(0), step.ScalarAt(0), out);
  }
  return absl::OkStatus();
}

absl::Status Eye(const EyeAttrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.outputs[EyeAttrs::kOut];
  Fill(0, out);
  for (int64_t i = 0; i < std::min(out.dim(0), out.dim(1)); ++i)
    Store(1, out, i * (out.dim(1) + 1));
  return absl::OkStatus();
}

// Its shape rule has done all.
absl::Status CheckShape(const CheckShapeAttrs& attrs, const KernelArgs& args) {
  return absl::OkStatus();
}

absl::Status Numel(const NumelAttrs& attrs, const KernelArgs& args) {
  Store(args.inputs[NumelAttrs::kX].numel(), args.outputs[NumelAttrs::kSize], 0);
  return absl::OkStatus();
}

// Lists the places, row by row, whose column less their row is from `least` to `most`.
absl::Status StoreBand(int64_t columns, int64_t least, int64_t most, const TensorView& out) {
  const int64_t count = out.dim(1);
  for (int64_t row = std::max<int64_t>(-most, 0), at = 0; at < count; ++row) {
    const int64_t end = std::min(row + most + 1, columns);
    for (int64_t column = std::max<int64_t>(row + least, 0); column < end; ++column, ++at) {
      Store(row, out, at);
      Store(column, out, count + at);
    }
  }
  return absl::OkStatus();
}

absl::Status TrilIndices(const TrilIndicesAttrs& attrs, const KernelArgs& args) {
  return StoreBand(attrs.cols, -attrs.rows, attrs.offset, args.outputs[0]);
}

absl::Status TriuIndices(const TriuIndicesAttrs& attrs, const KernelArgs& args) {
  return StoreBand(attrs.col, attrs.offset, attrs.col, args.outputs[0]);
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
  registry.Add({}, TrilIndices);
  registry.Add({}, TriuIndices);
  registry.Add({}, FullLike);
  registry.Add({}, Arange);
  registry.Add({}, Eye);
  registry.Add({}, Numel);
  registry.Add({}, CheckShape);
}

}  // namespace proa::phi::reference
