#include <cstddef>
#include <cstdint>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/store.h"
#include "proa/phi/kernels/reference/strided_loop.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::phi::reference {
namespace {

template <typename Attrs>
absl::Status View(const Attrs& attrs, const KernelArgs& args) {
  StoreAll(args.inputs[Attrs::kX], args.outputs[Attrs::kOut]);
  return absl::OkStatus();
}

absl::Status Permute(const TensorView& x, absl::Span<const int64_t> perm, const TensorView& out) {
  const Shape dense = DenseStrides(x.shape);
  Shape strides;
  for (const int64_t axis : perm) strides.push_back(dense[axis < 0 ? axis + x.rank() : axis]);
  CopyStrided(out.shape, SizeOf(x.dtype), x.data, strides, out.data, DenseStrides(out.shape));
  return absl::OkStatus();
}

absl::Status Transpose(const TransposeAttrs& attrs, const KernelArgs& args) {
  return Permute(args.inputs[TransposeAttrs::kX], attrs.perm, args.outputs[TransposeAttrs::kOut]);
}

absl::Status TransferLayout(const TransferLayoutAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[TransferLayoutAttrs::kX];
  const TensorView& out = args.outputs[TransferLayoutAttrs::kOut];
  const Layout from = attrs.src_layout > 0 ? static_cast<Layout>(attrs.src_layout) : x.layout;
  const Layout to = attrs.dst_layout > 0 ? static_cast<Layout>(attrs.dst_layout) : from;
  if ((from == Layout::kNhwc) == (to == Layout::kNhwc)) return View(attrs, args);
  return to == Layout::kNhwc ? Permute(x, {0, 2, 3, 1}, out) : Permute(x, {0, 3, 1, 2}, out);
}

enum class Direction : uint8_t { kJoin, kCut };

// Seen as matrices with a row for each position before `axis`, the pieces stand side by side.
absl::Status MovePieces(Direction direction, const TensorView& whole, int64_t axis,
                        absl::Span<const TensorView> pieces) {
  PROA_ASSIGN_OR_RETURN(const int at, NormalizeAxis(axis, whole.rank()));
  const int64_t rows = Product(whole.shape.first(at));
  const int64_t width = Product(whole.shape.subspan(at));
  const size_t bytes = SizeOf(whole.dtype);
  auto* place = static_cast<std::byte*>(whole.data);
  for (const TensorView& piece : pieces) {
    const int64_t columns = Product(piece.shape.subspan(at));
    if (direction == Direction::kJoin) {
      CopyStrided({rows, columns}, bytes, piece.data, {columns, 1}, place, {width, 1});
    } else {
      CopyStrided({rows, columns}, bytes, place, {width, 1}, piece.data, {columns, 1});
    }
    place += columns * bytes;
  }
  return absl::OkStatus();
}

absl::Status Concat(const ConcatAttrs& attrs, const KernelArgs& args) {
  return MovePieces(Direction::kJoin, args.outputs[ConcatAttrs::kOut],
                    args.ints(ConcatAttrs::kAxis)[0], args.inputs.list(ConcatAttrs::kX));
}

absl::Status Stack(const StackAttrs& attrs, const KernelArgs& args) {
  return MovePieces(Direction::kJoin, args.outputs[StackAttrs::kOut], attrs.axis,
                    args.inputs.list(StackAttrs::kX));
}

template <typename Attrs>
absl::Status Split(const Attrs& attrs, const KernelArgs& args) {
  return MovePieces(Direction::kCut, args.inputs[Attrs::kX], args.ints(Attrs::kAxis)[0],
                    args.outputs.list(Attrs::kOut));
}

absl::Status Unbind(const UnbindAttrs& attrs, const KernelArgs& args) {
  return MovePieces(Direction::kCut, args.inputs[UnbindAttrs::kInput], attrs.axis,
                    args.outputs.list(UnbindAttrs::kOut));
}

}  // namespace

void RegisterManipulationKernels(KernelRegistry& registry) {
  registry.Add({}, View<AssignAttrs>);
  registry.Add({}, View<ReshapeAttrs>);
  registry.Add({}, View<FlattenAttrs>);
  registry.Add({}, View<SqueezeAttrs>);
  registry.Add({}, View<UnsqueezeAttrs>);
  registry.Add({}, Transpose);
  registry.Add({}, TransferLayout);
  registry.Add({}, Concat);
  registry.Add({}, Stack);
  registry.Add({}, Split<SplitAttrs>);
  registry.Add({}, Split<SplitWithNumAttrs>);
  registry.Add({}, Unbind);
}

}  // namespace proa::phi::reference
