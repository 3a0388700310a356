// Recognizes attention in the many ways that models spell it.

#ifndef PROA_PASSES_FUSE_ATTENTION_MATCH_H_
#define PROA_PASSES_FUSE_ATTENTION_MATCH_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "proa/ir/core/program.h"

namespace proa::passes {

// A query, key or value, as a tensor that the program has already.
struct HeadsSource {
  ir::Value tensor;
  // An axis of size 1 along which the program repeats heads for several queries to share. It is to
  // be dropped first.
  std::optional<int64_t> repeated_axis;
  // Then this permutation gives [batch, length, heads, features]; or [batch, length, features].
  std::vector<int64_t> perm;
};

struct AttentionMask {
  ir::Value tensor;
  // If given, the program applies the mask to the scores after reshaping them to this value's
  // shape.
  ir::Value reshaped_scores;
};

// softmax(scale * query @ key + masks) @ value.
struct AttentionMatch {
  HeadsSource query;
  HeadsSource key;
  HeadsSource value;
  ir::Value scores;  // What the softmax reads.
  float scale = 1;
  bool causal = false;
  // Any number that are added; or one of bools, which replaces some scores by `hidden`.
  std::vector<AttentionMask> masks;
  bool mask_hides = false;  // Whether that one is true for those, and not for the others.
  float hidden = 0;
};

// `out` has rank 4, or rank 3 for a single head. All that lies between has no other reader.
std::optional<AttentionMatch> MatchAttention(ir::Value out);

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_ATTENTION_MATCH_H_
