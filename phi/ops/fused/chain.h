// A short program of elementwise steps: the body of fused_elementwise, and the epilogue of the
// other fused ops.
//
// It works on registers. The first hold the inputs, each step fills the next, and the last step's
// is the result; a chain with no steps gives its first input. As text, with two inputs:
//
//   add $0 $1; affine $2 0.5 -1; relu $3
//
// The text has the fewest inputs with which no step reads a register before it is filled, unless it
// starts with their count, as in "3: relu $1".
//
// Registers hold float32. An input may also be bfloat16 or uint8, and the result is one of those if
// the last step narrows to it.

#ifndef PROA_PHI_OPS_FUSED_CHAIN_H_
#define PROA_PHI_OPS_FUSED_CHAIN_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proa/phi/core/op.h"

namespace proa::phi {

struct Chain {
  // Each means what the op of its name does, NaN and infinity included.
  enum class Opcode : uint8_t {
    // Of registers a and b.
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kMaximum,
    kMinimum,
    kPrelu,  // a > 0 ? a : a * b
    // Of register a, alpha and beta.
    kAffine,       // a * alpha + beta
    kClip,         // Between alpha and beta.
    kHardsigmoid,  // a * alpha + beta, between 0 and 1.
    kSoftplus,     // With alpha as its beta, and beta as its threshold.
    // Of register a and alpha.
    kLeakyRelu,
    kElu,
    kMish,
    // Of register a.
    kRelu,
    kHardswish,
    kSigmoid,
    kSwish,
    kTanh,
    kGelu,
    kGeluTanh,
    kAbs,
    kExp,
    kLog,
    kSqrt,
    kRsqrt,
    kErf,
    // The nearest value that the type holds, and of two the even one. A uint8 has 0 for NaN.
    kToBfloat16,
    kToUint8,
  };

  struct Step {
    bool binary() const { return opcode <= Opcode::kPrelu; }
    bool narrows() const { return opcode >= Opcode::kToBfloat16; }
    // Equal to the bit, as attributes are.
    friend bool operator==(const Step& x, const Step& y);

    Opcode opcode;
    int a = 0;
    int b = 0;
    float alpha = 0;
    float beta = 0;
  };

  // So that a kernel can keep every register in the first-level cache.
  static constexpr int kMaxInputs = 8;
  static constexpr int kMaxSteps = 24;

  static absl::StatusOr<Chain> Parse(std::string_view text);
  std::string ToString() const;
  size_t Hash() const;
  friend bool operator==(const Chain&, const Chain&) = default;

  // That it is within the limits, and that each step reads only registers that are filled. The
  // shape rules call this, so kernels trust their chains.
  absl::Status Check() const;

  int result() const { return steps.empty() ? 0 : inputs + static_cast<int>(steps.size()) - 1; }

  DType result_dtype() const {
    if (!steps.empty() && steps.back().opcode == Opcode::kToBfloat16) return DType::kBFloat16;
    return !steps.empty() && steps.back().opcode == Opcode::kToUint8 ? DType::kUint8
                                                                     : DType::kFloat32;
  }
  static constexpr bool Reads(DType dtype) {
    return dtype == DType::kFloat32 || dtype == DType::kBFloat16 || dtype == DType::kUint8;
  }

  int inputs = 1;
  std::vector<Step> steps;
};

// The chain that does what `op` does to floats, whose inputs are the op's first one or
// two; or nothing. `constant` gives the op's scalar input of that index, if it is a constant.
std::optional<Chain> ChainOf(const Op& op, absl::FunctionRef<std::optional<double>(int)> constant);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_FUSED_CHAIN_H_
