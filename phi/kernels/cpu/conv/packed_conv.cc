#include "proa/phi/kernels/cpu/conv/packed_conv.h"

#include <algorithm>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/depthwise.h"
#include "proa/phi/kernels/cpu/conv/narrow_depthwise.h"
#include "proa/phi/kernels/cpu/conv/narrow_groups.h"
#include "proa/phi/kernels/cpu/gemm/words.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"

namespace proa::phi::cpu {
namespace {

// Moves the channels last in `count` filters of [channels, taps].
void MoveChannelsLast(const float* from, int64_t count, int64_t channels, int64_t taps, float* to) {
  for (int64_t at = 0; at < count * channels * taps; at += channels * taps)
    TransposeMatrix(from + at, taps, to + at, channels, taps, channels);
}

// One group's filters, with each column in the order of a channels-last window. They are reordered
// a panel at a time, which stays in the cache.
absl::StatusOr<Tensor> PackWindows(const Gemm& gemm, const float* filters, int64_t channels,
                                   const float* bias, Team& team) {
  const int64_t depth = gemm.depth();
  if (depth == channels) return gemm.Packed(filters, true, bias, team);
  PROA_ASSIGN_OR_RETURN(Tensor packed, gemm.AllocatePacked());
  const int64_t panel_floats = gemm.Panel(0).size() * depth;
  PROA_ASSIGN_OR_RETURN(
      const Tensor parts,
      Tensor::Allocate(DType::kFloat32,
                       {std::min<int64_t>(team.size(), gemm.panels()), panel_floats}));
  team.ParallelFor(gemm.panels(), GrainFor(panel_floats),
                   [&](int64_t begin, int64_t end, int task) {
                     float* part = parts.data<float>() + task * panel_floats;
                     for (int64_t panel = begin; panel < end; ++panel) {
                       const Interval columns = gemm.Panel(panel);
                       MoveChannelsLast(filters + columns.begin * depth,
                                        std::min(columns.end, gemm.columns()) - columns.begin,
                                        channels, depth / channels, part);
                       gemm.PackTransposedPanel(part, bias, panel, packed.data<float>());
                     }
                   });
  return packed;
}

Gemm GemmFor(const ConvOp& op, const Tensor& words, int64_t depth, int64_t columns) {
  const DType dtype = op.fusion.product;
  return {depth, columns, dtype, dtype == DType::kUint8 && HasSmallPairs(words)};
}

// Has a matrix of integers give sums of 0 for a window of padding. It is for these input channels.
void SubtractZeroPoints(const PackedConv& conv, Interval channels, const Tensor& packed) {
  const absl::Span<const int64_t> all = conv.op.fusion.zero_points;
  if (all.empty()) return;
  const int64_t taps = conv.gemm.depth() / CeilDiv(channels.size(), 4);
  conv.gemm.SubtractRow(
      WordsOfZeroPoints(all.subspan(channels.begin, channels.size()), taps).data(),
      packed.data<float>());
}

// A matrix for each row of the filter, or one for all of them.
absl::StatusOr<PackedConv> PackDeconv(ConvOp op, ConvMethod method, const Tensor& filter,
                                      const float* bias, Team& team) {
  const int64_t depth = filter.dim(0);
  const int64_t matrices = method == ConvMethod::kTiledDeconv ? filter.dim(2) : 1;
  const int64_t used = filter.numel() / depth / matrices;
  // A band has room for whole vectors, which AVX2 stores much faster.
  const int64_t columns = method == ConvMethod::kTiledDeconv ? used : CeilDiv(used, 8) * 8;
  const Gemm gemm = GemmFor(op, filter, depth, columns);
  PackedConv conv{std::move(op), method, gemm};
  PROA_ASSIGN_OR_RETURN(const Tensor moved, Tensor::Allocate(DType::kFloat32, filter.shape()));
  MoveChannelsLast(filter.data<const float>(), depth, filter.dim(1), filter.dim(2) * filter.dim(3),
                   moved.data<float>());
  PROA_ASSIGN_OR_RETURN(const Tensor buffer,
                        Tensor::Allocate(DType::kFloat32, {depth + 1, columns}));
  std::ranges::fill(buffer.values<float>(), 0.0F);
  auto* matrix = buffer.data<float>();
  float* biases = matrix + depth * columns;
  for (int64_t j = 0; j < used && bias != nullptr; ++j) biases[j] = bias[j % filter.dim(1)];
  for (int64_t i = 0; i < matrices; ++i) {
    for (int64_t k = 0; k < depth; ++k)
      std::copy_n(moved.data<const float>() + (k * matrices + i) * used, used,
                  matrix + k * columns);
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(),
                          conv.gemm.Packed(matrix, false, biases, team));
    SubtractZeroPoints(conv, {0, std::ssize(conv.op.fusion.zero_points)}, conv.packed.back());
  }
  return conv;
}

absl::StatusOr<PackedConv> Pack(ConvOp op, ConvMethod method, const Tensor& weights,
                                const PrepareArgs& args) {
  const float* bias = op.fusion.ConstantBias(args);
  // A depthwise filter has one input channel, so its words run down its columns instead.
  const int word_axis = op.spec.transposed ? 0 : method == ConvMethod::kDepthwise ? 2 : 1;
  PROA_ASSIGN_OR_RETURN(const Tensor filter, InWords(weights, word_axis));
  if (op.spec.transposed) return PackDeconv(std::move(op), method, filter, bias, args.team);
  const int64_t groups = op.spec.groups;
  const int64_t depth = filter.numel() / filter.dim(0);
  const int64_t columns = filter.dim(0) / groups;
  const Gemm gemm = GemmFor(op, filter, depth, columns);
  PackedConv conv{std::move(op), method, gemm};
  const absl::Span<const int64_t> zero_points = conv.op.fusion.zero_points;
  conv.padding = WordsOfZeroPoints(zero_points);
  if (method == ConvMethod::kDepthwise) {
    const std::vector<float> offsets = DepthwiseOffsets(weights, zero_points);
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(),
                          PackDepthwise(filter, offsets.empty() ? bias : offsets.data()));
    return conv;
  }
  if (method == ConvMethod::kNarrowGroups) {
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(), PackNarrowGroups(filter, groups, bias));
    return conv;
  }
  for (int64_t group = 0; group < groups; ++group) {
    PROA_ASSIGN_OR_RETURN(
        conv.packed.emplace_back(),
        PackWindows(conv.gemm, filter.data<const float>() + group * columns * depth, filter.dim(1),
                    bias == nullptr ? nullptr : bias + group * columns, args.team));
    SubtractZeroPoints(conv, {group * weights.dim(1), (group + 1) * weights.dim(1)},
                       conv.packed.back());
  }
  // Winograd's guard weighs all channels together, so it could not tell one group's scale. Its
  // transforms would lose too much in a narrow type.
  if (groups > 1 || gemm.dtype() != DType::kFloat32) return conv;
  if (const auto plan = WinogradFilter::Plan(conv.op.spec, filter.shape(), conv.gemm)) {
    PROA_ASSIGN_OR_RETURN(conv.winograd, WinogradFilter::Of(*plan, filter.values<float>(), bias,
                                                            conv.gemm, conv.packed[0], args.team));
  }
  return conv;
}

}  // namespace

absl::StatusOr<PackedConv> PackedConv::Of(ConvOp op, ConvMethod method, const Tensor& weights,
                                          const PrepareArgs& args) {
  PROA_ASSIGN_OR_RETURN(PackedConv conv, Pack(std::move(op), method, weights, args));
  // Winograd's algorithm and narrow groups write floats, which a chain then narrows.
  if (!conv.winograd && method != ConvMethod::kNarrowGroups)
    conv.sink =
        PreparedSink::Of(conv.op.fusion, args, weights.dim(conv.op.spec.transposed ? 1 : 0));
  return conv;
}

}  // namespace proa::phi::cpu
