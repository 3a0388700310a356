// Chooses how a channels-last convolution with a constant filter runs.

#ifndef PROA_PHI_KERNELS_CPU_CONV_CONV_METHOD_H_
#define PROA_PHI_KERNELS_CPU_CONV_CONV_METHOD_H_

#include <cstdint>
#include <optional>

#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/op_views/conv_op.h"

namespace proa::phi::cpu {

// A method decides how the filter is packed, so it is chosen before any shape is known.
enum class ConvMethod : uint8_t {
  kDirect,  // Binding may find it pointwise, or faster by Winograd's algorithm.
  kDepthwise,
  kNarrowGroups,
  kTiledDeconv,
  kNarrowTiledDeconv,
};

// What every stage of a block needs. `filter` is the op's constant filter, or undefined.
bool IsPackable(const ConvOp& op, const Tensor& filter, const PrepareArgs& args);

// These are for a convolution that is not transposed. One with a single channel can be all three.
// The first is whether the direct sums can take its input in pieces.
bool IsDirect(const ConvSpec& spec);
bool IsDepthwise(const ConvSpec& spec, const Tensor& filter);
// A direct convolution that maps each pixel to one of its own.
bool IsPointwise(const ConvSpec& spec, const Tensor& filter);

// For one of the five convolution ops. Nothing if no method takes it.
std::optional<ConvMethod> MethodFor(const ConvOp& op, const PrepareArgs& args);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_CONV_METHOD_H_
