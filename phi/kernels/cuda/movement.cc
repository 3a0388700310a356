#include <limits>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/kernels/op_views/slice_window.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/transfer_ops.h"

namespace proa::phi::cuda {
namespace {

template <typename Attrs, Stream::Direction kDirection>
absl::Status Transfer(const Attrs&, const KernelArgs& args) {
  return Stream::Current().Copy(args.outputs[0].data, args.inputs[0].data, args.outputs[0].bytes(),
                                kDirection);
}

absl::Status Permute(absl::Span<const int64_t> perm, const KernelArgs& args) {
  const Strided x = Strided::Dense(args.inputs[0]);
  Strided from{x.tensor};
  for (const int64_t axis : perm)
    from.strides.push_back(x.strides[axis < 0 ? axis + x.tensor.rank() : axis]);
  return Copy(args.outputs[0].shape, from, Strided::Dense(args.outputs[0]));
}

absl::Status Transpose(const TransposeAttrs& attrs, const KernelArgs& args) {
  return Permute(attrs.perm, args);
}

absl::Status TransferLayout(const TransferLayoutAttrs& attrs, const KernelArgs& args) {
  const Layout from =
      attrs.src_layout > 0 ? static_cast<Layout>(attrs.src_layout) : args.inputs[0].layout;
  const Layout to = attrs.dst_layout > 0 ? static_cast<Layout>(attrs.dst_layout) : from;
  if ((from == Layout::kNhwc) == (to == Layout::kNhwc))
    return CopyAll(args.inputs[0], args.outputs[0]);
  return Permute(to == Layout::kNhwc ? Shape{0, 2, 3, 1} : Shape{0, 3, 1, 2}, args);
}

template <typename Attrs>
absl::Status Expand(const Attrs&, const KernelArgs& args) {
  const TensorView& out = args.outputs[0];
  return Copy(out.shape, Strided::Spread(args.inputs[0], out.rank()), Strided::Dense(out));
}

// Seen as matrices with a row for each position before the axis, the pieces stand side by side.
template <typename Attrs, bool kJoins>
absl::Status MovePieces(const Attrs& attrs, const KernelArgs& args) {
  int64_t axis = 0;
  if constexpr (requires { attrs.axis; }) {
    axis = attrs.axis;
  } else {
    axis = args.ints(Attrs::kAxis)[0];
  }
  const TensorView& whole = kJoins ? args.outputs[0] : args.inputs[0];
  PROA_ASSIGN_OR_RETURN(const int at, NormalizeAxis(axis, whole.rank()));
  const int64_t rows = Product(whole.shape.first(at));
  Strided place{whole, {Product(whole.shape.subspan(at)), 1}};
  for (const TensorView& piece : kJoins ? args.inputs.list(0) : args.outputs.list(0)) {
    const int64_t columns = piece.numel() / rows;
    const Strided own{piece, {columns, 1}};
    PROA_RETURN_IF_ERROR(Copy({rows, columns}, kJoins ? own : place, kJoins ? place : own));
    place.offset += columns;
  }
  return absl::OkStatus();
}

absl::Status Slice(const SliceAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SliceAttrs::kInput];
  PROA_ASSIGN_OR_RETURN(
      const SliceWindow window,
      SelectSlice(x, {attrs.axes, attrs.decrease_axis, args.ints(SliceAttrs::kStarts),
                      args.ints(SliceAttrs::kEnds), Shape(attrs.axes.size(), 1)}));
  return Copy(window.shape, {x, window.strides, window.offset},
              Strided::Dense({args.outputs[0].data, window.shape, x.dtype}));
}

template <typename Attrs>
absl::StatusOr<SliceWindow> TargetOf(const Attrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(
      const SliceWindow window,
      SelectSlice(args.outputs[0], {attrs.axes, attrs.decrease_axes, args.ints(Attrs::kStarts),
                                    args.ints(Attrs::kEnds), args.ints(Attrs::kSteps)}));
  return AsIndexed(window, attrs.none_axes);
}

bool SetsOneValue(const PrepareArgs& args) {
  const auto& attrs = args.op.as<SetValueAttrs>();
  return IsMovable(args) && attrs.values.size() == 1 && Product(attrs.shape) == 1;
}

absl::Status SetValue(const SetValueAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const SliceWindow target, TargetOf(attrs, args));
  PROA_RETURN_IF_ERROR(CopyAll(args.inputs[0], args.outputs[0]));
  return Fill(target.shape, {args.outputs[0], target.strides, target.offset}, attrs.values[0]);
}

size_t BytesOfValues(const SetValueWithTensorAttrs&, const BindArgs& args) {
  return args.inputs[SetValueWithTensorAttrs::kValues].bytes();
}

absl::Status SetValueWithTensor(const SetValueWithTensorAttrs& attrs, const KernelArgs& args) {
  TensorView values = args.inputs[SetValueWithTensorAttrs::kValues];
  const TensorView& out = args.outputs[0];
  PROA_ASSIGN_OR_RETURN(const SliceWindow target, TargetOf(attrs, args));
  PROA_ASSIGN_OR_RETURN(const Shape strides, SpreadOver(values, target.shape));
  // In place, x[::-1] = x would read what it has already overwritten.
  if (values.data == out.data) {
    values.data = args.scratch;
    PROA_RETURN_IF_ERROR(CopyAll(out, values));
  }
  PROA_RETURN_IF_ERROR(CopyAll(args.inputs[0], out));
  return Copy(target.shape, {values, strides}, {out, target.strides, target.offset});
}

bool FillsWithReal(const PrepareArgs& args) {
  return IsMovable(args) && std::ranges::none_of(args.inputs.flat(), [](const StaticOperand& x) {
           return IsComplex(x.meta.dtype);
         });
}

template <typename Attrs>
absl::Status Full(const Attrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.outputs[0];
  if constexpr (requires { attrs.value; }) {
    return Fill(out.shape, Strided::Dense(out), attrs.value);
  } else {
    return Fill(out.shape, Strided::Dense(out), args.inputs[Attrs::kValue].ScalarAt(0));
  }
}

template <typename Attrs>
absl::Status Triangle(const Attrs& attrs, const KernelArgs& args) {
  constexpr bool kUpper = std::is_same_v<Attrs, TriuAttrs>;
  constexpr int64_t kAny = std::numeric_limits<int64_t>::max();
  const TensorView& out = args.outputs[0];
  return VisitSize(out.dtype, [&]<typename T>() {
    return Launch(BandJob<T>{out.numel(), out.dim(-2), out.dim(-1), kUpper ? attrs.diagonal : -kAny,
                             kUpper ? kAny : attrs.diagonal, ArrayOf<T>(args.inputs[0]),
                             ArrayOf<T>(out)});
  });
}

bool TakesIndices(const PrepareArgs& args) {
  return args.inputs[0].meta.dtype == DType::kInt32 || args.inputs[0].meta.dtype == DType::kInt64;
}

absl::Status OneHot(const OneHotAttrs&, const KernelArgs& args) {
  const TensorView& out = args.outputs[0];
  return Launch(OneHotJob{out.numel(), out.dim(-1), IndicesOf(args.inputs[0]), ArrayOf(out),
                          GpuStream::Current().fault()});
}

template <typename Attrs>
absl::Status Embedding(const Attrs& attrs, const KernelArgs& args) {
  constexpr bool kBackward = std::is_same_v<Attrs, EmbeddingGradAttrs>;
  const TensorView& table = kBackward ? args.outputs[0] : args.inputs[Attrs::kWeight];
  const TensorView& rows = kBackward ? args.inputs[EmbeddingGradAttrs::kOutGrad] : args.outputs[0];
  if (kBackward) PROA_RETURN_IF_ERROR(Zero(table));
  return Launch(EmbeddingJob{rows.numel(), table.dim(0), table.dim(1), attrs.padding_idx, kBackward,
                             IndicesOf(args.inputs[0]), ArrayOf(table), ArrayOf(rows),
                             GpuStream::Current().fault()});
}

}  // namespace

void RegisterMovementKernels(KernelRegistry& registry) {
  registry.Add(kAnyKey, Transfer<MemcpyH2dAttrs, Stream::Direction::kUpload>);
  registry.Add(kAnyKey, Transfer<MemcpyD2hAttrs, Stream::Direction::kDownload>);
  Add<IsMovable>(registry, kAnyKey, Transpose);
  Add<IsMovable>(registry, kAnyKey, TransferLayout);
  Add<IsMovable>(registry, kAnyKey, Expand<ExpandAttrs>);
  Add<IsMovable>(registry, kAnyKey, Expand<ExpandAsAttrs>);
  Add<IsMovable>(registry, kAnyKey, MovePieces<ConcatAttrs, true>);
  Add<IsMovable>(registry, kAnyKey, MovePieces<StackAttrs, true>);
  Add<IsMovable>(registry, kAnyKey, MovePieces<SplitAttrs, false>);
  Add<IsMovable>(registry, kAnyKey, MovePieces<SplitWithNumAttrs, false>);
  Add<IsMovable>(registry, kAnyKey, MovePieces<UnbindAttrs, false>);
  Add<IsMovable>(registry, kAnyKey, Slice);
  Add<IsMovable>(registry, kAnyKey, SetValueWithTensor, BytesOfValues);
  Add<IsMovable>(registry, kAnyKey, Triangle<TriuAttrs>);
  Add<IsMovable>(registry, kAnyKey, Triangle<TrilAttrs>);
  Add<SetsOneValue>(registry, kAnyKey, SetValue);
  Add<FillsWithReal>(registry, kAnyKey, Full<FullAttrs>);
  Add<FillsWithReal>(registry, kAnyKey, Full<FullLikeAttrs>);
  Add<FillsWithReal>(registry, kAnyKey, Full<FullWithTensorAttrs>);
  Add<TakesIndices>(registry, kAnyKey, OneHot);
  Add<TakesIndices>(registry, kFloatKey, Embedding<EmbeddingAttrs>);
  Add<TakesIndices>(registry, kFloatKey, Embedding<EmbeddingGradAttrs>);
}

}  // namespace proa::phi::cuda
