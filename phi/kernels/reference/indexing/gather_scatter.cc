// Each op first turns its indices into checked offsets, and then moves elements.

#include "proa/phi/kernels/reference/indexing/gather_scatter.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/arithmetic.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/indexing_ops.h"

namespace proa::phi::reference {
namespace {

// Every op here has its operands in these places.
constexpr int kSource = 0;
constexpr int kIndex = 1;
constexpr int kUpdates = 2;

// The runs of elements that indices pick from a tensor, in order. The offsets apply to each block.
struct Picks {
  // Calls `visit` with a run's offset in the tensor, and its offset among all that is picked.
  template <typename Visit>
  void ForEach(Visit visit) const {
    const absl::Span<const int64_t> starts = offsets.values<int64_t>();
    for (int64_t block = 0, next = 0; block < blocks && length > 0 && !starts.empty(); ++block) {
      for (const int64_t start : starts) {
        visit((block * block_stride) + start, next);
        next += length;
      }
    }
  }

  Tensor offsets;
  int64_t length = 1;
  int64_t blocks = 1;
  int64_t block_stride = 0;
};

absl::StatusOr<Tensor> IntegerZeros(absl::Span<const int64_t> shape) {
  PROA_ASSIGN_OR_RETURN(Tensor offsets, Tensor::Allocate(DType::kInt64, shape));
  std::ranges::fill(offsets.values<int64_t>(), 0);
  return offsets;
}

// Moves each of `offsets` along one axis of x, by the element that `strides` find in `index`.
absl::Status Advance(const Tensor& offsets, const TensorView& x, int axis, const TensorView& index,
                     absl::Span<const int64_t> strides, int64_t first = 0) {
  const int64_t size = x.dim(axis);
  const int64_t stride = Product(x.shape.subspan(axis + 1));
  auto* moved = offsets.data<int64_t>();
  absl::Status status;
  StridedLoop(offsets.shape(), strides, strides).ForEachRow([&](const StridedLoop::Row& row) {
    for (int64_t i = 0; i < row.length && status.ok(); ++i) {
      const int64_t element = first + row.a(i);
      const int64_t at = index.dtype == DType::kInt32 ? index.as<int32_t>()[element]
                                                      : index.as<int64_t>()[element];
      if (at < -size || at >= size) {
        status = absl::OutOfRangeError(
            absl::StrCat("index ", at, " is out of range for axis ", axis, " of size ", size));
      } else {
        moved[row.first + i] += (at < 0 ? at + size : at) * stride;
      }
    }
  });
  return status;
}

absl::StatusOr<Picks> PickSlices(const KernelArgs& args, int64_t given_axis) {
  const TensorView& x = args.inputs[kSource];
  const TensorView& index = args.inputs[kIndex];
  PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given_axis, x.rank()));
  PROA_ASSIGN_OR_RETURN(const Tensor offsets, IntegerZeros({index.numel()}));
  PROA_RETURN_IF_ERROR(Advance(offsets, x, axis, index, {1}));
  const Lines lines(x.shape, axis);
  return Picks{offsets, lines.stride, lines.blocks, lines.size * lines.stride};
}

absl::StatusOr<Picks> PickCoordinates(const KernelArgs& args) {
  const TensorView& x = args.inputs[kSource];
  const TensorView& index = args.inputs[kIndex];
  const int64_t depth = index.dim(-1);
  PROA_ASSIGN_OR_RETURN(const Tensor offsets,
                        IntegerZeros({Product(index.shape.first(index.rank() - 1))}));
  for (int axis = 0; axis < depth; ++axis) {
    PROA_RETURN_IF_ERROR(Advance(offsets, x, axis, index, {depth}, axis));
  }
  return Picks{offsets, Product(x.shape.subspan(depth))};
}

absl::StatusOr<Picks> PickAlong(const KernelArgs& args, int given_axis) {
  const TensorView& x = args.inputs[kSource];
  const TensorView& index = args.inputs[kIndex];
  PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given_axis, x.rank()));
  PROA_ASSIGN_OR_RETURN(const Tensor offsets, IntegerZeros(index.shape));
  Shape strides = DenseStrides(x.shape);
  strides[axis] = 0;
  auto* starts = offsets.data<int64_t>();
  StridedLoop(index.shape, strides, strides).ForEachRow([&](const StridedLoop::Row& row) {
    for (int64_t i = 0; i < row.length; ++i) starts[row.first + i] = row.a(i);
  });
  PROA_RETURN_IF_ERROR(Advance(offsets, x, axis, index, DenseStrides(index.shape)));
  return Picks{offsets};
}

// A mask's true elements, as indices into its axes taken as one.
absl::StatusOr<Tensor> TruePositions(const TensorView& mask) {
  const absl::Span<const bool> truths(mask.as<bool>(), mask.numel());
  PROA_ASSIGN_OR_RETURN(Tensor positions, IntegerZeros({std::ranges::count(truths, true)}));
  auto* next = positions.data<int64_t>();
  for (int64_t i = 0; i < std::ssize(truths); ++i) {
    if (truths[i]) *next++ = i;
  }
  return positions;
}

// Also gives the shape of what is picked.
absl::StatusOr<Picks> PickAsNumPy(const KernelArgs& args, Shape& picked) {
  const TensorView& x = args.inputs[kSource];
  const absl::Span<const TensorView> given = args.inputs.list(kIndex);
  std::vector<Tensor> positions(given.size());
  std::vector<TensorView> indices(given.begin(), given.end());
  Shape joined;  // x's shape, with the axes under each mask as one.
  absl::Span<const int64_t> rest = x.shape;
  TensorMeta common(DType::kInt64, {});
  for (size_t i = 0; i < given.size(); ++i) {
    const bool is_mask = given[i].dtype == DType::kBool;
    if (is_mask) {
      PROA_ASSIGN_OR_RETURN(positions[i], TruePositions(given[i]));
      indices[i] = positions[i].view();
    }
    joined.push_back(is_mask ? given[i].numel() : rest.front());
    rest.remove_prefix(is_mask ? given[i].rank() : 1);
    PROA_ASSIGN_OR_RETURN(common, Broadcast(common, indices[i].meta()));
  }
  joined.push_back(Product(rest));
  picked = common.shape().value_or(Shape{});
  PROA_ASSIGN_OR_RETURN(const Tensor offsets, IntegerZeros(picked));
  for (int i = 0; i < std::ssize(indices); ++i) {
    PROA_RETURN_IF_ERROR(Advance(offsets, {.shape = joined}, i, indices[i],
                                 BroadcastStrides(indices[i].shape, picked.size())));
  }
  picked.insert(picked.end(), rest.begin(), rest.end());
  return Picks{offsets, Product(rest)};
}

absl::Status Read(const absl::StatusOr<Picks>& picks, const KernelArgs& args) {
  if (!picks.ok()) return picks.status();
  const size_t bytes = SizeOf(args.outputs[0].dtype);
  const auto* x = static_cast<const std::byte*>(args.inputs[kSource].data);
  auto* out = static_cast<std::byte*>(args.outputs[0].data);
  picks->ForEach([&](int64_t at, int64_t next) {
    std::memcpy(out + (next * bytes), x + (at * bytes), picks->length * bytes);
  });
  return absl::OkStatus();
}

enum class Update : uint8_t { kAssign, kAdd, kAddToZero };

absl::Status Write(const absl::StatusOr<Picks>& picks, const TensorView& updates, Update how,
                   const KernelArgs& args) {
  if (!picks.ok()) return picks.status();
  StoreAll(args.inputs[kSource], args.outputs[0]);
  const size_t bytes = SizeOf(updates.dtype);
  const auto* from = static_cast<const std::byte*>(updates.data);
  auto* out = static_cast<std::byte*>(args.outputs[0].data);
  if (how == Update::kAddToZero) {
    picks->ForEach(
        [&](int64_t at, int64_t) { std::memset(out + (at * bytes), 0, picks->length * bytes); });
  }
  const Merge add = AdditionOf(updates.dtype);
  picks->ForEach([&](int64_t at, int64_t next) {
    if (how == Update::kAssign) {
      std::memcpy(out + (at * bytes), from + (next * bytes), picks->length * bytes);
    } else {
      add(from + (next * bytes), picks->length, out + (at * bytes));
    }
  });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Spread(const TensorView& values, absl::Span<const int64_t> shape) {
  const auto fits = [](int64_t dim, int64_t wanted) { return dim == 1 || dim == wanted; };
  if (values.shape.size() > shape.size() ||
      !std::ranges::equal(values.shape, shape.last(values.shape.size()), fits)) {
    return Invalid("a value of shape ", ToString(values.shape),
                   " does not broadcast to what is indexed, of shape ", ToString(shape));
  }
  PROA_ASSIGN_OR_RETURN(Tensor spread, Tensor::Allocate(values.dtype, shape));
  CopyStrided(shape, SizeOf(values.dtype), values.data,
              BroadcastStrides(values.shape, shape.size()), spread.raw(), DenseStrides(shape));
  return spread;
}

absl::Status Gather(const GatherAttrs& attrs, const KernelArgs& args) {
  return Read(PickSlices(args, args.ints(GatherAttrs::kAxis).front()), args);
}

absl::Status IndexSelect(const IndexSelectAttrs& attrs, const KernelArgs& args) {
  return Read(PickSlices(args, attrs.axis), args);
}

absl::Status GatherNd(const GatherNdAttrs& attrs, const KernelArgs& args) {
  return Read(PickCoordinates(args), args);
}

absl::Status TakeAlongAxis(const TakeAlongAxisAttrs& attrs, const KernelArgs& args) {
  return Read(PickAlong(args, attrs.axis), args);
}

absl::Status Scatter(const ScatterAttrs& attrs, const KernelArgs& args) {
  return Write(PickSlices(args, 0), args.inputs[kUpdates],
               attrs.overwrite ? Update::kAssign : Update::kAddToZero, args);
}

absl::Status ScatterAxisAdd(const ScatterAxisAddAttrs& attrs, const KernelArgs& args) {
  return Write(PickSlices(args, args.ints(ScatterAxisAddAttrs::kAxis).front()),
               args.inputs[kUpdates], Update::kAdd, args);
}

absl::Status ScatterNdAdd(const ScatterNdAddAttrs& attrs, const KernelArgs& args) {
  return Write(PickCoordinates(args), args.inputs[kUpdates], Update::kAdd, args);
}

absl::Status IndexPut(const IndexPutAttrs& attrs, const KernelArgs& args) {
  Shape picked;
  PROA_ASSIGN_OR_RETURN(const Picks picks, PickAsNumPy(args, picked));
  PROA_ASSIGN_OR_RETURN(const Tensor values, Spread(args.inputs[kUpdates], picked));
  return Write(picks, values.view(), attrs.accumulate ? Update::kAdd : Update::kAssign, args);
}

template <typename T>
T Reduced(std::string_view reduce, T x, T y) {
  if (reduce == "mean") return Plus()(x, y);
  if (reduce == "amax") return x < y || std::isnan(y) ? y : x;
  if (reduce == "amin") return y < x || std::isnan(y) ? y : x;
  return Times()(x, y);
}

// The mean of integers is rounded down.
template <typename T>
T Mean(T sum, int64_t count) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>((sum / count) - (sum % count < 0 ? 1 : 0));
  } else {
    return sum / static_cast<T>(count);
  }
}

// `counts` starts as zeros, and is of the output's size.
template <typename T>
void ReduceInto(const PutAlongAxisAttrs& attrs, const Picks& picks, const T* values,
                absl::Span<int64_t> counts, T* out) {
  picks.ForEach([&](int64_t at, int64_t next) {
    const bool is_first = counts[at]++ == 0 && !attrs.include_self;
    out[at] = is_first ? values[next] : Reduced(attrs.reduce, out[at], values[next]);
  });
  if (attrs.reduce != "mean") return;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) out[i] = Mean(out[i], counts[i] + (attrs.include_self ? 1 : 0));
  }
}

absl::Status PutAlongAxis(const PutAlongAxisAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const Picks picks, PickAlong(args, attrs.axis));
  PROA_ASSIGN_OR_RETURN(const Tensor values,
                        Spread(args.inputs[kUpdates], args.inputs[kIndex].shape));
  if (attrs.reduce == "assign") return Write(picks, values.view(), Update::kAssign, args);
  if (attrs.reduce == "add") {
    return Write(picks, values.view(), attrs.include_self ? Update::kAdd : Update::kAddToZero,
                 args);
  }
  const TensorView& out = args.outputs[PutAlongAxisAttrs::kOut];
  PROA_ASSIGN_OR_RETURN(const Tensor counts, IntegerZeros(out.shape));
  StoreAll(args.inputs[kSource], out);
  bool done = false;
  ForEachType(NumberTypes{}, [&]<typename T>() {
    if (out.dtype != kDTypeOf<T>) return;
    ReduceInto<T>(attrs, picks, values.data<T>(), counts.values<int64_t>(), out.as<T>());
    done = true;
  });
  return done ? absl::OkStatus() : Unsupported("cannot reduce ", out.dtype, " by ", attrs.reduce);
}

bool Accumulates(const ScatterAttrs& attrs) { return !attrs.overwrite; }
bool Accumulates(const ScatterAxisAddAttrs& /*attrs*/) { return true; }
bool Accumulates(const ScatterNdAddAttrs& /*attrs*/) { return true; }
bool Accumulates(const IndexPutAttrs& attrs) { return attrs.accumulate; }
bool Accumulates(const PutAlongAxisAttrs& attrs) { return attrs.reduce != "assign"; }

// Writes elements of any type. Halves that it would accumulate are left to be widened, so that each
// sum is rounded once.
template <OpAttrs Attrs, absl::Status (*kRun)(const Attrs&, const KernelArgs&)>
class Writer final : public UnshapedKernel {
 public:
  static void Register(KernelRegistry& registry) {
    const auto prepare = [](const PrepareArgs& args) { return std::make_unique<Writer>(args.op); };
    registry.Add(Attrs::Def(), {.accepts = Accepts, .prepare = prepare});
  }

  explicit Writer(const Op& op) : attrs_(op.as<Attrs>()) {}

  absl::Status Run(const KernelArgs& args) const override { return kRun(attrs_, args); }

 private:
  static bool Accepts(const PrepareArgs& args) {
    const DType dtype = args.outputs[0].meta.dtype;
    return !Accumulates(args.op.as<Attrs>()) ||
           (dtype != DType::kFloat16 && dtype != DType::kBFloat16);
  }

  Attrs attrs_;
};

}  // namespace

void RegisterGatherAndScatterKernels(KernelRegistry& registry) {
  registry.Add({}, Gather);
  registry.Add({}, IndexSelect);
  registry.Add({}, GatherNd);
  registry.Add({}, TakeAlongAxis);
  Writer<ScatterAttrs, Scatter>::Register(registry);
  Writer<ScatterAxisAddAttrs, ScatterAxisAdd>::Register(registry);
  Writer<ScatterNdAddAttrs, ScatterNdAdd>::Register(registry);
  Writer<IndexPutAttrs, IndexPut>::Register(registry);
  Writer<PutAlongAxisAttrs, PutAlongAxis>::Register(registry);
}

}  // namespace proa::phi::reference
