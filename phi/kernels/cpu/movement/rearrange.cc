#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/movement/register.h"
#include "proa/phi/kernels/cpu/movement/strided_copy.h"
#include "proa/phi/ops/geometry/slice_range.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::phi::cpu {
namespace {

using Bound = absl::StatusOr<std::shared_ptr<const BoundKernel>>;

int64_t FromFront(int64_t axis, int rank) { return axis < 0 ? axis + rank : axis; }

Bound BindPermutation(absl::Span<const int64_t> perm, const BindArgs& args) {
  const TensorView& x = args.inputs[0];
  const Shape dense = DenseStrides(x.shape);
  Shape strides;
  for (const int64_t axis : perm) strides.push_back(dense[FromFront(axis, x.rank())]);
  return std::make_shared<StridedCopy>(x.dtype, args.outputs[0].shape, strides);
}

Bound BindCopy(const TransposeAttrs& attrs, const BindArgs& args) {
  return BindPermutation(attrs.perm, args);
}

Bound BindCopy(const TransferLayoutAttrs& attrs, const BindArgs& args) {
  const Layout own = args.inputs[TransferLayoutAttrs::kX].layout;
  const Layout from = attrs.src_layout > 0 ? static_cast<Layout>(attrs.src_layout) : own;
  const Layout to = attrs.dst_layout > 0 ? static_cast<Layout>(attrs.dst_layout) : from;
  if ((from == Layout::kNhwc) == (to == Layout::kNhwc)) return BindPermutation({0, 1, 2, 3}, args);
  return BindPermutation(to == Layout::kNhwc ? Shape{0, 2, 3, 1} : Shape{0, 3, 1, 2}, args);
}

Bound BindCopy(const SliceAttrs& attrs, const BindArgs& args) {
  const TensorView& x = args.inputs[SliceAttrs::kInput];
  const Shape starts = args.ints(SliceAttrs::kStarts);
  const Shape ends = args.ints(SliceAttrs::kEnds);
  const Shape strides = DenseStrides(x.shape);
  Shape shape(x.shape.begin(), x.shape.end());
  int64_t offset = 0;
  for (size_t i = 0; i < attrs.axes.size(); ++i) {
    const auto axis = static_cast<int>(FromFront(attrs.axes[i], x.rank()));
    const bool dropped = std::ranges::any_of(
        attrs.decrease_axis, [&](int64_t other) { return FromFront(other, x.rank()) == axis; });
    SliceRange range = ClampRange(starts[i], ends[i], 1, shape[axis]);
    if (dropped) {
      PROA_ASSIGN_OR_RETURN(range, IndexRange(starts[i], ends[i], 1, shape[axis], axis));
    }
    offset += range.start * strides[axis];
    shape[axis] = range.count;
  }
  return std::make_shared<StridedCopy>(x.dtype, shape, strides, offset);
}

// Each axis of the output is two: the repeats, and x's own.
Bound BindRepeats(const BindArgs& args) {
  const TensorView& x = args.inputs[0];
  const TensorView& out = args.outputs[0];
  const Shape dense = DenseStrides(x.shape);
  Shape shape;
  Shape strides;
  for (int i = 0, own = x.rank() - out.rank(); i < out.rank(); ++i, ++own) {
    const int64_t size = own < 0 ? 1 : x.dim(own);
    shape.insert(shape.end(), {out.dim(i) / std::max<int64_t>(size, 1), size});
    strides.insert(strides.end(), {0, own < 0 ? 0 : dense[own]});
  }
  return std::make_shared<StridedCopy>(x.dtype, shape, strides);
}

Bound BindCopy(const ExpandAttrs& /*attrs*/, const BindArgs& args) { return BindRepeats(args); }
Bound BindCopy(const TileAttrs& /*attrs*/, const BindArgs& args) { return BindRepeats(args); }

template <typename Attrs>
class CopyKernel final : public Kernel {
 public:
  static void Register(KernelRegistry& registry) {
    const auto prepare = [](const PrepareArgs& args) {
      return std::make_unique<CopyKernel>(args.op.as<Attrs>());
    };
    registry.Add(Attrs::kDef, {.key = {Backend::kCpu}, .prepare = prepare});
  }

  explicit CopyKernel(Attrs attrs) : attrs_(std::move(attrs)) {}

  Bound Bind(const BindArgs& args) const override { return BindCopy(attrs_, args); }

 private:
  Attrs attrs_;
};

}  // namespace

void RegisterRearrangeKernels(KernelRegistry& registry) {
  CopyKernel<TransposeAttrs>::Register(registry);
  CopyKernel<TransferLayoutAttrs>::Register(registry);
  CopyKernel<SliceAttrs>::Register(registry);
  CopyKernel<ExpandAttrs>::Register(registry);
  CopyKernel<TileAttrs>::Register(registry);
}

}  // namespace proa::phi::cpu
