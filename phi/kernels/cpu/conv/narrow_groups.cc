// A vector of sums holds the outputs of some whole groups, and a vector of the input their inputs.
// A permutation hands each output the k-th input of its own group. For one k, that is a depthwise
// convolution, and the sums run through each k in turn.

#include "proa/phi/kernels/cpu/conv/narrow_groups.h"

#include <algorithm>
#include <array>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/conv/narrow_groups.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/conv/strip-inl.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue-inl.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

using Lane = hn::RebindToSigned<decltype(kFloats)>;

int64_t GroupsInVector(int64_t ins, int64_t outs) { return kLanes / std::max(ins, outs); }

template <typename Lanes>
struct Permuted {
  HWY_INLINE Floats Load(const float* from) const {
    return hn::TableLookupLanes(lanes.Load(from), hn::IndicesFromVec(kFloats, sources));
  }

  Lanes lanes;
  hn::Vec<Lane> sources;
};

// What all strips share.
struct Job {
  const ConvGeometry& geometry;
  const float* input;
  const float* packed;
  const GemmOutput& out;
  int64_t ins;  // Of a group.
  int64_t outs;
  int64_t groups_in_vector;
  hn::Vec<Lane> first_inputs;  // For each output, the lane at which its group's inputs start.
};

struct Strip {
  int64_t pixels;
  int64_t column;  // The input column of the first pixel's first tap; it may be in the padding.
  Interval taps;   // The filter's rows that lie inside the input.
  int64_t input;   // The offset of that column in the first of those rows.
  int64_t output;
};

// One vector of groups, from `group` on.
template <int kSize, int kStride, bool kEdge, typename Lanes>
HWY_INLINE void ConvolveVector(const Job& job, const Strip& strip, int64_t group,
                               const float* packed, Lanes reads, Lanes writes) {
  const ConvGeometry& g = job.geometry;
  Floats sums[kPixels];  // NOLINT(modernize-avoid-c-arrays): as Highway advises.
  HWY_UNROLL(8)
  for (Floats& sum : sums) sum = hn::Load(kFloats, packed);
  const float* weights = packed + (1 + strip.taps.begin * job.ins * g.width.size) * kBlock;
  int64_t offset = strip.input + group * job.ins;
  for (int64_t i = strip.taps.begin; i < strip.taps.end; ++i) {
    Permuted<Lanes> permuted{reads, job.first_inputs};
    for (int64_t k = 0; k < job.ins; ++k, weights += g.width.size * kBlock) {
      AddRow<kSize, kStride, kEdge>(g.width, g.in_channels, strip.column, job.input, offset,
                                    weights, permuted, sums);
      permuted.sources = hn::Add(permuted.sources, hn::Set(Lane(), 1));
    }
    offset += g.height.dilation * g.width.input * g.in_channels;
  }
  const int64_t pixels = kEdge ? strip.pixels : kPixels;
  const GemmOutput out = Advanced(job.out, strip.output + group * job.outs);
  if (out.residual != nullptr) {
    HWY_UNROLL(8)
    for (int p = 0; p < kPixels; ++p) {
      if (p < pixels) sums[p] = hn::Add(sums[p], writes.Load(out.residual + p * g.out_channels));
    }
  }
  ApplyToTile<kPixels>(out.epilogue, sums);
  HWY_UNROLL(8)
  for (int p = 0; p < kPixels; ++p) {
    if (p < pixels) writes.Store(sums[p], out.data + p * g.out_channels);
  }
}

template <int kSize, int kStride>
HWY_NOINLINE void ConvolveStrip(const Job& job, const Strip& strip) {
  const ConvGeometry& g = job.geometry;
  const bool inside = strip.pixels == kPixels && IsInside(g.width, strip.column);
  const float* packed = job.packed;
  for (int64_t group = 0; group < g.groups; group += job.groups_in_vector) {
    const int64_t count = std::min(job.groups_in_vector, g.groups - group);
    if (count * job.ins < kLanes || count * job.outs < kLanes) {
      ConvolveVector<kSize, kStride, true>(job, strip, group, packed,
                                           PartialVector{static_cast<size_t>(count * job.ins)},
                                           PartialVector{static_cast<size_t>(count * job.outs)});
    } else if (inside) {
      ConvolveVector<kSize, kStride, false>(job, strip, group, packed, WholeVector{},
                                            WholeVector{});
    } else {
      ConvolveVector<kSize, kStride, true>(job, strip, group, packed, WholeVector{}, WholeVector{});
    }
    packed += (1 + g.height.size * job.ins * g.width.size) * kBlock;
  }
}

auto* StripFunction(const WindowAxis& width) {
  // SSE2 is only a fallback, so its special cases are not worth their compile time.
  if constexpr (kLanes >= 8) {
    if (width.dilation == 1 && width.stride <= 2 && width.size == 3)
      return width.stride == 1 ? ConvolveStrip<3, 1> : ConvolveStrip<3, 2>;
  }
  return &ConvolveStrip<kAny, kAny>;
}

void ConvolveGroups(const ConvGeometry& g, const float* input, const float* packed, Interval lines,
                    const GemmOutput& out) {
  const int64_t ins = g.in_channels / g.groups;
  const int64_t outs = g.out_channels / g.groups;
  const int64_t groups = GroupsInVector(ins, outs);
  std::array<int32_t, kLanes> first_inputs{};
  for (int64_t lane = 0; lane < groups * outs; ++lane)
    first_inputs[lane] = static_cast<int32_t>(lane / outs * ins);
  const Job job{g, input, packed, out, ins, outs, groups, hn::LoadU(Lane(), first_inputs.data())};
  auto* convolve = StripFunction(g.width);
  for (int64_t line = lines.begin; line < lines.end; ++line) {
    const int64_t y = line % g.height.output;
    const Interval taps =
        StepsWithin(g.height.Position(y, 0), g.height.dilation, g.height.size, g.height.input);
    const int64_t row = line / g.height.output * g.height.input + g.height.Position(y, taps.begin);
    for (int64_t x = 0; x < g.width.output; x += kPixels) {
      const int64_t column = g.width.Position(x, 0);
      convolve(job, {std::min<int64_t>(kPixels, g.width.output - x), column, taps,
                     (row * g.width.input + column) * g.in_channels,
                     (line * g.width.output + x) * g.out_channels});
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(GroupsInVector);
HWY_EXPORT(ConvolveGroups);

}  // namespace

bool HasNarrowGroups(const Tensor& filter, int64_t groups) {
  return groups > 1 &&
         HWY_DYNAMIC_DISPATCH(GroupsInVector)(filter.dim(1), filter.dim(0) / groups) >= 2;
}

// For each vector of groups: its biases, then its weights as [h, in of a group, w].
absl::StatusOr<Tensor> PackNarrowGroups(const Tensor& filter, int64_t groups, const float* bias) {
  using HWY_NAMESPACE::kBlock;
  const int64_t ins = filter.dim(1);
  const int64_t height = filter.dim(2);
  const int64_t width = filter.dim(3);
  const int64_t outs = filter.dim(0) / groups;
  const int64_t lanes = HWY_DYNAMIC_DISPATCH(GroupsInVector)(ins, outs) * outs;
  PROA_ASSIGN_OR_RETURN(Tensor packed,
                        Tensor::Allocate(DType::kFloat32, {CeilDiv(filter.dim(0), lanes),
                                                           1 + height * ins * width, kBlock}));
  std::ranges::fill(packed.values<float>(), 0.0F);
  const auto* weight = filter.data<const float>();
  for (int64_t out = 0; out < filter.dim(0); ++out) {
    float* to = packed.data<float>() + out / lanes * packed.dim(1) * kBlock + out % lanes;
    if (bias != nullptr) to[0] = bias[out];
    for (int64_t k = 0; k < ins; ++k) {
      for (int64_t i = 0; i < height; ++i) {
        for (int64_t j = 0; j < width; ++j)
          to[(1 + (i * ins + k) * width + j) * kBlock] = *weight++;
      }
    }
  }
  return packed;
}

void ConvolveNarrowGroups(const ConvGeometry& geometry, const float* input, const float* packed,
                          Interval lines, const GemmOutput& out) {
  HWY_DYNAMIC_DISPATCH(ConvolveGroups)(geometry, input, packed, lines, out);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
