#include "proa/phi/kernels/cpu/conv/conv_method.h"

#include <algorithm>

#include "proa/phi/kernels/cpu/conv/narrow_groups.h"
#include "proa/phi/kernels/cpu/gemm/words.h"
#include "proa/phi/kernels/cpu/simd/convert.h"
#include "proa/phi/ops/conv_ops.h"

namespace proa::phi::cpu {
namespace {

// A band holds its padding and the rows that a stride or a dilation skips. With a larger reach it
// could take far more memory than the tensors do.
constexpr int64_t kMaxReach = 32;

// A transposed convolution is narrow if a window of its output fits the widest vector.
constexpr int64_t kNarrowWindow = 16;

// Whether the windows of a transposed convolution cover its output with no gap or overlap.
bool WindowsTile(const ConvOp& op, const PrepareArgs& args) {
  const Tensor& filter = args.inputs[ConvOp::kFilter].constant;
  for (int i = 0; i < 2; ++i) {
    const AxisSpec& axis = op.spec.axes[i];
    if (axis.algorithm != PaddingAlgorithm::kExplicit || axis.stride != filter.dim(2 + i) ||
        axis.dilation != 1 || axis.pad_begin + axis.pad_end + axis.output_padding != 0) {
      return false;
    }
  }
  return std::ranges::all_of(args.inputs.list(Conv2dTransposeAttrs::kOutputSize),
                             [](const StaticOperand& size) { return size.meta.numel() == 0; });
}

bool SuitsItsType(const ConvOp& op, const Tensor& filter) {
  const DType dtype = op.fusion.product;
  // A plain op has no Fusion, and may have any dtype.
  if (dtype == DType::kFloat32) return filter.dtype() == dtype;
  const ConvSpec& spec = op.spec;
  const int64_t depth = spec.transposed ? filter.dim(0) : filter.numel() / filter.dim(0);
  if (dtype == DType::kUint8 && depth > kMaxIntegerDepth) return false;
  if (!spec.transposed && IsDepthwise(spec, filter)) return op.Reach() <= kMaxReach;
  if (spec.groups > 1 && filter.dim(0) / spec.groups < kNarrowWindow) return false;
  // Only a ConvInput pads pixels to whole words.
  return (!spec.transposed && IsDirect(spec)) ||
         filter.dim(spec.transposed ? 0 : 1) % PerWord(dtype) == 0;
}

bool HasKnownWeights(const ConvOp& op, const Tensor& filter, const PrepareArgs& args) {
  return op.spec.layout == Layout::kNhwc && filter.defined() && filter.numel() > 0 &&
         op.fusion.BiasIsKnown(args) && SuitsItsType(op, filter);
}

// The band of such a convolution holds just the taps, so any reach will do.
bool IsDilatedBothWays(const ConvSpec& spec, const Tensor& filter) {
  return spec.axes[0].dilation > 1 && spec.axes[1].dilation > 1 && filter.dim(2) > 1 &&
         filter.dim(3) > 1;
}

}  // namespace

bool IsPackable(const ConvOp& op, const Tensor& filter, const PrepareArgs& args) {
  return HasKnownWeights(op, filter, args) && op.Reach() <= kMaxReach;
}

bool IsDirect(const ConvSpec& spec) { return spec.groups == 1 && spec.axes[1].dilation == 1; }

bool IsDepthwise(const ConvSpec& spec, const Tensor& filter) {
  return filter.dim(0) == spec.groups && filter.dim(1) == 1;
}

bool IsPointwise(const ConvSpec& spec, const Tensor& filter) {
  return spec.groups == 1 && filter.dim(2) * filter.dim(3) == 1 &&
         std::ranges::all_of(spec.axes, [](const AxisSpec& axis) {
           return axis.stride == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
         });
}

std::optional<ConvMethod> MethodFor(const ConvOp& op, const PrepareArgs& args) {
  const Tensor& filter = args.inputs[ConvOp::kFilter].constant;
  if (!HasKnownWeights(op, filter, args)) return std::nullopt;
  const bool is_near = op.Reach() <= kMaxReach;
  if (op.spec.transposed) {
    if (!is_near || op.spec.groups != 1 || !WindowsTile(op, args)) return std::nullopt;
    return filter.numel() / filter.dim(0) <= kNarrowWindow ? ConvMethod::kNarrowTiledDeconv
                                                           : ConvMethod::kTiledDeconv;
  }
  if (is_near && IsDepthwise(op.spec, filter)) return ConvMethod::kDepthwise;
  if (is_near && filter.dtype() == DType::kFloat32 && HasNarrowGroups(filter, op.spec.groups))
    return ConvMethod::kNarrowGroups;
  if (is_near || IsDilatedBothWays(op.spec, filter)) return ConvMethod::kDirect;
  return std::nullopt;
}

}  // namespace proa::phi::cpu
