// The kernel of fused_conv_block. Passes grow a block for as long as this accepts it, so here alone
// are the forms that a block can have on the CPU:
//
//   Stages                               Source                           Sums channels
//   none                                 a concat, or a chain             no
//   one direct convolution               a concat and a gate              no
//   pointwise, depthwise, [pointwise]    a concat and a gate              if asked
//   depthwise, [pointwise]               one piece, as it is              if asked
//
// Any stage can have any epilogue, and any type that a convolution takes. A gate, and an output
// whose channels are summed, must be float32.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/conv_algorithms.h"
#include "proa/phi/kernels/cpu/conv/conv_method.h"
#include "proa/phi/kernels/cpu/conv/packed_conv.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/conv/separable.h"
#include "proa/phi/kernels/cpu/conv/upsampled.h"
#include "proa/phi/kernels/op_views/conv_op.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

using Attrs = FusedConvBlockAttrs;

const Tensor& FilterOf(const PrepareArgs& args, size_t stage) {
  return args.inputs.list(Attrs::kFilters)[stage].constant;
}

// Whether the source is one piece as it is, which can be read in place.
bool HasPlainSource(const PrepareArgs& args) {
  const std::vector<int64_t>& scales = args.op.as<Attrs>().scales;
  return scales.size() == 1 && scales[0] == 1 && !args.inputs.has(Attrs::kGate);
}

// Whether stage `middle` is depthwise, with at most one stage after it, and all others pointwise.
bool IsSeparableAround(size_t middle, absl::Span<const ConvOp> stages, const PrepareArgs& args) {
  if (stages.size() <= middle || stages.size() > middle + 2) return false;
  for (size_t i = 0; i < stages.size(); ++i) {
    const auto is_kind = i == middle ? IsDepthwise : IsPointwise;
    if (!is_kind(stages[i].spec, FilterOf(args, i))) return false;
  }
  return true;
}

// A method for each stage; nothing if the block has none of the forms above.
std::optional<std::vector<ConvMethod>> MethodsFor(absl::Span<const ConvOp> stages,
                                                  const PrepareArgs& args) {
  const auto& attrs = args.op.as<Attrs>();
  std::vector<ConvMethod> methods(stages.size(), ConvMethod::kDirect);
  const auto is_float = [](const StaticOperand& x) { return x.meta.dtype == DType::kFloat32; };
  if (!Chain::Reads(args.inputs[Attrs::kPieces].meta.dtype) ||
      !std::ranges::all_of(args.inputs.list(Attrs::kGate), is_float) ||
      (attrs.sums_channels && !is_float(args.outputs[Attrs::kOut]))) {
    return std::nullopt;
  }
  if (stages.empty()) {
    if (attrs.sums_channels || args.inputs.has(Attrs::kGate) || !CanBindUpsampled(args))
      return std::nullopt;
    return methods;
  }
  if (!attrs.join.steps.empty()) return std::nullopt;
  for (size_t i = 0; i < stages.size(); ++i) {
    if (!IsPackable(stages[i], FilterOf(args, i), args)) return std::nullopt;
  }
  if (stages.size() == 1 && !attrs.sums_channels && IsDirect(stages[0].spec)) return methods;
  if (IsSeparableAround(1, stages, args)) {
    methods[1] = ConvMethod::kDepthwise;
  } else if (HasPlainSource(args) && IsSeparableAround(0, stages, args)) {
    methods[0] = ConvMethod::kDepthwise;
  } else {
    return std::nullopt;
  }
  return methods;
}

class ConvBlock final : public Kernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const absl::StatusOr<std::vector<ConvOp>> stages = ConvOp::StagesOf(args);
    return stages.ok() && MethodsFor(*stages, args).has_value();
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(std::vector<ConvOp> stages, ConvOp::StagesOf(args));
    const std::optional<std::vector<ConvMethod>> methods = MethodsFor(stages, args);
    if (!methods) return Unsupported("no method takes this block");
    std::vector<PackedConv> packed;
    for (size_t i = 0; i < stages.size(); ++i) {
      PROA_ASSIGN_OR_RETURN(PackedConv conv, PackedConv::Of(std::move(stages[i]), (*methods)[i],
                                                            FilterOf(args, i), args));
      packed.push_back(std::move(conv));
    }
    return std::make_unique<ConvBlock>(args.op, std::move(packed), HasPlainSource(args));
  }

  ConvBlock(Op op, std::vector<PackedConv> stages, bool plain_source)
      : op_(std::move(op)), stages_(std::move(stages)) {
    if (!plain_source) scales_ = op_.as<Attrs>().scales;
  }

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    const auto& attrs = op_.as<Attrs>();
    if (stages_.empty()) return BindUpsampled(attrs, args);
    if (stages_.size() == 1 && stages_[0].method == ConvMethod::kDirect)
      return BindConv(stages_[0], scales_, args);
    return BindSeparable(stages_, scales_, attrs.sums_channels, args);
  }

  bool Absorbed(int input) const override {
    return input == Attrs::kFilters || input == Attrs::kBiases;
  }

 private:
  Op op_;
  std::vector<PackedConv> stages_;
  std::vector<int64_t> scales_;  // Empty for a plain source.
};

}  // namespace

void RegisterConvBlockKernels(KernelRegistry& registry) {
  registry.Add(
      Attrs::kDef,
      {.key = {Backend::kCpu}, .accepts = ConvBlock::Accepts, .prepare = ConvBlock::Prepare});
}

}  // namespace proa::phi::cpu
