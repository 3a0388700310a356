#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/arithmetic.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/lines.h"
#include "proa/phi/kernels/reference/store.h"
#include "proa/phi/kernels/reference/strided_loop.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/scan_ops.h"
#include "proa/phi/ops/support/axes.h"

namespace proa::phi::reference {
namespace {

std::byte* Address(const TensorView& x, int64_t offset) {
  return static_cast<std::byte*>(x.data) + (offset * SizeOf(x.dtype));
}

void Fill(const Scalar& value, const TensorView& out) {
  VisitDType(out.dtype,
             [&]<typename T>() { std::fill_n(out.as<T>(), out.numel(), value.as<T>()); });
}

// `value` has one element, and may be complex, which no Scalar is.
void Fill(const TensorView& value, const TensorView& out) {
  StoreAll(value, {.data = out.data, .dtype = out.dtype});
  VisitDType(out.dtype,
             [&]<typename T>() { std::fill_n(out.as<T>(), out.numel(), T(*out.as<T>())); });
}

template <typename Attrs>
absl::Status Expand(const Attrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Attrs::kX];
  const TensorView& out = args.outputs[Attrs::kOut];
  CopyStrided(out.shape, SizeOf(x.dtype), x.data, BroadcastStrides(x.shape, out.rank()), out.data,
              DenseStrides(out.shape));
  return absl::OkStatus();
}

// Each axis of the output is two: the repeats, and x's own.
absl::Status Tile(const TileAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[TileAttrs::kX];
  const TensorView& out = args.outputs[TileAttrs::kOut];
  const Shape own_strides = BroadcastStrides(x.shape, out.rank());
  Shape shape;
  Shape strides;
  for (int i = 0, own = x.rank() - out.rank(); i < out.rank(); ++i, ++own) {
    const int64_t size = own < 0 ? 1 : x.dim(own);
    shape.insert(shape.end(), {out.dim(i) / size, size});
    strides.insert(strides.end(), {0, own_strides[i]});
  }
  CopyStrided(shape, SizeOf(x.dtype), x.data, strides, out.data, DenseStrides(shape));
  return absl::OkStatus();
}

// Folds each element of x into the one of `kept` that would broadcast to it, in one pass over x.
template <typename T, typename Total, typename Operator>
absl::Status Fold(const TensorView& x, absl::Span<const int64_t> kept, Total identity,
                  const TensorView& out) {
  PROA_ASSIGN_OR_RETURN(const Tensor totals, Tensor::Allocate(kDTypeOf<Total>, kept));
  std::ranges::fill(totals.values<Total>(), identity);
  StridedLoop(x.shape, DenseStrides(x.shape), BroadcastStrides(kept, x.rank()))
      .ForEachRow([&](const StridedLoop::Row row) {
        const T* from = x.as<T>() + row.first;
        Total* to = totals.data<Total>() + row.b_start;
        if (row.b_stride != 0) {
          for (int64_t i = 0; i < row.length; ++i)
            to[i] = Operator()(to[i], Convert<Total>(from[i]));
          return;
        }
        Total total = *to;
        for (int64_t i = 0; i < row.length; ++i) total = Operator()(total, Convert<Total>(from[i]));
        *to = total;
      });
  StoreAll(totals.view(), out);
  return absl::OkStatus();
}

// x's shape with 1 on each of `axes`, or on all if there are none.
absl::StatusOr<Shape> Kept(const TensorView& x, absl::Span<const int64_t> axes) {
  PROA_ASSIGN_OR_RETURN(const AxisSet reduced, DistinctAxes(ToDims(axes), x.rank()));
  Shape kept;
  for (int i = 0; i < x.rank(); ++i) kept.push_back(axes.empty() || reduced[i] ? 1 : x.dim(i));
  return kept;
}

template <typename T>
absl::Status SumTo(const SumToAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SumToAttrs::kX];
  const TensorView& out = args.outputs[SumToAttrs::kOut];
  if (x.numel() != out.numel()) return Fold<T, Wide<T>, Plus>(x, out.shape, 0, out);
  StoreAll(x, out);
  return absl::OkStatus();
}

template <typename T>
absl::Status Prod(const ProdAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[ProdAttrs::kX];
  PROA_ASSIGN_OR_RETURN(const Shape kept,
                        Kept(x, attrs.reduce_all ? Shape{} : args.ints(ProdAttrs::kAxis)));
  return Fold<T, Wide<T>, Times>(x, kept, 1, args.outputs[ProdAttrs::kOut]);
}

template <typename Attrs, typename Operator, bool kIdentity>
absl::Status Test(const Attrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Attrs::kX];
  PROA_ASSIGN_OR_RETURN(const Shape kept, Kept(x, attrs.axis));
  PROA_ASSIGN_OR_RETURN(const Tensor truths, Tensor::Allocate(DType::kBool, x.shape));
  StoreAll(x, truths.view());
  return Fold<bool, bool, Operator>(truths.view(), kept, kIdentity, args.outputs[Attrs::kOut]);
}

template <typename T>
absl::Status Cumsum(const CumsumAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[CumsumAttrs::kX].as<T>();
  const TensorView& out = args.outputs[CumsumAttrs::kOut];
  const Lines lines(out.shape, args.ints(CumsumAttrs::kAxis).front());
  const int64_t step = attrs.reverse ? -lines.stride : lines.stride;
  for (int64_t line = 0; line < lines.count(); ++line) {
    int64_t at = lines.start(line) + (attrs.reverse ? (lines.size - 1) * lines.stride : 0);
    Wide<T> before = 0;
    for (int64_t i = 0; i < lines.size; ++i, at += step) {
      const Wide<T> after = Plus()(before, Convert<Wide<T>>(x[at]));
      out.as<T>()[at] = Convert<T>(attrs.exclusive ? before : after);
      before = after;
    }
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

absl::Status Numel(const NumelAttrs& attrs, const KernelArgs& args) {
  Store(args.inputs[NumelAttrs::kX].numel(), args.outputs[NumelAttrs::kSize], 0);
  return absl::OkStatus();
}

// Copies x into `out`, with its first element at `corner`.
void Place(const TensorView& x, const Shape& corner, const TensorView& out) {
  if (x.numel() == 0) return;
  const Shape strides = DenseStrides(out.shape);
  int64_t offset = 0;
  for (int i = 0; i < out.rank(); ++i) offset += corner[i] * strides[i];
  CopyStrided(x.shape, SizeOf(x.dtype), x.data, DenseStrides(x.shape), Address(out, offset),
              strides);
}

absl::Status Pad(const PadAttrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.outputs[PadAttrs::kOut];
  Shape corner;
  for (size_t i = 0; i < attrs.paddings.size(); i += 2) corner.push_back(attrs.paddings[i]);
  Fill(args.inputs[PadAttrs::kPadValue], out);
  Place(args.inputs[PadAttrs::kX], corner, out);
  return absl::OkStatus();
}

// The position on an axis of `size` that a position beyond it repeats.
int64_t BorderSource(std::string_view mode, int64_t at, int64_t size) {
  if (mode == "reflect") return at < 0 ? -at : (2 * (size - 1)) - at;
  if (mode == "replicate") return at < 0 ? 0 : size - 1;
  return ((at % size) + size) % size;
}

// Fills whole planes, so that the corners are right once every axis has had its turn.
void FillBorder(std::string_view mode, int axis, int64_t before, int64_t size,
                const TensorView& out) {
  const Lines lines(out.shape, axis);
  const Shape strides = {lines.size * lines.stride, 1};
  for (int64_t at = -before; at < lines.size - before; ++at) {
    if (at >= 0 && at < size) continue;
    CopyStrided({lines.blocks, lines.stride}, SizeOf(out.dtype),
                Address(out, (before + BorderSource(mode, at, size)) * lines.stride), strides,
                Address(out, (before + at) * lines.stride), strides);
  }
}

absl::Status Pad3d(const Pad3dAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Pad3dAttrs::kX];
  const TensorView& out = args.outputs[Pad3dAttrs::kOut];
  const Shape widths = args.ints(Pad3dAttrs::kPaddings);
  Shape corner = {0, widths[4], widths[2], widths[0]};
  corner.insert(attrs.data_format == "NCDHW" ? corner.begin() : corner.end(), 0);
  Fill(attrs.pad_value, out);
  Place(x, corner, out);
  for (int axis = 0; axis < x.rank() && attrs.mode != "constant"; ++axis) {
    FillBorder(attrs.mode, axis, corner[axis], x.dim(axis), out);
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterBroadcastKernels(KernelRegistry& registry) {
  ForEachType(
      TypeList<int32_t, int64_t, float, double, std::complex<float>, std::complex<double>>{},
      [&]<typename T>() {
        const KernelKey key{.dtype = kDTypeOf<T>};
        registry.Add(key, SumTo<T>);
        registry.Add(key, Cumsum<T>);
      });
  ForEachType(NumberTypes{}, [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Prod<T>); });
  registry.Add({}, Expand<ExpandAttrs>);
  registry.Add({}, Expand<ExpandAsAttrs>);
  registry.Add({}, Tile);
  registry.Add({}, Test<AllAttrs, Times, true>);
  registry.Add({}, Test<AnyAttrs, Plus, false>);
  registry.Add({}, FullLike);
  registry.Add({}, Arange);
  registry.Add({}, Eye);
  registry.Add({}, Numel);
  registry.Add({}, Pad);
  registry.Add({}, Pad3d);
}

}  // namespace proa::phi::reference
