#ifndef PROA_PHI_KERNELS_CUDA_JOBS_ELEMENTWISE_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_ELEMENTWISE_H_

#include "proa/phi/core/generator.h"
#include "proa/phi/kernels/cuda/jobs/job.h"
#include "proa/phi/ops/fused/chain.h"

namespace proa::phi::cuda {

inline constexpr float kRootHalf = 0.70710678F;
inline constexpr float kRoot2OverPi = 0.79788456F;
inline constexpr float kGeluCubic = 0.044715F;

PROA_DEVICE inline float Softplus(float x, float threshold) {
  return x > threshold ? x : Max(x, 0.0F) + log1pf(expf(-fabsf(x)));
}

PROA_DEVICE inline float Apply(const Chain::Step& step, float a, float b) {
  using Opcode = Chain::Opcode;
  // clang-format off
  switch (step.opcode) {
    case Opcode::kAdd: return a + b;
    case Opcode::kSubtract: return a - b;
    case Opcode::kMultiply: return a * b;
    case Opcode::kDivide: return a / b;
    case Opcode::kMaximum: return Max(a, b);
    case Opcode::kMinimum: return Min(a, b);
    case Opcode::kPrelu: return a > 0 ? a : a * b;
    case Opcode::kAffine: return fmaf(a, step.alpha, step.beta);
    case Opcode::kClip: return Clamp(a, step.alpha, step.beta);
    case Opcode::kHardsigmoid: return Clamp(fmaf(a, step.alpha, step.beta), 0, 1);
    case Opcode::kLeakyRelu: return a > 0 ? a : a * step.alpha;
    case Opcode::kSoftplus: return Softplus(a * step.alpha, step.beta) / step.alpha;
    case Opcode::kElu: return a > 0 ? a : step.alpha * expm1f(a);
    case Opcode::kMish: return a * tanhf(Softplus(a, step.alpha));
    case Opcode::kRelu: return a < 0 ? 0 : a;
    case Opcode::kHardswish: return a * (Clamp(a + 3, 0, 6) / 6);
    case Opcode::kSigmoid: return Sigmoid(a);
    case Opcode::kSwish: return a / (1 + expf(-a));
    case Opcode::kTanh: return tanhf(a);
    case Opcode::kGelu: return a / 2 * erfcf(-a * kRootHalf);
    case Opcode::kGeluTanh: return a / 2 * (1 + tanhf(kRoot2OverPi * (a + kGeluCubic * a * a * a)));
    case Opcode::kAbs: return fabsf(a);
    case Opcode::kExp: return expf(a);
    case Opcode::kSqrt: return sqrtf(a);
    case Opcode::kRsqrt: return 1 / sqrtf(a);
    case Opcode::kLog: return logf(a);
    case Opcode::kErf: return erff(a);
    case Opcode::kToBfloat16:
    case Opcode::kToUint8: break;  // No kernel accepts a chain that has these.
  }
  // clang-format on
  return a;
}

// A Chain with its inputs, and a bias that is added to the first of them.
struct BoundChain {
  static constexpr int kBias = 0;  // In the walk, where input i is i + 1.

  // The result at `index`. The caller gives the first input, unless `first` is null.
  PROA_DEVICE float At(int64_t index, const float* first = nullptr) const {
    const auto place = walk.At(index, 1 + input_count);
    float registers[Chain::kMaxInputs + Chain::kMaxSteps];
    registers[0] = first != nullptr ? *first : inputs[0][place.in[1]];
    if (bias) registers[0] += bias[place.in[kBias]];
    for (int i = 1; i < input_count; ++i) registers[i] = inputs[i][place.in[1 + i]];
    float result = registers[0];
    for (int i = 0; i < step_count; ++i) {
      result = registers[input_count + i] =
          Apply(steps[i], registers[steps[i].a], registers[steps[i].b]);
    }
    return result;
  }

  int input_count = 1;
  int step_count = 0;
  Walk<1 + Chain::kMaxInputs> walk;
  Floats bias;
  Floats inputs[Chain::kMaxInputs];
  Chain::Step steps[Chain::kMaxSteps] = {};
};

struct ChainJob {
  PROA_DEVICE void operator()(int64_t i) const { out[i] = chain.At(i); }

  int64_t count;
  BoundChain chain;
  Floats out;
};

// What no chain has a step for, of tensors of one shape.
struct FormulaJob {
  enum class Kind : uint8_t {
    kSin,
    kCos,
    kReciprocal,
    kPow,
    kReluGrad,
    kGeluGrad,
    kGeluTanhGrad,
  };

  PROA_DEVICE static float GeluTanhSlope(float x) {
    const float t = tanhf(kRoot2OverPi * x * (1 + kGeluCubic * x * x));
    return (1 + t + (1 - t * t) * x * kRoot2OverPi * (1 + 3 * kGeluCubic * x * x)) / 2;
  }

  PROA_DEVICE float Of(float a, float b) const {
    // clang-format off
    switch (kind) {
      case Kind::kSin: return sinf(a);
      case Kind::kCos: return cosf(a);
      case Kind::kReciprocal: return 1 / a;
      case Kind::kPow: return powf(a, exponent);
      case Kind::kReluGrad: return a > 0 ? b : 0;
      case Kind::kGeluGrad: return b * (erfcf(-a * kRootHalf) + a * kRoot2OverPi * expf(-a * a / 2)) / 2;
      case Kind::kGeluTanhGrad: return b * GeluTanhSlope(a);
    }
    // clang-format on
    return a;
  }

  PROA_DEVICE void operator()(int64_t i) const { out[i] = Of(x[i], y ? y[i] : 0); }

  int64_t count;
  Kind kind;
  Floats x, y, out;
  float exponent = 1;
};

// Of bool, int32, int64 or float32. Just one of the arrays is set.
struct Numbers {
  PROA_DEVICE int64_t Integer(int64_t i) const { return bools ? bools[i] : integers[i]; }
  PROA_DEVICE float Real(int64_t i) const {
    return floats ? floats[i] : static_cast<float>(Integer(i));
  }

  Array<bool> bools;
  Indices integers;
  Floats floats;
};

// Not from a float to an integer.
struct CastJob {
  PROA_DEVICE void operator()(int64_t i) const {
    if (out.floats) {
      out.floats[i] = x.Real(i);
    } else if (out.bools) {
      out.bools[i] = x.Real(i) != 0;
    } else if (out.integers.wide) {
      out.integers.wide[i] = x.Integer(i);
    } else {
      out.integers.narrow[i] = static_cast<int32_t>(x.Integer(i));
    }
  }

  int64_t count;
  Numbers x, out;
};

struct CompareJob {
  struct Answers {
    bool less, equal, greater, unordered;
  };

  template <typename T>
  PROA_DEVICE bool Of(T a, T b) const {
    return a < b    ? answers.less
           : a == b ? answers.equal
           : a > b  ? answers.greater
                    : answers.unordered;
  }

  PROA_DEVICE void operator()(int64_t i) const {
    const auto place = walk.At(i);
    const int64_t* in = place.in;
    out[i] =
        x.floats ? Of(x.floats[in[0]], y.floats[in[1]]) : Of(x.Integer(in[0]), y.Integer(in[1]));
  }

  int64_t count;
  Answers answers;
  Walk<2> walk;
  Numbers x, y;
  Array<bool> out;
};

struct WhereJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const auto place = walk.At(i);
    const int64_t* in = place.in;
    out[i] = condition[in[0]] ? x[in[1]] : y[in[2]];
  }

  int64_t count;
  Walk<3> walk;
  Array<bool> condition;
  Floats x, y, out;
};

// It draws the bits that the CPU does. With `given`, it applies that mask instead.
struct DropoutJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const auto bits = static_cast<uint32_t>(stream[i / 2] >> (i % 2 * 32));
    const bool kept = given ? given[i] != 0 : bits >= threshold;
    out[i] = kept ? x[i] * factor : 0;
    if (mask) mask[i] = kept ? 1 : 0;
  }

  int64_t count;
  RandomStream stream;
  uint64_t threshold;
  float factor;
  Floats x, out;
  Array<uint8_t> given, mask;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_ELEMENTWISE_H_
