#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "proa/phi/kernels/cpu/attention/head.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/attention/streaming.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): as Highway advises.

// A tile's sums take three quarters of the registers, and a block of scores a third of the
// first-level cache.
constexpr int kTileRows = 6;
constexpr int kMostVectors = kLanes >= 16 ? 4 : 2;
constexpr int64_t kBlockKeys = kLanes >= 16 ? 48 : 144;

constexpr float kLowest = -std::numeric_limits<float>::infinity();

// out = left * right + factors * out, where `right` and `out` have a column for each query. Both of
// attention's products have this form, with the keys or the transposed values on the left.
struct Product {
  const float* left;
  int64_t row_stride;
  int64_t depth_stride;
  int64_t depth;
  const float* right;
  const float* factors;  // One for each column; null for zeros.
  float* out;
};

template <typename Dot, int kRows, int kVectors>
HWY_NOINLINE void MultiplyTile(const Product& product, int64_t row) {
  Floats sums[kRows * kVectors];
  HWY_UNROLL(24)
  for (Floats& sum : sums) sum = Splat(0);
  const float* left = product.left + row * product.row_stride;
  const float* right = product.right;
  const int64_t row_stride = product.row_stride;
  const int64_t depth_stride = product.depth_stride;
  HWY_UNROLL(2)
  for (int64_t k = product.depth; k > 0; --k, left += depth_stride, right += kVectors * kLanes) {
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      const Floats a = SplatWord(left + r * row_stride);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v)
        Dot::Add(a, hn::Load(kFloats, right + v * kLanes), sums[r * kVectors + v]);
    }
  }
  float* out = product.out + row * kVectors * kLanes;
  if (const float* factors = product.factors) {
    HWY_UNROLL(24)
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i] = hn::MulAdd(hn::Load(kFloats, factors + i % kVectors * kLanes),
                           hn::Load(kFloats, out + i * kLanes), sums[i]);
    }
  }
  HWY_UNROLL(24)
  for (int i = 0; i < kRows * kVectors; ++i) hn::Store(sums[i], kFloats, out + i * kLanes);
}

template <typename Dot, int kVectors>
void Multiply(const Product& product, int64_t rows) {
  static constexpr std::array kTiles = {
      MultiplyTile<Dot, 1, kVectors>, MultiplyTile<Dot, 2, kVectors>,
      MultiplyTile<Dot, 3, kVectors>, MultiplyTile<Dot, 4, kVectors>,
      MultiplyTile<Dot, 5, kVectors>, MultiplyTile<Dot, 6, kVectors>};
  static_assert(kTiles.size() == kTileRows);
  // The last tiles share out what is left, since a small one is slow.
  for (int64_t row = 0, height = 0; row < rows; row += height) {
    const int64_t left = rows - row;
    height = left <= kTileRows ? left : left > int64_t{2} * kTileRows ? kTileRows : (left + 1) / 2;
    kTiles[height - 1](product, row);
  }
}

// The state of a block of queries. Each array has a row of kVectors for each of its items.
template <typename Dot, int kVectors>
class QueryBlock {
 public:
  static constexpr bool kIsNarrow = !std::is_same_v<Dot, FloatDot>;
  static constexpr int64_t kWidth = kVectors * kLanes;

  QueryBlock(const Head& head, Interval queries, float* scratch)
      : head_(head),
        queries_(queries),
        scaled_(scratch),
        sums_(scaled_ + head.sizes.depth * kWidth),
        scores_(sums_ + head.sizes.features * kWidth),
        mask_(scores_ + kBlockKeys * kWidth),
        mask_rows_(mask_ + kBlockKeys * kWidth) {
    const int64_t depth = head.sizes.depth;
    if (queries.size() < kWidth) {
      std::fill_n(scaled_, depth * kWidth, 0.0F);
      if (head.has_mask()) std::fill_n(mask_, kBlockKeys * kWidth, 0.0F);
    }
    TransposeMatrix(head.query[queries.begin], head.query.stride, scaled_, kWidth, depth,
                    queries.size());
    if (!kIsNarrow) Scale(scaled_, sums_);
    greatest_.fill(kLowest);
  }

  void Attend(Interval keys) {
    const HeadSizes& sizes = head_.sizes;
    Multiply<Dot, kVectors>(
        {head_.key[keys.begin], head_.key.stride, 1, sizes.depth, scaled_, nullptr, scores_},
        keys.size());
    if (kIsNarrow) Scale(scores_, scores_ + keys.size() * kWidth);
    if (head_.has_mask()) Mask(keys);
    if (head_.causal) HideLaterKeys(keys);
    Exponentiate(keys.size());
    const Interval words = kIsNarrow ? PairWeights(keys) : keys;
    Multiply<Dot, kVectors>({head_.value[words.begin], 1, head_.value.stride, words.size(), scores_,
                             keys.begin == 0 ? nullptr : factors_.data(), sums_},
                            sizes.features);
  }

  void Finish() const {
    for (int v = 0; v < kVectors; ++v) {
      const Floats factor = hn::Div(Splat(1), hn::Load(kFloats, &totals_[v * kLanes]));
      for (float* at = sums_ + v * kLanes; at < scores_; at += kWidth)
        hn::Store(hn::Mul(hn::Load(kFloats, at), factor), kFloats, at);
    }
    TransposeMatrix(sums_, kWidth, head_.out[queries_.begin], head_.out.stride, queries_.size(),
                    head_.sizes.features);
  }

 private:
  void Scale(float* begin, const float* end) const {
    for (float* at = begin; at < end; at += kLanes)
      hn::Store(hn::Mul(hn::Load(kFloats, at), Splat(head_.scale)), kFloats, at);
  }

  // Rounds the weights to bfloat16, and puts those of two keys in one word. Gives their rows.
  Interval PairWeights(Interval keys) const {
    // They are from 0 to 1, or the usual NaN, so adding half a unit overflows nothing.
    const auto rounded = [&](int64_t key, int64_t at) HWY_ATTR {
      if (key == keys.size()) return hn::Zero(kWords);
      return hn::Add(hn::BitCast(kWords, hn::Load(kFloats, scores_ + key * kWidth + at)),
                     hn::Set(kWords, 0x8000));
    };
    for (int64_t key = 0; key < keys.size(); key += 2) {
      for (int64_t at = 0; at < kWidth; at += kLanes) {
        const auto pair = hn::OrAnd(hn::ShiftRight<16>(rounded(key, at)), rounded(key + 1, at),
                                    hn::Set(kWords, 0xFFFF0000));
        hn::Store(hn::BitCast(kFloats, pair), kFloats, scores_ + key / 2 * kWidth + at);
      }
    }
    return {keys.begin / 2, (keys.end + 1) / 2};
  }

  // A bool becomes 0 or 1.
  float MaskAt(int64_t query, int64_t key) const {
    key *= head_.mask_step;
    return head_.added.data != nullptr ? head_.added[query][key]
                                       : static_cast<float>(head_.seen[query][key]);
  }

  // Lays the mask out as the scores are.
  void TransposeMask(Interval keys) const {
    if (head_.added.data != nullptr && head_.mask_step == 1) {
      return TransposeMatrix(head_.added[queries_.begin] + keys.begin, head_.added.stride, mask_,
                             kWidth, keys.size(), queries_.size());
    }
    for (int64_t i = 0; i < queries_.size(); ++i) {
      float* row = mask_rows_ + i * kBlockKeys;
      if (head_.mask_step == 0) {
        std::fill_n(row, keys.size(), MaskAt(queries_.begin + i, 0));
      } else {
        std::copy_n(head_.seen[queries_.begin + i] + keys.begin, keys.size(), row);
      }
    }
    TransposeMatrix(mask_rows_, kBlockKeys, mask_, kWidth, keys.size(), queries_.size());
  }

  void Mask(Interval keys) const {
    const bool is_by_key = head_.added.stride + head_.seen.stride == 0;
    const bool adds = head_.added.data != nullptr;
    const Floats hidden = Splat(head_.hidden);
    if (!is_by_key) TransposeMask(keys);
    for (int64_t key = 0; key < keys.size(); ++key) {
      const Floats of_key = Splat(is_by_key ? MaskAt(0, keys.begin + key) : 0);
      for (int64_t at = key * kWidth; at < (key + 1) * kWidth; at += kLanes) {
        const Floats mask = is_by_key ? of_key : hn::Load(kFloats, mask_ + at);
        const Floats score = hn::Load(kFloats, scores_ + at);
        hn::Store(
            adds ? hn::Add(score, mask) : hn::IfThenElse(hn::Eq(mask, Splat(0)), hidden, score),
            kFloats, scores_ + at);
      }
    }
  }

  void HideLaterKeys(Interval keys) const {
    for (int64_t key = std::max(keys.begin, queries_.begin); key < keys.end; ++key)
      std::fill_n(scores_ + (key - keys.begin) * kWidth, key - queries_.begin, kLowest);
  }

  // Turns the scores into weights, and finds the factors that bring earlier sums to their scale.
  void Exponentiate(int64_t keys) {
    const float* end = scores_ + keys * kWidth;
    Floats base[kVectors];
    Floats totals[kVectors];
    for (int v = 0; v < kVectors; ++v) base[v] = hn::Load(kFloats, &greatest_[v * kLanes]);
    for (const float* row = scores_; row < end; row += kWidth) {
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v)
        base[v] = AtLeast(base[v], hn::Load(kFloats, row + v * kLanes));
    }
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      const Floats before = hn::Load(kFloats, &greatest_[v * kLanes]);
      hn::Store(base[v], kFloats, &greatest_[v * kLanes]);
      // While all keys are hidden, their weights are 0 and not NaN.
      base[v] = hn::IfThenZeroElse(hn::Eq(base[v], Splat(kLowest)), base[v]);
      hn::Store(ExpOfNegative(hn::Sub(before, base[v])), kFloats, &factors_[v * kLanes]);
      totals[v] = Splat(0);
    }
    for (float* row = scores_; row < end; row += kWidth) {
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) {
        const Floats weight = ExpOfNegative(hn::Sub(hn::Load(kFloats, row + v * kLanes), base[v]));
        hn::Store(weight, kFloats, row + v * kLanes);
        totals[v] = hn::Add(totals[v], weight);
      }
    }
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      float* total = &totals_[v * kLanes];
      hn::Store(
          hn::MulAdd(hn::Load(kFloats, total), hn::Load(kFloats, &factors_[v * kLanes]), totals[v]),
          kFloats, total);
    }
  }

  using Row = std::array<float, kWidth>;

  alignas(64) Row greatest_{};  // Of the scores so far.
  alignas(64) Row totals_{};    // Of the weights so far.
  alignas(64) Row factors_{};
  const Head& head_;
  Interval queries_;
  float* scaled_;  // The queries.
  float* sums_;    // Of the weighted values.
  float* scores_;
  float* mask_;
  float* mask_rows_;  // With a row for each query instead.
};

// NOLINTEND(modernize-avoid-c-arrays)

template <typename Dot, int kVectors>
void Attend(const Head& head, Interval queries, float* scratch) {
  if constexpr (kVectors > 1) {
    if (queries.size() <= (kVectors - 1) * kLanes)
      return Attend<Dot, kVectors - 1>(head, queries, scratch);
  }
  QueryBlock<Dot, kVectors> block(head, queries, scratch);
  const int64_t keys = head.causal ? std::min(head.sizes.keys, queries.end) : head.sizes.keys;
  // Even blocks, in whole tiles, and so in whole words.
  static_assert(kTileRows % 2 == 0);
  const int64_t size = CeilDiv(CeilDiv(keys, CeilDiv(keys, kBlockKeys)), kTileRows) * kTileRows;
  for (int64_t key = 0; key < keys; key += size) block.Attend({key, std::min(key + size, keys)});
  block.Finish();
}

StreamingAttention Describe(DType dtype) {
  StreamingAttention best{kLanes, kMostVectors * kLanes, kBlockKeys,
                          Attend<FloatDot, kMostVectors>};
  if (dtype == DType::kBFloat16) {
    best.attend = WithBfloat16Dot([]<typename Dot>(Dot) { return &Attend<Dot, kMostVectors>; });
  }
  return best;
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Describe);

}  // namespace

StreamingAttention StreamingAttention::Best(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(Describe)(dtype);
}

int64_t StreamingAttention::ScratchFloats(const HeadSizes& sizes) const {
  return (sizes.depth + sizes.features + 3 * block_keys) * block_queries;
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
