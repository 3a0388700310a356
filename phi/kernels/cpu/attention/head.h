// One head of attention, in the two ways to compute it. Neither holds more than a block of scores.

#ifndef PROA_PHI_KERNELS_CPU_ATTENTION_HEAD_H_
#define PROA_PHI_KERNELS_CPU_ATTENTION_HEAD_H_

#include <cstdint>

#include "proa/phi/core/dtype.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi::cpu {

struct HeadSizes {
  int64_t keys;
  int64_t depth;     // Of a query and a key, in words.
  int64_t features;  // Of a value.
};

// A view.
struct Head {
  template <typename T>
  struct Rows {
    T* operator[](int64_t row) const { return data + row * stride; }

    T* data = nullptr;
    int64_t stride = 0;
  };

  bool has_mask() const { return added.data != nullptr || seen.data != nullptr; }

  HeadSizes sizes;
  // In words (simd/dot-inl.h). Those of bfloat16 values hold one feature of two neighbouring keys,
  // so that there are half as many rows.
  Rows<const float> query;
  Rows<const float> key;
  Rows<const float> value;
  Rows<float> out;
  float scale;
  bool causal;
  // At most one mask is given. It has a row for each query, which may all be the same one.
  Rows<const float> added;
  Rows<const bool> seen;
  int64_t mask_step = 0;  // From one key to the next: 1, or 0 if the mask broadcasts.
  float hidden = 0;       // The score of a key that is not seen.
};

// Streams the keys past a block of queries, which lie across the vectors. So nothing is packed but
// the queries, a head of any size fills the vectors, and softmax needs no sum across lanes. The
// sums so far are rescaled whenever a greater score turns up.
struct StreamingAttention {
  // For the instruction set that is best now. The heads are of float32 or bfloat16.
  static StreamingAttention Best(DType dtype);

  int64_t ScratchFloats(const HeadSizes& sizes) const;

  int64_t lanes;
  int64_t block_queries;
  int64_t block_keys;
  // For at most block_queries of them. `scratch` is aligned.
  void (*attend)(const Head& head, Interval queries, float* scratch);
};

// For too few queries to fill a vector, as in decoding: the features lie across the vectors
// instead. `scores` has room for one for each key.
void AttendToOneQuery(const Head& head, int64_t query, float* scores);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_ATTENTION_HEAD_H_
