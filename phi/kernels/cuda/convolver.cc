#include "proa/phi/kernels/cuda/convolver.h"

#include <algorithm>
#include <utility>

#include "proa/phi/core/status.h"

namespace proa::phi::cuda {

using Result = Convolution::Result;

Convolver::Convolver(const ConvGeometry& g, bool transposed, bool packed, Scratch& scratch)
    : sizes_{.batch = g.batch,
             .in_channels = transposed ? g.out_channels : g.in_channels,
             .out_channels = transposed ? g.in_channels : g.out_channels,
             .groups = g.groups,
             .channels_last = g.layout == Layout::kNhwc},
      permutes_(sizes_.channels_last && !packed && g.height.size * g.width.size > 1) {
  const std::array axes = {g.height, g.width};
  for (const int i : {0, 1}) {
    sizes_.input[i] = transposed ? axes[i].output : axes[i].input;
    sizes_.output[i] = transposed ? axes[i].input : axes[i].output;
    sizes_.window[i] = axes[i].size;
    sizes_.stride[i] = axes[i].stride;
    sizes_.dilation[i] = axes[i].dilation;
    sizes_.pad[i] = axes[i].pad_begin;
    const int64_t room = sizes_.input[i] + 2 * sizes_.pad[i] - axes[i].extent();
    pads_ |= room < 0 || room / axes[i].stride + 1 != sizes_.output[i];
  }
  if (pads_) {
    before_ = std::exchange(sizes_.pad, {});
    for (const int i : {0, 1})
      sizes_.input[i] = (sizes_.output[i] - 1) * axes[i].stride + axes[i].extent();
    padded_ = scratch.Take(g.batch * sizes_.in_channels * sizes_.input[0] * sizes_.input[1]);
  }
  if (permutes_)
    permuted_ =
        scratch.Take(g.in_channels / g.groups * g.out_channels * g.height.size * g.width.size);
}

absl::Status Convolver::MoveInput(Way way, const TensorView& input) const {
  const int first = sizes_.channels_last ? 1 : 2;
  Shape whole = ShapeOf(input);
  Shape common = whole;
  for (const int i : {0, 1}) {
    whole[first + i] = sizes_.input[i];
    common[first + i] = std::clamp<int64_t>(sizes_.input[i] - before_[i], 0, common[first + i]);
  }
  Strided from = Strided::Dense(input);
  Strided to = Strided::Dense({padded_.data, whole, DType::kFloat32});
  to.offset = before_[0] * to.strides[first] + before_[1] * to.strides[first + 1];
  if (way == Way::kFromScratch) std::swap(from, to);
  PROA_RETURN_IF_ERROR(Zero(to.tensor));
  return Copy(common, from, to);
}

absl::Status Convolver::MoveFilter(Way way, const TensorView& filter) const {
  const Shape shape = {filter.dim(0), filter.dim(2) * filter.dim(3), filter.dim(1)};
  Strided from{filter, {shape[1] * shape[2], 1, shape[1]}};
  Strided to = Strided::Dense({permuted_.data, shape, DType::kFloat32});
  if (way == Way::kFromScratch) std::swap(from, to);
  return Copy(shape, from, to);
}

absl::StatusOr<Convolution> Convolver::Stage(Result result, const TensorView& input,
                                             const TensorView& filter,
                                             const TensorView& output) const {
  if (pads_ && result != Result::kInput) PROA_RETURN_IF_ERROR(MoveInput(Way::kToScratch, input));
  if (permutes_ && result != Result::kFilter)
    PROA_RETURN_IF_ERROR(MoveFilter(Way::kToScratch, filter));
  return Convolution{sizes_, result, pads_ ? padded_ : ArrayOf(input),
                     permutes_ ? permuted_ : ArrayOf(filter), ArrayOf(output)};
}

absl::Status Convolver::Run(Result result, const TensorView& input, const TensorView& filter,
                            const TensorView& output) const {
  if (input.numel() == 0 || filter.numel() == 0 || output.numel() == 0)
    return Zero(result == Result::kInput ? input : result == Result::kFilter ? filter : output);
  PROA_ASSIGN_OR_RETURN(const Convolution staged, Stage(result, input, filter, output));
  PROA_RETURN_IF_ERROR(GpuStream::Current().Convolve(staged));
  if (pads_ && result == Result::kInput) return MoveInput(Way::kFromScratch, input);
  if (permutes_ && result == Result::kFilter) return MoveFilter(Way::kFromScratch, filter);
  return absl::OkStatus();
}

}  // namespace proa::phi::cuda
