// Brings one head of bfloat16 tensors into the form that a Head has, and its results back.

#ifndef PROA_PHI_KERNELS_CPU_ATTENTION_NARROW_HEAD_H_
#define PROA_PHI_KERNELS_CPU_ATTENTION_NARROW_HEAD_H_

#include <cstdint>

#include "proa/phi/core/half.h"
#include "proa/phi/kernels/cpu/attention/head.h"

namespace proa::phi::cpu {

class NarrowHead {
 public:
  struct Tensors {
    Head::Rows<const BFloat16> query, key, value;
    Head::Rows<BFloat16> out;
    int64_t depth;  // In elements.
  };

  static int64_t ScratchFloats(const HeadSizes& sizes, int64_t queries);
  NarrowHead(const HeadSizes& sizes, int64_t queries, float* scratch);

  // Points `head` at copies, as far as these queries need them.
  void Read(const Tensors& tensors, Interval queries, Head& head);
  void Write(const Tensors& tensors, Interval queries) const;

 private:
  HeadSizes sizes_;
  float* keys_;
  float* values_;
  float* queries_;
  float* results_;
  float* narrowed_;
  // What the copies are of.
  const BFloat16* key_ = nullptr;
  const BFloat16* value_ = nullptr;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_ATTENTION_NARROW_HEAD_H_
