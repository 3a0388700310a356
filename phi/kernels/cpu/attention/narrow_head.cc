#include "proa/phi/kernels/cpu/attention/narrow_head.h"

#include <cstddef>
#include <utility>

#include "proa/phi/kernels/cpu/simd/convert.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/kernels/cpu/simd/interleave.h"

namespace proa::phi::cpu {
namespace {

constexpr int64_t kHalf = sizeof(BFloat16);
constexpr int64_t kWord = sizeof(float);

int64_t ValueWords(const HeadSizes& sizes) {
  return (sizes.keys + 1) / 2 * sizes.features + kInterleaveSlack;
}

const std::byte* BytesAt(const void* data) { return static_cast<const std::byte*>(data); }

}  // namespace

int64_t NarrowHead::ScratchFloats(const HeadSizes& sizes, int64_t queries) {
  return (sizes.keys + queries) * sizes.depth + ValueWords(sizes) + 2 * queries * sizes.features;
}

NarrowHead::NarrowHead(const HeadSizes& sizes, int64_t queries, float* scratch)
    : sizes_(sizes),
      keys_(scratch),
      values_(keys_ + sizes.keys * sizes.depth),
      queries_(values_ + ValueWords(sizes)),
      results_(queries_ + queries * sizes.depth),
      narrowed_(results_ + queries * sizes.features) {}

void NarrowHead::Read(const Tensors& tensors, Interval queries, Head& head) {
  const int64_t words = sizes_.depth;
  const auto copy = [&](Head::Rows<const BFloat16> from, Interval rows, float* to) {
    for (int64_t row = rows.begin; tensors.depth % 2 == 1 && row < rows.end; ++row)
      to[(row + 1) * words - 1] = 0;
    CopyRows(BytesAt(from[rows.begin]), from.stride * kHalf,
             reinterpret_cast<std::byte*>(to + rows.begin * words), words * kWord, rows.size(),
             tensors.depth * kHalf);
  };
  copy(tensors.query, queries, queries_);
  if (std::exchange(key_, tensors.key.data) != tensors.key.data)
    copy(tensors.key, {0, sizes_.keys}, keys_);
  if (const auto& value = tensors.value; std::exchange(value_, value.data) != value.data) {
    const int64_t pairs = sizes_.keys / 2;
    if (pairs > 0) {
      InterleaveWords(DType::kBFloat16, 2, {BytesAt(value[0]), BytesAt(value[1])}, pairs,
                      sizes_.features, 2 * value.stride, values_);
    }
    if (sizes_.keys % 2 == 1) {
      InterleaveWords(DType::kBFloat16, 1, {BytesAt(value[2 * pairs])}, 1, sizes_.features, 0,
                      values_ + pairs * sizes_.features);
    }
  }
  head.query = {queries_, words};
  head.key = {keys_, words};
  head.value = {values_, sizes_.features};
  head.out = {results_, sizes_.features};
}

void NarrowHead::Write(const Tensors& tensors, Interval queries) const {
  const int64_t features = sizes_.features;
  Narrow(results_ + queries.begin * features, queries.size() * features, DType::kBFloat16,
         narrowed_);
  CopyRows(BytesAt(narrowed_), features * kHalf,
           reinterpret_cast<std::byte*>(tensors.out[queries.begin]), tensors.out.stride * kHalf,
           queries.size(), features * kHalf);
}

}  // namespace proa::phi::cpu
