// Elementwise work that is a constant scale and shift for each channel.

#ifndef PROA_PASSES_FUSE_AFFINE_H_
#define PROA_PASSES_FUSE_AFFINE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/passes/fuse/expression.h"

namespace proa::passes {

struct Affine {
  static Affine Identity(int64_t channels) {
    return {std::vector<float>(channels, 1), std::vector<float>(channels, 0)};
  }
  // Makes this one take the result of `first`.
  void Follow(const Affine& first);

  std::vector<float> scale;
  std::vector<float> shift;
};

// What `expression` does to its input x, whose `channels` lie along `axis`; or nothing, if it does
// more. With a negative axis, all channels must be treated alike.
std::optional<Affine> AffineOf(const Expression& expression, ir::Value x, int axis,
                               int64_t channels);

// The only input that is no constant, or null.
ir::Value SoleVariable(const Expression& expression);

}  // namespace proa::passes

#endif  // PROA_PASSES_FUSE_AFFINE_H_
