#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/op_views/slice_window.h"
#include "proa/phi/kernels/reference/indexing/gather_scatter.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/geometry/slice_range.h"
#include "proa/phi/ops/indexing_ops.h"

namespace proa::phi::reference {
namespace {

std::byte* Start(const TensorView& x, const SliceWindow& window) {
  return static_cast<std::byte*>(x.data) + window.offset * static_cast<int64_t>(SizeOf(x.dtype));
}

absl::Status Slice(const SliceAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SliceAttrs::kInput];
  PROA_ASSIGN_OR_RETURN(
      const SliceWindow window,
      SelectSlice(x, {attrs.axes, attrs.decrease_axis, args.ints(SliceAttrs::kStarts),
                      args.ints(SliceAttrs::kEnds), Shape(attrs.axes.size(), 1)}));
  CopyStrided(window.shape, SizeOf(x.dtype), Start(x, window), window.strides,
              args.outputs[SliceAttrs::kOut].data, DenseStrides(window.shape));
  return absl::OkStatus();
}

// Checks everything before it writes, since x may be the output.
template <typename Attrs>
absl::Status Update(const Attrs& attrs, const TensorView& values, const KernelArgs& args) {
  const TensorView& out = args.outputs[Attrs::kOut];
  PROA_ASSIGN_OR_RETURN(
      const SliceWindow window,
      SelectSlice(out, {attrs.axes, attrs.decrease_axes, args.ints(Attrs::kStarts),
                        args.ints(Attrs::kEnds), args.ints(Attrs::kSteps)}));
  PROA_ASSIGN_OR_RETURN(const SliceWindow target, AsIndexed(window, attrs.none_axes));
  PROA_ASSIGN_OR_RETURN(const Shape strides, SpreadOver(values, target.shape));
  StoreAll(args.inputs[Attrs::kX], out);
  CopyStrided(target.shape, SizeOf(out.dtype), values.data, strides, Start(out, target),
              target.strides);
  return absl::OkStatus();
}

absl::Status SetValueWithTensor(const SetValueWithTensorAttrs& attrs, const KernelArgs& args) {
  const TensorView& values = args.inputs[SetValueWithTensorAttrs::kValues];
  if (values.data != args.outputs[SetValueWithTensorAttrs::kOut].data || values.numel() == 0) {
    return Update(attrs, values, args);
  }
  // In place, x[::-1] = x would read what it has already overwritten.
  PROA_ASSIGN_OR_RETURN(const Tensor copy, Tensor::CopyOf(values));
  return Update(attrs, copy.view(), args);
}

class SetValue final : public UnshapedKernel {
 public:
  SetValue(Op op, Tensor values) : op_(std::move(op)), values_(std::move(values)) {}

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    const auto& attrs = args.op.as<SetValueAttrs>();
    PROA_ASSIGN_OR_RETURN(Tensor values,
                          Tensor::Allocate(args.inputs[SetValueAttrs::kX].meta.dtype, attrs.shape));
    for (int64_t i = 0; i < values.numel(); ++i) Store(attrs.values[i], values.view(), i);
    return std::make_unique<SetValue>(args.op, std::move(values));
  }

  absl::Status Run(const KernelArgs& args) const override {
    return Update(op_.as<SetValueAttrs>(), values_.view(), args);
  }

 private:
  Op op_;
  Tensor values_;
};

template <typename Attrs>
absl::Status Embedding(const Attrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Attrs::kX];
  const TensorView& weight = args.inputs[Attrs::kWeight];
  const size_t row_bytes = weight.dim(1) * SizeOf(weight.dtype);
  auto* row = static_cast<std::byte*>(args.outputs[Attrs::kOut].data);
  for (int64_t i = 0; i < x.numel(); ++i, row += row_bytes) {
    const auto index = x.ScalarAt(i).as<int64_t>();
    if (attrs.padding_idx != -1 && index == attrs.padding_idx) {
      std::memset(row, 0, row_bytes);
    } else if (index >= 0 && index < weight.dim(0)) {
      std::memcpy(row, static_cast<const std::byte*>(weight.data) + (index * row_bytes), row_bytes);
    } else {
      return Invalid("index ", index, " (element ", i, " of x) is out of range for a table of ",
                     weight.dim(0), " rows");
    }
  }
  return absl::OkStatus();
}

// Copies x, and zeroes in each row the columns before, or else those from, row + `shift`.
absl::Status ZeroTriangle(bool before, int64_t shift, const KernelArgs& args) {
  const TensorView& out = args.outputs[0];
  StoreAll(args.inputs[0], out);
  const int64_t columns = out.dim(-1);
  const size_t bytes = SizeOf(out.dtype);
  for (int64_t row = 0; row < out.numel() / columns; ++row) {
    const int64_t edge = std::clamp<int64_t>((row % out.dim(-2)) + shift, 0, columns);
    const int64_t first = (row * columns) + (before ? 0 : edge);
    std::memset(static_cast<std::byte*>(out.data) + (first * bytes), 0,
                (before ? edge : columns - edge) * bytes);
  }
  return absl::OkStatus();
}

absl::Status Triu(const TriuAttrs& attrs, const KernelArgs& args) {
  return ZeroTriangle(/*before=*/true, attrs.diagonal, args);
}

absl::Status Tril(const TrilAttrs& attrs, const KernelArgs& args) {
  return ZeroTriangle(/*before=*/false, int64_t{attrs.diagonal} + 1, args);
}

void ForEachNonzero(const TensorView& x, absl::FunctionRef<void(int64_t)> visit) {
  const int64_t count = x.numel();
  VisitDType(x.dtype, [&]<typename T>() {
    for (int64_t i = 0; i < count; ++i) {
      if (Convert<bool>(x.as<T>()[i])) visit(i);
    }
  });
}

absl::Status Nonzero(const NonzeroAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[NonzeroAttrs::kCondition];
  int64_t count = 0;
  ForEachNonzero(x, [&](int64_t) { ++count; });
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(NonzeroAttrs::kOut, {count, x.rank()}));
  const Shape strides = DenseStrides(x.shape);
  auto* next = out.as<int64_t>();
  ForEachNonzero(x, [&](int64_t offset) {
    for (int axis = 0; axis < x.rank(); ++axis) *next++ = offset / strides[axis] % x.dim(axis);
  });
  return absl::OkStatus();
}

StridedLoop BroadcastLoop(absl::Span<const int64_t> shape, const TensorView& a,
                          const TensorView& b) {
  return {shape, BroadcastStrides(a.shape, shape.size()), BroadcastStrides(b.shape, shape.size())};
}

absl::Status Where(const WhereAttrs& attrs, const KernelArgs& args) {
  const TensorView& condition = args.inputs[WhereAttrs::kCondition];
  const TensorView& x = args.inputs[WhereAttrs::kX];
  const TensorView& y = args.inputs[WhereAttrs::kY];
  const TensorView& out = args.outputs[WhereAttrs::kOut];
  CopyStrided(out.shape, SizeOf(y.dtype), y.data, BroadcastStrides(y.shape, out.rank()), out.data,
              DenseStrides(out.shape));
  const StridedLoop loop = BroadcastLoop(out.shape, condition, x);
  VisitDType(out.dtype, [&]<typename T>() {
    loop.ForEachRow([&](const StridedLoop::Row row) {
      const bool* taken = condition.as<bool>();
      const T* from = x.as<T>();
      T* to = out.as<T>() + row.first;
      // A choice of address needs no branch, which a random mask would mispredict.
      for (int64_t i = 0; i < row.length; ++i)
        to[i] = *(taken[row.a(i)] ? &from[row.b(i)] : &to[i]);
    });
  });
  return absl::OkStatus();
}

absl::Status MaskedSelect(const MaskedSelectAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[MaskedSelectAttrs::kX];
  const TensorView& mask = args.inputs[MaskedSelectAttrs::kMask];
  PROA_ASSIGN_OR_RETURN(const TensorMeta both, Broadcast(x.meta(), mask.meta()));
  const Shape shape = both.shape().value_or(Shape{});
  PROA_RETURN_IF_ERROR(CheckedBytes(x.dtype, shape).status());
  const StridedLoop loop = BroadcastLoop(shape, mask, x);
  const auto for_each_selected = [&](auto visit) {
    loop.ForEachRow([&](const StridedLoop::Row& row) {
      for (int64_t i = 0; i < row.length; ++i) {
        if (mask.as<bool>()[row.a(i)]) visit(row.b(i));
      }
    });
  };
  int64_t count = 0;
  for_each_selected([&](int64_t) { ++count; });
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(MaskedSelectAttrs::kOut, {count}));
  int64_t next = 0;
  for_each_selected(
      [&](int64_t at) { std::memcpy(Address(out, next++), Address(x, at), SizeOf(x.dtype)); });
  return absl::OkStatus();
}

absl::Status StridedSlice(const StridedSliceAttrs& attrs, const KernelArgs& args) {
  const Shape starts = args.ints(StridedSliceAttrs::kStarts);
  const Shape ends = args.ints(StridedSliceAttrs::kEnds);
  const Shape steps = args.ints(StridedSliceAttrs::kStrides);
  return CopyRanges(args, attrs.axes, [&](size_t i, int64_t size) {
    return ClampRange(starts[i], ends[i], steps[i], size);
  });
}

template <typename T>
absl::Status EmbeddingGrad(const EmbeddingGradAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[EmbeddingGradAttrs::kX];
  const T* out_grad = args.inputs[EmbeddingGradAttrs::kOutGrad].as<const T>();
  const TensorView& table = args.outputs[EmbeddingGradAttrs::kWeightGrad];
  T* sums = Zeroed<T>(table);
  const int64_t width = table.dim(1);
  for (int64_t i = 0; i < x.numel(); ++i) {
    const auto index = x.ScalarAt(i).as<int64_t>();
    if (attrs.padding_idx != -1 && index == attrs.padding_idx) continue;
    if (index < 0 || index >= table.dim(0)) {
      return Invalid("index ", index, " (element ", i, " of x) is out of range for a table of ",
                     table.dim(0), " rows");
    }
    for (int64_t j = 0; j < width; ++j) sums[index * width + j] += out_grad[i * width + j];
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterIndexingKernels(KernelRegistry& registry) {
  registry.Add({}, Slice);
  registry.Add(SetValueAttrs::Def(), {.prepare = SetValue::Prepare});
  registry.Add({}, SetValueWithTensor);
  registry.Add({}, Embedding<EmbeddingAttrs>);
  registry.Add({}, Embedding<EmbeddingWithScaledGradientAttrs>);
  registry.Add({}, Triu);
  registry.Add({}, Tril);
  registry.Add({}, Nonzero);
  registry.Add({}, Where);
  registry.Add({}, MaskedSelect);
  registry.Add({}, StridedSlice);
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, EmbeddingGrad<T>);
  });
  RegisterGatherAndScatterKernels(registry);
}

}  // namespace proa::phi::reference
