#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/sequence/bounds.h"
#include "proa/phi/kernels/reference/sequence/cells.h"
#include "proa/phi/kernels/reference/sequence/decoding.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/ops/sequence/modes.h"
#include "proa/phi/ops/sequence_ops.h"

namespace proa::phi::reference {
namespace {

void CopyElements(const TensorView& from, int64_t first, int64_t count, const TensorView& to,
                  int64_t place) {
  std::copy_n(Address(from, first), count * SizeOf(from.dtype), Address(to, place));
}

absl::Status SequenceMask(const SequenceMaskAttrs& attrs, const KernelArgs& args) {
  using A = SequenceMaskAttrs;
  const TensorView& x = args.inputs[A::kX];
  const Shape lengths = args.ints(A::kX);
  const int64_t max_len = args.ints(A::kMaxLen)[0];
  const int64_t width = max_len < 0 ? Longest(lengths) : max_len;
  Shape shape(x.shape.begin(), x.shape.end());
  shape.push_back(width);
  PROA_ASSIGN_OR_RETURN(const TensorView mask, args.Resize(A::kY, shape));
  VisitDType(mask.dtype, [&]<typename T>() {
    T* out = mask.as<T>();
    for (const int64_t length : lengths) {
      for (int64_t i = 0; i < width; ++i) *out++ = Convert<T>(i < length);
    }
  });
  return absl::OkStatus();
}

absl::Status SequencePad(const SequencePadAttrs& attrs, const KernelArgs& args) {
  using A = SequencePadAttrs;
  const TensorView& x = args.inputs[A::kX];
  PROA_ASSIGN_OR_RETURN(const Shape offsets, PackedOffsets(args));
  Shape lengths;
  for (size_t i = 1; i < offsets.size(); ++i) lengths.push_back(offsets[i] - offsets[i - 1]);
  const int64_t steps = attrs.padded_length == -1 ? Longest(lengths) : attrs.padded_length;
  if (steps < Longest(lengths)) {
    return Invalid("padded_length is ", steps, ", but a sequence has length ", Longest(lengths));
  }
  Shape shape = {std::ssize(lengths), steps};
  shape.insert(shape.end(), x.shape.begin() + 1, x.shape.end());
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(A::kOut, shape));
  PROA_ASSIGN_OR_RETURN(const TensorView length, args.Resize(A::kLength, {shape[0]}));
  std::ranges::copy(lengths, length.as<int64_t>());

  const TensorView& padding = args.inputs[A::kPadValue];
  const int64_t count = out.numel();
  for (int64_t at = 0; at < count; at += padding.numel()) {
    CopyElements(padding, 0, padding.numel(), out, at);
  }
  const int64_t row = Product(x.shape.subspan(1));
  for (int64_t i = 0; i < shape[0]; ++i) {
    CopyElements(x, offsets[i] * row, lengths[i] * row, out, i * steps * row);
  }
  return absl::OkStatus();
}

absl::Status SequenceUnpad(const SequenceUnpadAttrs& attrs, const KernelArgs& args) {
  using A = SequenceUnpadAttrs;
  const TensorView& x = args.inputs[A::kX];
  PROA_ASSIGN_OR_RETURN(const Shape lengths, PaddedLengths(args, A::kLength));
  PROA_ASSIGN_OR_RETURN(const TensorView bounds, args.Resize(A::kOffsets, {x.dim(0) + 1}));
  auto* offsets = Zeroed<int64_t>(bounds);
  for (int64_t i = 0; i < x.dim(0); ++i) offsets[i + 1] = offsets[i] + lengths[i];

  Shape shape(x.shape.begin() + 1, x.shape.end());
  shape[0] = offsets[x.dim(0)];
  if (shape.size() == 1) shape.push_back(1);
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(A::kOut, shape));
  const int64_t row = Product(x.shape.subspan(2));
  for (int64_t i = 0; i < x.dim(0); ++i) {
    CopyElements(x, i * x.dim(1) * row, lengths[i] * row, out, offsets[i] * row);
  }
  return absl::OkStatus();
}

// Of `length` elements, `stride` apart, of which there is at least one.
template <typename T>
T Pooled(SequencePooling pooling, const T* x, int64_t length, int64_t stride) {
  if (pooling == SequencePooling::kFirst) return x[0];
  if (pooling == SequencePooling::kLast) return x[(length - 1) * stride];
  T most = x[0];
  double sum = 0;
  for (int64_t i = 0; i < length; ++i) {
    most = std::max(most, x[i * stride]);
    sum += x[i * stride];
  }
  if (pooling == SequencePooling::kMax) return most;
  if (pooling == SequencePooling::kAverage) sum /= static_cast<double>(length);
  if (pooling == SequencePooling::kSqrt) sum /= std::sqrt(length);
  return static_cast<T>(sum);
}

template <typename T>
absl::Status SequencePool(const SequencePoolAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const SequencePooling pooling, ParseSequencePooling(attrs.pooltype));
  PROA_ASSIGN_OR_RETURN(const Shape offsets, PackedOffsets(args));
  const TensorView& x = args.inputs[SequencePoolAttrs::kX];
  const int64_t row = Product(x.shape.subspan(1));
  T* out = args.outputs[SequencePoolAttrs::kOut].as<T>();
  for (size_t i = 0; i + 1 < offsets.size(); ++i) {
    const int64_t length = offsets[i + 1] - offsets[i];
    const T* first = x.as<const T>() + offsets[i] * row;
    for (int64_t j = 0; j < row; ++j) {
      *out++ = length == 0 ? attrs.pad_value : Pooled(pooling, first + j, length, row);
    }
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterSequenceKernels(KernelRegistry& registry) {
  registry.Add({.dtype = DType::kInt32}, SequenceMask);
  registry.Add({.dtype = DType::kInt64}, SequenceMask);
  registry.Add({}, SequencePad);
  registry.Add({}, SequenceUnpad);
  ForEachType(FloatTypes{},
              [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, SequencePool<T>); });
  RegisterDecodingKernels(registry);
  RegisterSequenceCellKernels(registry);
}

}  // namespace proa::phi::reference
