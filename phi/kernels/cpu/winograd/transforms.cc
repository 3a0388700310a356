#include "proa/phi/kernels/cpu/winograd/transforms.h"

#include "proa/phi/kernels/cpu/winograd/polynomials.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/winograd/transforms.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue-inl.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kPrefetchDistance = 64;  // In floats.

// NOLINTBEGIN(modernize-avoid-c-arrays): as Highway advises.

// The sum of coefficients[i] * x[2 * i] up to i = kDegree, whose coefficient is 1.
template <int kDegree>
HWY_INLINE Floats EveryOther(const float* coefficients, const Floats* x) {
  Floats sum = x[ptrdiff_t{2} * kDegree];
  HWY_UNROLL(4)
  for (ptrdiff_t i = kDegree - 1; i >= 0; --i)
    sum = hn::MulAdd(Splat(coefficients[i]), x[2 * i], sum);
  return sum;
}

template <int kPoints>
HWY_INLINE void EvaluateInput(const Floats* x, Floats* values) {
  constexpr auto& kAll = kPolynomials<kPoints>;
  constexpr int kPairs = Polynomials<kPoints>::kPairs;
  values[0] = EveryOther<kPairs>(kAll.vanishing[kPairs].data(), x);
  values[TileForm::kInfinity] = EveryOther<kPairs>(kAll.vanishing[kPairs].data(), x + 1);
  HWY_UNROLL(4)
  for (int pair = 0; pair < kPairs; ++pair) {
    const Floats even = EveryOther<kPairs - 1>(kAll.vanishing[pair].data(), x + 2);
    const Floats odd = EveryOther<kPairs - 1>(kAll.vanishing[pair].data(), x + 1);
    values[2 * pair + 2] = hn::MulAdd(Splat(kAll.powers[pair][1]), odd, even);
    values[2 * pair + 3] = hn::NegMulAdd(Splat(kAll.powers[pair][1]), odd, even);
  }
}

// The polynomial of the taps at plus and minus a root.
template <int kTaps>
HWY_INLINE void EvaluateTaps(const Floats* taps, const Floats* powers, Floats& plus,
                             Floats& minus) {
  Floats even = taps[0];
  Floats odd = taps[1];
  HWY_UNROLL(4)
  for (int k = 2; k < kTaps; ++k) {
    Floats& sum = k % 2 == 0 ? even : odd;
    sum = hn::MulAdd(powers[k - k % 2], taps[k], sum);
  }
  plus = hn::MulAdd(powers[1], odd, even);
  minus = hn::NegMulAdd(powers[1], odd, even);
}

template <int kPoints, int kTaps>
HWY_INLINE void PowersOfRoot(int pair, Floats* powers) {
  HWY_UNROLL(8)
  for (int k = 0; k < kTaps; ++k) powers[k] = Splat(kPolynomials<kPoints>.powers[pair][k]);
}

template <int kPoints, int kTaps>
HWY_INLINE void StoreRowOfFilter(const Floats* taps, float* to, int64_t stride) {
  hn::Store(taps[0], kFloats, to);
  hn::Store(taps[kTaps - 1], kFloats, to += stride);
  HWY_UNROLL(4)
  for (int pair = 0; pair < Polynomials<kPoints>::kPairs; ++pair) {
    Floats powers[kTaps];
    PowersOfRoot<kPoints, kTaps>(pair, powers);
    Floats plus;
    Floats minus;
    EvaluateTaps<kTaps>(taps, powers, plus, minus);
    hn::Store(plus, kFloats, to += stride);
    hn::Store(minus, kFloats, to += stride);
  }
}

template <int kPoints, int kOutputs>
HWY_INLINE void Interpolate(const Floats* values, Floats* y) {
  constexpr auto& kAll = kPolynomials<kPoints>;
  constexpr int kPairs = Polynomials<kPoints>::kPairs;
  y[0] = hn::Mul(Splat(kAll.weights[kPairs][0]), values[0]);
  y[kOutputs - 1] = values[TileForm::kInfinity];
  HWY_UNROLL(4)
  for (int pair = 0; pair < kPairs; ++pair) {
    const Floats even = hn::Add(values[2 * pair + 2], values[2 * pair + 3]);
    const Floats odd = hn::Sub(values[2 * pair + 2], values[2 * pair + 3]);
    HWY_UNROLL(8)
    for (int k = 0; k < kOutputs; ++k) {
      const Floats weight = Splat(kAll.weights[pair][k]);
      const Floats term = k % 2 == 0 ? even : odd;
      const bool is_first = pair == 0 && k > 0 && k < kOutputs - 1;
      y[k] = is_first ? hn::Mul(weight, term) : hn::MulAdd(weight, term, y[k]);
    }
  }
}

template <int kPoints, bool k2d>
float TransformInput(const float* const* pixels, int64_t channels, const float* shares,
                     float* spectrum, int64_t stride) {
  constexpr int kRows = k2d ? kPoints : 1;
  Floats energy = Splat(0);
  ForEachVector(channels, [&](int64_t c, auto lanes) HWY_ATTR {
    Floats half[kPoints][kRows];
    Floats squares[2] = {Splat(0), Splat(0)};  // Two chains, which halves the latency.
    HWY_UNROLL(8)
    for (int j = 0; j < kRows; ++j) {
      Floats column[kPoints];
      Floats values[kPoints];
      HWY_UNROLL(8)
      for (int i = 0; i < kPoints; ++i) {
        column[i] = lanes.Load(pixels[i * kRows + j] + c);
        squares[i % 2] = hn::MulAdd(column[i], column[i], squares[i % 2]);
      }
      EvaluateInput<kPoints>(column, values);
      HWY_UNROLL(8)
      for (int i = 0; i < kPoints; ++i) half[i][j] = values[i];
    }
    energy = hn::MulAdd(hn::Add(squares[0], squares[1]), lanes.Load(shares + c), energy);
    float* to = spectrum + c;
    HWY_UNROLL(8)
    for (int i = 0; i < kPoints; ++i) {
      Floats values[kPoints] = {half[i][0]};
      if constexpr (k2d) EvaluateInput<kPoints>(half[i], values);
      HWY_UNROLL(8)
      for (int j = 0; j < kRows; ++j, to += stride) hn::Store(values[j], kFloats, to);
    }
  });
  return hn::ReduceSum(kFloats, energy);
}

template <int kPoints, int kTaps, bool k2d>
void TransformFilter(const float* const* taps, int64_t count, int pair, float* to, int64_t stride) {
  // The values at 0 and at infinity are the first row and the last.
  for (int row = 0; row < (k2d ? 2 : 1) && pair == 0; ++row, to += kPoints * stride) {
    std::array<const float*, kTaps> from{};
    std::copy_n(taps + ptrdiff_t{row} * (kTaps - 1) * kTaps, kTaps, from.begin());
    for (int64_t at = 0; at < count; at += kLanes) {
      Floats values[kTaps];
      HWY_UNROLL(8)
      for (int j = 0; j < kTaps; ++j) values[j] = hn::Load(kFloats, from[j] + at);
      StoreRowOfFilter<kPoints, kTaps>(values, to + at, stride);
    }
  }
  if constexpr (k2d) {
    if (pair == 0) return;
    Floats powers[kTaps];
    PowersOfRoot<kPoints, kTaps>(pair - 1, powers);
    std::array<const float*, size_t{kTaps} * kTaps> from{};
    std::copy_n(taps, from.size(), from.begin());
    for (int64_t at = 0; at < count; at += kLanes) {
      Floats plus[kTaps];
      Floats minus[kTaps];
      HWY_UNROLL(8)
      for (int j = 0; j < kTaps; ++j) {
        Floats column[kTaps];
        HWY_UNROLL(8)
        for (int i = 0; i < kTaps; ++i) {
          column[i] = hn::Load(kFloats, from[i * kTaps + j] + at);
          // These are more streams than the hardware prefetcher follows.
          __builtin_prefetch(from[i * kTaps + j] + at + kPrefetchDistance, 0, 2);
        }
        EvaluateTaps<kTaps>(column, powers, plus[j], minus[j]);
      }
      StoreRowOfFilter<kPoints, kTaps>(plus, to + at, stride);
      StoreRowOfFilter<kPoints, kTaps>(minus, to + at + kPoints * stride, stride);
    }
  }
}

// Returns NaN in the lanes in which an output is not finite, and otherwise 0.
template <int kPoints, int kOutputs, bool k2d, typename Lanes>
HWY_INLINE Floats TransformOutput(const float* from, int64_t stride, const OutputTiles& to,
                                  OutputTile tile, int64_t channel, Lanes lanes) {
  Floats half[k2d ? kOutputs : 1][kPoints];
  HWY_UNROLL(8)
  for (int j = 0; j < kPoints; ++j, from += stride) {
    if constexpr (k2d) {
      Floats column[kPoints];
      Floats y[kOutputs];
      const float* at = from;
      HWY_UNROLL(8)
      for (int i = 0; i < kPoints; ++i, at += kPoints * stride) column[i] = hn::Load(kFloats, at);
      Interpolate<kPoints, kOutputs>(column, y);
      HWY_UNROLL(8)
      for (int i = 0; i < kOutputs; ++i) half[i][j] = y[i];
    } else {
      half[0][j] = hn::Load(kFloats, from);
    }
  }
  const Floats bias = hn::LoadU(kFloats, to.bias + channel);
  Floats total = Splat(0);
  for (int i = 0; i < (k2d ? tile.rows : 1); ++i) {
    Floats y[kOutputs];
    Interpolate<kPoints, kOutputs>(half[i], y);
    const int64_t first = tile.offset + i * to.row_step + channel;
    Floats sum = Splat(0);
    HWY_UNROLL(8)
    for (int j = 0; j < kOutputs; ++j) {
      sum = j == 0 ? y[j] : hn::Add(sum, y[j]);
      y[j] = hn::Add(y[j], bias);
      if (to.out.residual != nullptr && j < tile.columns)
        y[j] = hn::Add(y[j], lanes.Load(to.out.residual + first + j * to.column_step));
    }
    total = hn::MulAdd(sum, Splat(0), total);
    ApplyToTile<kOutputs>(to.out.epilogue, y);
    HWY_UNROLL(8)
    for (int j = 0; j < kOutputs; ++j) {
      if (j < tile.columns) lanes.Store(y[j], to.out.data + first + j * to.column_step);
    }
  }
  return total;
}

template <int kPoints, int kOutputs, bool k2d>
bool TransformOutputs(const float* from, int64_t stride, int64_t tile_stride,
                      const OutputTiles& tiles) {
  const OutputTiles to = tiles;  // So that no store can change it.
  Floats poison = Splat(0);
  for (const OutputTile tile : to.tiles) {
    ForEachVector(to.channels, [&](int64_t c, auto lanes) HWY_ATTR {
      poison = hn::Add(
          poison, TransformOutput<kPoints, kOutputs, k2d>(from + c, stride, to, tile, c, lanes));
    });
    from += tile_stride;
  }
  return hn::AllFalse(kFloats, hn::IsNaN(poison));
}

// NOLINTEND(modernize-avoid-c-arrays)

template <TileForm kForm, bool k2d>
constexpr Transforms kTransforms = {TransformInput<kForm.points(), k2d>,
                                    TransformFilter<kForm.points(), kForm.taps, k2d>,
                                    TransformOutputs<kForm.points(), kForm.outputs, k2d>};

Transforms TransformsFor(TileForm form, bool is_2d) {
  if (form == kF52) return is_2d ? kTransforms<kF52, true> : kTransforms<kF52, false>;
  if (form == kF43) return is_2d ? kTransforms<kF43, true> : kTransforms<kF43, false>;
  return is_2d ? kTransforms<kF45, true> : kTransforms<kF45, false>;
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(TransformsFor);

}  // namespace

Transforms Transforms::Of(const Tiling& tiling) {
  return HWY_DYNAMIC_DISPATCH(TransformsFor)(tiling.form(), tiling.is_2d());
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
