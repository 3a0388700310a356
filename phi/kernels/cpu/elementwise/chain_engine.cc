#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "absl/log/absl_check.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/elementwise/chain_engine.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// 2 KiB, so that the registers of a usual chain take a third of the first-level cache.
constexpr int64_t kBlock = 512;

// Each value that is live beside another needs a later step to combine them.
constexpr int kMaxTemporaries = Chain::kMaxSteps / 2 + 1;

// It writes whole vectors, and so up to a vector too much.
HWY_INLINE void FillPadded(float value, int64_t count, float* to) {
  for (int64_t i = 0; i < count; i += kLanes) hn::StoreU(Splat(value), kFloats, to + i);
}

// Presents one input as if it were float32 and had the output's shape, a block at a time.
class Reader {
 public:
  void Start(const ChainEngine::Input& input, const void* data) {
    walk_ = input.walk;
    dtype_ = input.dtype;
    data_ = data;
    unrolled_ = kNone;
  }

  // The elements for the output's [position, position + count). No block is longer than the first.
  HWY_INLINE const float* Read(int64_t position, int64_t count) {
    const ChainEngine::Axis inner = walk_[0];
    if (inner.stride != 0 && position + count <= inner.size) return Run(position, count);
    return ReadBroadcast(position, count);
  }

 private:
  static constexpr int64_t kNone = -1;

  const float* floats() const { return static_cast<const float*>(data_); }

  // It may write up to a vector too much.
  HWY_INLINE void CopyPadded(int64_t offset, int64_t count, float* to) const {
    if (dtype_ != DType::kFloat32)
      return Widen(static_cast<const std::byte*>(data_) + offset * BytesOf(dtype_), dtype_, count,
                   to);
    ForEachVector(count, [to, from = floats() + offset](int64_t i, auto lanes)
                             HWY_ATTR { hn::StoreU(lanes.Load(from + i), kFloats, to + i); });
  }

  float At(int64_t offset) const {
    if (dtype_ == DType::kFloat32) return floats()[offset];
    if (dtype_ == DType::kUint8) return static_cast<const uint8_t*>(data_)[offset];
    return static_cast<float>(static_cast<const BFloat16*>(data_)[offset]);
  }

  HWY_INLINE const float* Run(int64_t offset, int64_t count) {
    if (dtype_ == DType::kFloat32) return floats() + offset;
    unrolled_ = kNone;
    CopyPadded(offset, count, buffer_.data());
    return buffer_.data();
  }

  // A row is one pass along the innermost axis.
  int64_t OffsetOfRow(int64_t row) const {
    int64_t offset = 0;
    for (size_t i = 1; i < walk_.size() && row > 0; ++i) {
      offset += row % walk_[i].size * walk_[i].stride;
      row /= walk_[i].size;
    }
    return offset;
  }

  const float* ReadBroadcast(int64_t position, int64_t count) {
    const int64_t width = walk_[0].size;
    const int64_t row = position / width;
    const int64_t column = position % width;
    const int64_t offset = OffsetOfRow(row);
    if (column + count <= width) {
      return walk_[0].stride != 0 ? Run(offset + column, count) : Unroll(offset, 1, count);
    }
    const int64_t repeats = walk_[1].size - row % walk_[1].size;
    if (walk_[0].stride != 0 && width <= kBlock && column + count <= repeats * width) {
      return Unroll(offset, width, count) + column;
    }
    Gather(row, column, count);
    return buffer_.data();
  }

  // Repeats the pattern at `offset` until a block can start anywhere in its first copy.
  const float* Unroll(int64_t offset, int64_t period, int64_t count) {
    if (unrolled_ == offset) return buffer_.data();
    unrolled_ = offset;
    if (period == 1) {
      FillPadded(At(offset), count, buffer_.data());
    } else {
      for (int64_t i = 0; i < count + period - 1; i += period) {
        CopyPadded(offset, std::min(period, count + period - i), &buffer_[i]);
      }
    }
    return buffer_.data();
  }

  void Gather(int64_t row, int64_t column, int64_t count) {
    unrolled_ = kNone;
    const ChainEngine::Axis inner = walk_[0];
    const ChainEngine::Axis next = walk_[1];
    for (int64_t done = 0; done < count;) {
      const int64_t first = OffsetOfRow(row);
      const int64_t rows = next.size - row % next.size;
      for (int64_t i = 0; i < rows && done < count; ++i) {
        const int64_t length = std::min(inner.size - column, count - done);
        if (inner.stride == 0) {
          FillPadded(At(first + i * next.stride), length, &buffer_[done]);
        } else {
          CopyPadded(first + column, length, &buffer_[done]);
        }
        done += length;
        column = 0;
      }
      row += rows;
    }
  }

  alignas(64) std::array<float, 2 * kBlock + kLanes> buffer_;
  absl::Span<const ChainEngine::Axis> walk_;
  const void* data_;
  int64_t unrolled_;  // The offset of the pattern that the buffer holds, if any.
  DType dtype_;
};

struct Block {
  const float* a;
  const float* b;
  float* out;
  int64_t count;
};

template <Floats (*kFunction)(Floats, Floats)>
HWY_INLINE void MapBinary(Block block) {
  ForEachVector(block.count, [=](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(kFunction(lanes.Load(block.a + i), lanes.Load(block.b + i)), block.out + i);
  });
}

template <auto kFunction, typename... Parameters>
HWY_INLINE void Map(Block block, Parameters... parameters) {
  ForEachVector(block.count, [=](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(kFunction(lanes.Load(block.a + i), Splat(parameters)...), block.out + i);
  });
}

HWY_INLINE Floats Add(Floats a, Floats b) { return hn::Add(a, b); }
HWY_INLINE Floats Subtract(Floats a, Floats b) { return hn::Sub(a, b); }
HWY_INLINE Floats Multiply(Floats a, Floats b) { return hn::Mul(a, b); }
HWY_INLINE Floats Divide(Floats a, Floats b) { return hn::Div(a, b); }
HWY_INLINE Floats Affine(Floats x, Floats scale, Floats bias) { return hn::MulAdd(x, scale, bias); }
HWY_INLINE Floats Magnitude(Floats x) { return hn::Abs(x); }
HWY_INLINE Floats SquareRoot(Floats x) { return hn::Sqrt(x); }
HWY_INLINE Floats InverseRoot(Floats x) { return hn::Div(Splat(1), hn::Sqrt(x)); }

// For a step that narrows and is not the last.
void RoundTrip(Block block, DType dtype) {
  alignas(64) std::array<uint16_t, kBlock>
      narrow;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  Narrow(block.a, block.count, dtype, narrow.data());
  Widen(narrow.data(), dtype, block.count, block.out);
}

HWY_INLINE void Execute(const Chain::Step& step, Block block) {
  using enum Chain::Opcode;
  // clang-format off
  switch (step.opcode) {
    case kAdd: return MapBinary<Add>(block);
    case kSubtract: return MapBinary<Subtract>(block);
    case kMultiply: return MapBinary<Multiply>(block);
    case kDivide: return MapBinary<Divide>(block);
    case kMaximum: return MapBinary<Maximum>(block);
    case kMinimum: return MapBinary<Minimum>(block);
    case kPrelu: return MapBinary<Prelu>(block);
    case kAffine: return Map<Affine>(block, step.alpha, step.beta);
    case kClip: return Map<Clip>(block, step.alpha, step.beta);
    case kHardsigmoid: return Map<Hardsigmoid>(block, step.alpha, step.beta);
    case kLeakyRelu: return Map<Prelu>(block, step.alpha);
    case kSoftplus: return Map<Softplus>(block, step.alpha, step.beta);
    case kElu: return Map<Elu>(block, step.alpha);
    case kMish: return Map<Mish>(block, step.alpha);
    case kRelu: return Map<Relu>(block);
    case kHardswish: return Map<Hardswish>(block);
    case kSigmoid: return Map<Sigmoid>(block);
    case kSwish: return Map<Swish>(block);
    case kTanh: return Map<Tanh>(block);
    case kGelu: return Map<Gelu>(block);
    case kGeluTanh: return Map<GeluTanh>(block);
    case kAbs: return Map<Magnitude>(block);
    case kExp: return Map<Exp>(block);
    case kSqrt: return Map<SquareRoot>(block);
    case kRsqrt: return Map<InverseRoot>(block);
    case kLog: return Map<Log>(block);
    case kErf: return Map<Erf>(block);
    case kToBfloat16: return RoundTrip(block, DType::kBFloat16);
    case kToUint8: return RoundTrip(block, DType::kUint8);
  }
  // clang-format on
}

// `output` is at element `begin`. So is `band`, which if not null holds the first input.
void Interpret(const ChainEngine::Program& program, const void* const* inputs, const float* band,
               void* output, int64_t begin, int64_t end) {
  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): clearing these would cost more than a run.
  std::array<Reader, Chain::kMaxInputs> readers;
  alignas(64) std::array<std::array<float, kBlock>, kMaxTemporaries> temporaries;
  std::array<const float*, Chain::kMaxInputs + kMaxTemporaries> slots;
  // NOLINTEND(cppcoreguidelines-pro-type-member-init)
  const size_t first = program.inputs.size();
  for (size_t i = 0; i < first; ++i) readers[i].Start(program.inputs[i], inputs[i]);
  for (size_t i = 0; i < kMaxTemporaries; ++i) slots[first + i] = temporaries[i].data();

  const bool narrows = program.dtype != DType::kFloat32;
  for (int64_t position = begin; position < end; position += kBlock) {
    const int64_t count = std::min(kBlock, end - position);
    void* out = static_cast<std::byte*>(output) + (position - begin) * BytesOf(program.dtype);
    slots[0] = band != nullptr ? band + (position - begin) : readers[0].Read(position, count);
    for (size_t i = 1; i < first; ++i) slots[i] = readers[i].Read(position, count);
    for (const auto& [step, target] : program.instructions) {
      const bool stores = !narrows && &step == &program.instructions.back().step;
      float* to = stores ? static_cast<float*>(out) : temporaries[target - first].data();
      Execute(step, {slots[step.a], slots[step.b], to, count});
    }
    if (narrows) {
      Narrow(slots[program.result], count, program.dtype, out);
    } else if (program.instructions.empty() && slots[0] != out) {
      std::memcpy(out, slots[0], count * sizeof(float));
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(Interpret);

// Threads split the output at multiples of this, so that they share no cache line.
constexpr int64_t kUnit = 64;

ChainEngine::Walk WalkOf(absl::Span<const int64_t> input, absl::Span<const int64_t> output) {
  ABSL_CHECK(input.size() <= output.size());
  ChainEngine::Walk walk;
  int64_t stride = 1;
  for (size_t back = 1; back <= output.size(); ++back) {
    const int64_t size = output[output.size() - back];
    const int64_t own = back <= input.size() ? input[input.size() - back] : 1;
    ABSL_CHECK(own == size || own == 1);
    if (size == 1) continue;
    if (!walk.empty() && (walk.back().stride == 0) == (own == 1)) {
      walk.back().size *= size;
    } else {
      walk.push_back({size, own == 1 ? 0 : stride});
    }
    stride *= own;
  }
  while (walk.size() < 2) walk.push_back({1, 0});
  return walk;
}

// The last step that needs each register: -1 for none, and past the end for the result.
std::vector<int> LastUses(const Chain& chain) {
  const int steps = static_cast<int>(chain.steps.size());
  std::vector<int> last(chain.inputs + steps, -1);
  last[chain.result()] = steps;
  for (int i = steps - 1; i >= 0; --i) {
    if (last[chain.inputs + i] < 0) continue;
    const Chain::Step& step = chain.steps[i];
    last[step.a] = std::max(last[step.a], i);
    if (step.binary()) last[step.b] = std::max(last[step.b], i);
  }
  return last;
}

// Drops dead steps, and gives each other one the lowest temporary that is free.
std::vector<ChainEngine::Instruction> Compile(const Chain& chain) {
  const std::vector<int> last_use = LastUses(chain);
  std::vector<int> slot_of(last_use.size());
  for (int i = 0; i < chain.inputs; ++i) slot_of[i] = i;
  std::array<int, Chain::kMaxSteps> free_from{};
  std::vector<ChainEngine::Instruction> program;
  for (int i = 0; i < std::ssize(chain.steps); ++i) {
    const int result = chain.inputs + i;
    if (last_use[result] < 0) continue;
    Chain::Step step = chain.steps[i];
    step.a = slot_of[step.a];
    step.b = step.binary() ? slot_of[step.b] : step.a;
    int temporary = 0;
    while (free_from[temporary] > i) ++temporary;
    free_from[temporary] = last_use[result];
    slot_of[result] = chain.inputs + temporary;
    program.push_back({step, slot_of[result]});
  }
  return program;
}

// In additions.
int64_t CostOf(const Chain::Step& step) {
  return step.opcode >= Chain::Opcode::kSigmoid && step.opcode != Chain::Opcode::kAbs ? 6 : 1;
}

}  // namespace

ChainEngine::ChainEngine(const Chain& chain, absl::Span<const Shape> input_shapes,
                         absl::Span<const int64_t> output_shape,
                         absl::Span<const DType> input_dtypes)
    : program_{.instructions = Compile(chain), .dtype = chain.result_dtype()},
      size_(Product(output_shape)) {
  ABSL_CHECK(std::ssize(input_shapes) == chain.inputs && chain.inputs <= Chain::kMaxInputs &&
             chain.steps.size() <= Chain::kMaxSteps);
  if (program_.dtype != DType::kFloat32) {
    program_.result = program_.instructions.back().step.a;
    program_.instructions.pop_back();
  }
  for (size_t i = 0; i < input_shapes.size(); ++i) {
    program_.inputs.push_back({WalkOf(input_shapes[i], output_shape),
                               i < input_dtypes.size() ? input_dtypes[i] : DType::kFloat32});
  }
  int64_t cost = chain.inputs;
  for (const Instruction& instruction : program_.instructions) cost += CostOf(instruction.step);
  grain_ = GrainFor(kUnit * cost);
}

void ChainEngine::Run(absl::Span<const void* const> inputs, void* out, Team& team) const {
  team.ParallelFor(CeilDiv(size_, kUnit), grain_, [&](int64_t begin, int64_t end, int) {
    HWY_DYNAMIC_DISPATCH(Interpret)(
        program_, inputs.data(), /*band=*/nullptr,
        static_cast<std::byte*>(out) + begin * kUnit * BytesOf(program_.dtype), begin * kUnit,
        std::min(end * kUnit, size_));
  });
}

void ChainEngine::RunOnBand(absl::Span<const void* const> inputs, const float* band, void* out,
                            int64_t begin, int64_t end) const {
  ABSL_DCHECK(inputs.size() >= program_.inputs.size() && begin >= 0 && end <= size_);
  HWY_DYNAMIC_DISPATCH(Interpret)(program_, inputs.data(), band, out, begin, end);
}

size_t ChainEngine::retained_bytes() const {
  return sizeof(*this) + program_.inputs.capacity() * sizeof(Input) +
         program_.instructions.capacity() * sizeof(Instruction);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
