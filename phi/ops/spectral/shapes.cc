#include <cstdint>
#include <string_view>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/spectral_ops.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/shape_checks.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status CheckFraming(const TensorMeta& x, int least_rank, int hop_length, int axis) {
  if (hop_length < 1) return Invalid("hop_length must be positive, but is ", hop_length);
  if (axis != 0 && axis != -1) return Invalid("axis must be 0 or -1, but is ", axis);
  if (!x.ranked || x.rank() >= least_rank) return absl::OkStatus();
  return Invalid("input 'x' must have rank ", least_rank, " or more, but has shape ",
                 x.ShapeString());
}

absl::StatusOr<Dim> CountFrames(Dim time, int frame_length, int hop_length) {
  if (frame_length < 1 || (time.is_number() && frame_length > time.number())) {
    return Invalid("the frame length must be from 1 to the signal's, ", time, ", but is ",
                   frame_length);
  }
  return (time - frame_length) / hop_length + 1;
}

// Gives the last of `axes` counted from the front, if `x` is ranked.
absl::StatusOr<int> CheckTransform(const TensorMeta& x, const std::vector<int64_t>& axes,
                                   std::string_view normalization) {
  if (normalization != "forward" && normalization != "backward" && normalization != "ortho") {
    return Invalid("normalization must be forward, backward or ortho, but is '", normalization,
                   "'");
  }
  if (axes.empty()) return Invalid("axes must not be empty");
  if (!x.ranked) return 0;
  if (x.rank() == 0) return Invalid("input 'x' must have rank 1 or more, but has shape []");
  PROA_ASSIGN_OR_RETURN(const AxisSet chosen, DistinctAxes(ToDims(axes), x.rank()));
  for (int i = 0; i < x.rank(); ++i) {
    if (chosen[i] && x.dims[i] == 0) {
      return Invalid("axis ", i, " of shape ", x.ShapeString(), " has nothing to transform");
    }
  }
  return NormalizeAxis(axes.back(), x.rank());
}

}  // namespace

absl::Status FrameShape(const FrameAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(0);
  PROA_RETURN_IF_ERROR(CheckFraming(out, 1, attrs.hop_length, attrs.axis));
  const int axis = attrs.axis == 0 ? 0 : out.rank() - 1;
  PROA_ASSIGN_OR_RETURN(const Dim frames,
                        CountFrames(out.dim(axis), attrs.frame_length, attrs.hop_length));
  if (out.ranked) {
    out.dims[axis] = attrs.frame_length;
    out.dims.insert(attrs.axis == 0 ? out.dims.begin() : out.dims.end(), frames);
  }
  return AddPlain(out, context);
}

absl::Status OverlapAddShape(const OverlapAddAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(0);
  PROA_RETURN_IF_ERROR(CheckFraming(out, 2, attrs.hop_length, attrs.axis));
  if (out.ranked) {
    const int outer = attrs.axis == 0 ? 0 : out.rank() - 1;
    const Dim frames = out.dims[outer];
    Dim& length = out.dims[attrs.axis == 0 ? 1 : outer - 1];
    if (frames == 0 || length == 0) {
      return Invalid("input 'x' of shape ", out.ShapeString(), " has no frame to add");
    }
    length = (frames - 1) * attrs.hop_length + length;
    out.dims.erase(out.dims.begin() + outer);
  }
  return AddPlain(out, context);
}

absl::Status FftC2cShape(const FftC2cAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(PartsOf(context.input(0)).status());
  PROA_RETURN_IF_ERROR(CheckTransform(context.input(0), attrs.axes, attrs.normalization).status());
  return SameAsInput(context);
}

absl::Status FftR2cShape(const FftR2cAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Complexified(context.input(0)));
  PROA_ASSIGN_OR_RETURN(const int last, CheckTransform(out, attrs.axes, attrs.normalization));
  if (out.ranked && attrs.onesided) out.dims[last] = out.dims[last] / 2 + 1;
  return AddOutput(out, context);
}

absl::Status FftC2rShape(const FftC2rAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, PartsOf(context.input(0)));
  PROA_ASSIGN_OR_RETURN(const int last, CheckTransform(out, attrs.axes, attrs.normalization));
  const Dim size = attrs.last_dim_size != 0 ? attrs.last_dim_size : (out.dim(last) - 1) * 2;
  if (size.is_number() && size.number() < 1) {
    return Invalid("the output must have 1 or more points, but would have ", size);
  }
  if (out.ranked) out.dims[last] = size;
  return AddOutput(out, context);
}

absl::Status StftShape(const StftAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const TensorMeta x, Complexified(context.input(StftAttrs::kX)));
  PROA_RETURN_IF_ERROR(CheckRank(context, StftAttrs::kX, 2));
  PROA_RETURN_IF_ERROR(CheckFraming(x, 2, attrs.hop_length, -1));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, StftAttrs::kWindow, StftAttrs::kX));
  const TensorMeta& window = context.input(StftAttrs::kWindow);
  if (!Compatible(window, {window.dtype, {attrs.n_fft}})) {
    return Invalid("input 'window' must have shape [", attrs.n_fft, "], but has ",
                   window.ShapeString());
  }
  PROA_ASSIGN_OR_RETURN(const Dim frames, CountFrames(x.dim(1), attrs.n_fft, attrs.hop_length));
  context.AddOutput(
      {x.dtype, {x.dim(0), attrs.onesided ? attrs.n_fft / 2 + 1 : attrs.n_fft, frames}});
  return absl::OkStatus();
}

}  // namespace proa::phi
