#include <algorithm>

#include "proa/phi/kernels/cpu/attention/head.h"
#include "proa/phi/kernels/cpu/norm/softmax.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/attention/one_query.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// This many values stay in the first-level cache while each vector of features is summed.
constexpr int64_t kBlockKeys = 32;

void ScoreKeys(const Head& head, const float* query, int64_t keys, float* scores) {
  for (int64_t key = 0; key < keys; ++key) {
    Floats sum = Splat(0);
    ForEachVector(head.sizes.depth, [&, row = head.key[key]](int64_t i, auto lanes) HWY_ATTR {
      sum = hn::MulAdd(lanes.Load(query + i), lanes.Load(row + i), sum);
    });
    scores[key] = hn::ReduceSum(kFloats, sum) * head.scale;
  }
}

void SumValues(const Head& head, const float* weights, int64_t keys, float* out) {
  std::fill_n(out, head.sizes.features, 0.0F);
  for (int64_t first = 0; first < keys; first += kBlockKeys) {
    const int64_t end = std::min(first + kBlockKeys, keys);
    ForEachVector(head.sizes.features, [&](int64_t i, auto lanes) HWY_ATTR {
      const auto add = [&](int64_t key, Floats sum) HWY_ATTR {
        return hn::MulAdd(Splat(weights[key]), lanes.Load(head.value[key] + i), sum);
      };
      Floats even = Splat(0);  // Two chains, which halves the latency.
      Floats odd = Splat(0);
      for (int64_t key = first; key < end; key += 2) {
        even = add(key, even);
        if (key + 1 < end) odd = add(key + 1, odd);
      }
      lanes.Store(hn::Add(lanes.Load(out + i), hn::Add(even, odd)), out + i);
    });
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(ScoreKeys);
HWY_EXPORT(SumValues);

}  // namespace

void AttendToOneQuery(const Head& head, int64_t query, float* scores) {
  const int64_t keys = head.causal ? std::min(head.sizes.keys, query + 1) : head.sizes.keys;
  HWY_DYNAMIC_DISPATCH(ScoreKeys)(head, head.query[query], keys, scores);
  for (int64_t key = 0; key < keys && head.has_mask(); ++key) {
    if (head.added.data != nullptr) {
      scores[key] += head.added[query][key * head.mask_step];
    } else if (!head.seen[query][key * head.mask_step]) {
      scores[key] = head.hidden;
    }
  }
  SoftmaxOfRows(scores, 1, keys, scores);
  HWY_DYNAMIC_DISPATCH(SumValues)(head, scores, keys, head.out[query]);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
