// The ops that copy what indices pick. Each first checks its indices and turns them into offsets,
// so that the threads then only copy.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/movement/register.h"
#include "proa/phi/kernels/cpu/movement/strided_copy.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/ops/indexing_ops.h"

namespace proa::phi::cpu {
namespace {

constexpr int64_t kZeros = -1;  // The offset of a run of zeros.

// In elements. Each block of the source gives a run of `length` from each of the offsets.
struct Picks {
  const TensorView& source;
  int64_t count;
  int64_t length;
  int64_t blocks = 1;
};

int64_t IndexAt(const TensorView& index, int64_t i) {
  if (index.dtype == DType::kInt64) return index.as<int64_t>()[i];
  return index.dtype == DType::kInt32 ? index.as<int32_t>()[i] : index.ScalarAt(i).as<int64_t>();
}

// Moves each offset along an axis of x, by every `step`th index from `first` on.
absl::Status Advance(const TensorView& x, int axis, const TensorView& index, int64_t first,
                     int64_t step, absl::Span<int64_t> offsets) {
  const int64_t size = x.dim(axis);
  const int64_t stride = Product(x.shape.subspan(axis + 1));
  for (int64_t& offset : offsets) {
    const int64_t at = IndexAt(index, std::exchange(first, first + step));
    if (at < -size || at >= size)
      return absl::OutOfRangeError(
          absl::StrCat("index ", at, " is out of range for axis ", axis, " of size ", size));
    offset += (at < 0 ? at + size : at) * stride;
  }
  return absl::OkStatus();
}

int FromFront(int64_t axis, const TensorView& x) {
  return static_cast<int>(axis < 0 ? axis + x.rank() : axis);
}

absl::StatusOr<Picks> PickSlices(int64_t given_axis, const KernelArgs& args, int64_t* offsets) {
  const TensorView& x = args.inputs[0];
  const TensorView& index = args.inputs[1];
  const int axis = FromFront(given_axis, x);
  std::fill_n(offsets, index.numel(), 0);
  PROA_RETURN_IF_ERROR(
      Advance(x, axis, index, 0, 1, {offsets, static_cast<size_t>(index.numel())}));
  return Picks{x, index.numel(), Product(x.shape.subspan(axis + 1)), Product(x.shape.first(axis))};
}

absl::StatusOr<Picks> Pick(const GatherAttrs& /*attrs*/, const KernelArgs& args, int64_t* offsets) {
  return PickSlices(args.ints(GatherAttrs::kAxis).front(), args, offsets);
}

absl::StatusOr<Picks> Pick(const IndexSelectAttrs& attrs, const KernelArgs& args,
                           int64_t* offsets) {
  return PickSlices(attrs.axis, args, offsets);
}

absl::StatusOr<Picks> Pick(const GatherNdAttrs& /*attrs*/, const KernelArgs& args,
                           int64_t* offsets) {
  const TensorView& x = args.inputs[GatherNdAttrs::kX];
  const TensorView& index = args.inputs[GatherNdAttrs::kIndex];
  const int64_t depth = index.dim(-1);
  const int64_t count = Product(index.shape.first(index.rank() - 1));
  std::fill_n(offsets, count, 0);
  for (int axis = 0; axis < depth; ++axis)
    PROA_RETURN_IF_ERROR(
        Advance(x, axis, index, axis, depth, {offsets, static_cast<size_t>(count)}));
  return Picks{x, count, Product(x.shape.subspan(depth))};
}

absl::StatusOr<Picks> Pick(const TakeAlongAxisAttrs& attrs, const KernelArgs& args,
                           int64_t* offsets) {
  const TensorView& x = args.inputs[TakeAlongAxisAttrs::kArr];
  const TensorView& index = args.inputs[TakeAlongAxisAttrs::kIndices];
  const int axis = FromFront(attrs.axis, x);
  // The offsets of the other axes are built from the innermost outwards.
  const Shape strides = DenseStrides(x.shape);
  int64_t count = 1;
  offsets[0] = 0;
  for (int i = x.rank() - 1; i >= 0; count *= index.dim(i--)) {
    const int64_t stride = i == axis ? 0 : strides[i];
    for (int64_t at = count; at < count * index.dim(i); ++at)
      offsets[at] = offsets[at - count] + stride;
  }
  PROA_RETURN_IF_ERROR(Advance(x, axis, index, 0, 1, {offsets, static_cast<size_t>(count)}));
  return Picks{x, count, 1};
}

absl::StatusOr<Picks> Pick(const EmbeddingAttrs& attrs, const KernelArgs& args, int64_t* offsets) {
  const TensorView& x = args.inputs[EmbeddingAttrs::kX];
  const TensorView& weight = args.inputs[EmbeddingAttrs::kWeight];
  const int64_t count = x.numel();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t index = IndexAt(x, i);
    if (attrs.padding_idx != -1 && index == attrs.padding_idx) {
      offsets[i] = kZeros;
    } else if (index >= 0 && index < weight.dim(0)) {
      offsets[i] = index * weight.dim(1);
    } else {
      return Invalid("index ", index, " (element ", i, " of x) is out of range for a table of ",
                     weight.dim(0), " rows");
    }
  }
  return Picks{weight, count, weight.dim(1)};
}

void Copy(const Picks& picks, const int64_t* offsets, const TensorView& out, Team& team) {
  const auto element = static_cast<int64_t>(SizeOf(out.dtype));
  const int64_t bytes = picks.length * element;
  const int64_t block_bytes = picks.source.numel() / picks.blocks * element;
  const auto copy_runs = [&](int64_t begin, int64_t end, int) {
    WithCopyOf(bytes, [=, count = picks.count](auto copy) {
      const std::byte* block =
          static_cast<const std::byte*>(picks.source.data) + begin / count * block_bytes;
      std::byte* to = static_cast<std::byte*>(out.data) + begin * bytes;
      for (int64_t run = begin, i = begin % count; run < end; ++run, ++i, to += bytes) {
        if (i == count) {
          i = 0;
          block += block_bytes;
        }
        if (offsets[i] == kZeros) {
          std::memset(to, 0, bytes);
        } else {
          copy(to, block + offsets[i] * element);
        }
      }
    });
  };
  team.ParallelFor(picks.blocks * picks.count, GrainFor(8 + bytes / 2), copy_runs);
}

template <typename Attrs>
class BoundGather final : public BoundKernel {
 public:
  BoundGather(const Attrs& attrs, const BindArgs& args) : attrs_(attrs) {
    const TensorView& index = args.inputs[std::is_same_v<Attrs, EmbeddingAttrs> ? 0 : 1];
    offsets_ = std::is_same_v<Attrs, GatherNdAttrs> ? Product(index.shape.first(index.rank() - 1))
                                                    : index.numel();
  }

  size_t scratch_bytes() const override { return offsets_ * sizeof(int64_t); }

  absl::Status Run(const KernelArgs& args) const override {
    auto* offsets = reinterpret_cast<int64_t*>(args.scratch);
    PROA_ASSIGN_OR_RETURN(const Picks picks, Pick(attrs_, args, offsets));
    Copy(picks, offsets, args.outputs[0], args.team);
    return absl::OkStatus();
  }

 private:
  const Attrs& attrs_;
  int64_t offsets_;
};

// A 0-D tensor, which has no axis to pick along, is left to the reference kernels.
bool HasAxes(const PrepareArgs& args) {
  return args.inputs[0].meta.ranked && args.inputs[0].meta.rank() > 0;
}

template <typename Attrs>
void Register(KernelRegistry& registry) {
  registry.Add(Attrs::kDef, {.key = {Backend::kCpu},
                             .accepts = HasAxes,
                             .prepare = PrepareShaped<BoundGather<Attrs>, Attrs>});
}

}  // namespace

void RegisterGatherKernels(KernelRegistry& registry) {
  Register<GatherAttrs>(registry);
  Register<IndexSelectAttrs>(registry);
  Register<GatherNdAttrs>(registry);
  Register<TakeAlongAxisAttrs>(registry);
  Register<EmbeddingAttrs>(registry);
}

}  // namespace proa::phi::cpu
