#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "proa/phi/core/generator.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/random/distributions.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/ops/random_ops.h"

namespace proa::phi::reference {
namespace {

// Threads divide a tensor by blocks, whose random bits fit the first-level cache.
constexpr int64_t kBlock = 512;
constexpr int64_t kBlocksPerTask = 8;

void ForEachBlock(const KernelArgs& args, absl::FunctionRef<void(int64_t, int64_t)> visit) {
  const int64_t count = args.outputs[0].numel();
  args.team.ParallelFor((count + kBlock - 1) / kBlock, kBlocksPerTask,
                        [&](int64_t begin, int64_t end, int) {
                          for (int64_t block = begin; block < end; ++block) {
                            visit(block * kBlock, std::min(kBlock, count - block * kBlock));
                          }
                        });
}

template <typename T, typename Element>
absl::Status Generate(const KernelArgs& args, Element element) {
  T* out = args.outputs[0].as<T>();
  ForEachBlock(args, [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) out[i] = static_cast<T>(element(i));
  });
  return absl::OkStatus();
}

// 32 bits for each element of a block.
std::array<uint32_t, kBlock> BitsOf(RandomStream stream, int64_t first, int64_t count) {
  std::array<uint32_t, kBlock> bits;
  for (int64_t i = 0; i < count; i += 2) {
    const uint64_t pair = stream[(first + i) >> 1];
    std::memcpy(&bits[i], &pair, sizeof(pair));
  }
  return bits;
}

RandomStream StreamOf(int32_t seed) {
  return seed == 0 ? Generator::Global().Draw() : RandomStream(seed);
}

template <typename T>
absl::Status UniformOf(const UniformAttrs& attrs, const KernelArgs& args) {
  const T low = args.inputs[UniformAttrs::kMin].ScalarAt(0).as<T>();
  const T high = args.inputs[UniformAttrs::kMax].ScalarAt(0).as<T>();
  const T width = high - low;
  if (!(width >= 0) || std::isinf(width)) {
    return Invalid("min must be at most max, and their distance finite, but they are ", low,
                   " and ", high);
  }
  const T most = std::nextafter(high, low);  // Rounding could give `high` itself.
  const RandomStream stream = StreamOf(attrs.seed);
  if constexpr (std::is_same_v<T, double>) {
    return Generate<T>(args,
                       [=](int64_t i) { return std::min(low + width * stream.Fraction(i), most); });
  } else {
    T* out = args.outputs[0].as<T>();
    ForEachBlock(args, [=](int64_t first, int64_t count) {
      const auto bits = BitsOf(stream, first, count);
      for (int64_t i = 0; i < count; ++i) {
        const T fraction = static_cast<T>(static_cast<int32_t>(bits[i] >> 8)) * 0x1p-24F;
        out[first + i] = std::min(low + width * fraction, most);
      }
    });
    return absl::OkStatus();
  }
}

absl::Status Uniform(const UniformAttrs& attrs, const KernelArgs& args) {
  return attrs.dtype == DType::kFloat32 ? UniformOf<float>(attrs, args)
                                        : UniformOf<double>(attrs, args);
}

// Two standard normal numbers from positions `at` and `at + 1`, by Box and Muller's transform.
template <typename T>
std::array<T, 2> NormalPair(RandomStream stream, int64_t at) {
  const T radius = std::sqrt(-2 * std::log(static_cast<T>(1 - stream.Fraction(at))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * stream.Fraction(at + 1));
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

template <typename T>
absl::Status GaussianOf(const GaussianAttrs& attrs, const KernelArgs& args) {
  const RandomStream stream = StreamOf(attrs.seed);
  T* out = args.outputs[0].as<T>();
  ForEachBlock(args, [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; i += 2) {
      const auto [one, other] = NormalPair<T>(stream, i);
      out[i] = static_cast<T>(attrs.mean + attrs.std * one);
      if (i + 1 < first + count) out[i + 1] = static_cast<T>(attrs.mean + attrs.std * other);
    }
  });
  return absl::OkStatus();
}

absl::Status Gaussian(const GaussianAttrs& attrs, const KernelArgs& args) {
  return attrs.dtype == DType::kFloat32 ? GaussianOf<float>(attrs, args)
                                        : GaussianOf<double>(attrs, args);
}

// A standard normal number from `low` to `high`, by rejection (Robert, 1995). The proposal is
// chosen so that a third or more are accepted, wherever the interval lies.
double TruncatedNormal(RandomStream stream, double low, double high) {
  if (high <= 0) return -TruncatedNormal(stream, -high, -low);
  const double width = high - low;
  for (int64_t at = 0;; at += 2) {
    if (low <= 0 && width > 2.5) {
      for (const double z : NormalPair<double>(stream, at)) {
        if (z >= low && z <= high) return z;
      }
      continue;
    }
    const double u = stream.Fraction(at);
    const double allowance = -2 * std::log(1 - stream.Fraction(at + 1));
    if (low <= 0) {
      if (const double z = low + width * u; z * z <= allowance) return z;
    } else if (width * (high + low) <= 2) {
      if (const double step = width * u; step * (2 * low + step) <= allowance) return low + step;
    } else {
      const double rate = low / 2 + std::hypot(low / 2, 1);
      const double step = -std::log(1 - u) / rate;
      if (step <= width && (step - 1 / rate) * (step - 1 / rate) <= allowance) return low + step;
    }
  }
}

absl::Status TruncatedGaussian(const TruncatedGaussianRandomAttrs& attrs, const KernelArgs& args) {
  const RandomStream stream = StreamOf(attrs.seed);
  const double low = (attrs.a - attrs.mean) / attrs.std;
  const double high = (attrs.b - attrs.mean) / attrs.std;
  const auto element = [&](int64_t i) {
    return std::clamp(attrs.mean + attrs.std * TruncatedNormal(stream.Branch(i), low, high),
                      attrs.a, attrs.b);
  };
  return attrs.dtype == DType::kFloat32 ? Generate<float>(args, element)
                                        : Generate<double>(args, element);
}

absl::Status Randint(const RandintAttrs& attrs, const KernelArgs& args) {
  const RandomStream stream = Generator::Global().Draw();
  const auto low = static_cast<uint64_t>(attrs.low);
  const uint64_t width = static_cast<uint64_t>(attrs.high) - low;
  const auto element = [=](int64_t i) { return low + stream.Below(i, width); };
  return attrs.dtype == DType::kInt32 ? Generate<int32_t>(args, element)
                                      : Generate<int64_t>(args, element);
}

template <typename T>
void Permute(RandomStream stream, int64_t count, T* out) {
  for (int64_t i = 0; i < count; ++i) {
    out[i] = static_cast<T>(i);
    std::swap(out[i], out[stream.Below(i, i + 1)]);
  }
}

absl::Status Randperm(const RandpermAttrs& attrs, const KernelArgs& args) {
  ForEachType(NumberTypes{}, [&]<typename T>() {
    if (attrs.dtype != kDTypeOf<T>) return;
    Permute(Generator::Global().Draw(), attrs.n, args.outputs[0].as<T>());
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status Bernoulli(const BernoulliAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[0].as<const T>();
  for (int64_t i = 0, count = args.inputs[0].numel(); i < count; ++i) {
    if (!(x[i] >= 0 && x[i] <= 1)) {
      return Invalid("a probability must be from 0 to 1, but element ", i, " is ", x[i]);
    }
  }
  const RandomStream stream = Generator::Global().Draw();
  return Generate<T>(args, [=](int64_t i) { return stream.Fraction(i) < x[i]; });
}

// A category that can be drawn, with its weight.
using Category = std::pair<double, int64_t>;

void SampleWithReplacement(RandomStream stream, std::vector<Category>& categories,
                           absl::Span<int64_t> out) {
  // As shares of the largest, so that the sum is finite.
  const double largest = std::ranges::max(categories).first;
  double total = 0;
  for (Category& category : categories) category.first = total += category.first / largest;
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = std::ranges::upper_bound(categories.begin(), categories.end() - 1,
                                      stream.Fraction(i) * total, {}, &Category::first)
                 ->second;
  }
}

// Each category waits an exponential time at the rate of its weight, and the first ones win.
void SampleWithoutReplacement(RandomStream stream, std::vector<Category>& categories,
                              absl::Span<int64_t> out) {
  for (auto& [weight, index] : categories) {
    weight = std::log(-std::log(1 - stream.Fraction(index))) - std::log(weight);
  }
  std::ranges::partial_sort(categories, categories.begin() + std::ssize(out));
  for (size_t i = 0; i < out.size(); ++i) out[i] = categories[i].second;
}

template <typename T>
absl::Status Multinomial(const MultinomialAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[MultinomialAttrs::kX];
  const TensorView& out = args.outputs[0];
  const int64_t samples = out.dim(-1);
  const int64_t needed = attrs.replacement ? 1 : samples;
  const RandomStream stream = Generator::Global().Draw();
  std::vector<Category> categories;
  for (int64_t row = 0; row < out.numel() / samples; ++row) {
    categories.clear();
    for (int64_t i = 0; i < x.dim(-1); ++i) {
      const T weight = x.as<const T>()[row * x.dim(-1) + i];
      if (!(weight >= 0) || std::isinf(weight)) {
        return Invalid("a weight must be finite and not negative, but row ", row, " has ", weight);
      }
      if (weight > 0) categories.emplace_back(weight, i);
    }
    if (std::ssize(categories) < needed) {
      return Invalid("row ", row, " needs ", needed, " or more positive weights, but has ",
                     categories.size());
    }
    (attrs.replacement ? SampleWithReplacement : SampleWithoutReplacement)(
        stream.Branch(row), categories, absl::MakeSpan(out.as<int64_t>() + row * samples, samples));
  }
  return absl::OkStatus();
}

absl::StatusOr<double> ProbabilityOf(const TensorView& tensor) {
  const auto p = tensor.ScalarAt(0).as<double>();
  if (p >= 0 && p <= 1) return p;
  return Invalid("p must be from 0 to 1, but is ", p);
}

// What the elements that are kept are multiplied by.
template <typename Attrs>
double FactorOf(const Attrs& attrs, double p) {
  if (attrs.mode == "downgrade_in_infer") return attrs.is_test ? 1 - p : 1;
  return attrs.is_test || p == 1 ? 1 : 1 / (1 - p);
}

// On the bits, since a branch here would be mispredicted and a product would spread NaN.
template <typename T>
void ApplyMask(const T* x, const uint8_t* mask, T factor, int64_t count, T* out) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  for (int64_t i = 0; i < count; ++i) {
    out[i] = std::bit_cast<T>(std::bit_cast<Bits>(x[i] * factor) & -Bits{mask[i] != 0});
  }
}

RandomStream StreamOf(const DropoutAttrs& attrs, const TensorView* seed) {
  if (seed != nullptr && seed->numel() > 0) return RandomStream(seed->ScalarAt(0).as<int64_t>());
  return attrs.fix_seed ? RandomStream(attrs.seed) : Generator::Global().Draw();
}

template <typename T>
absl::Status Dropout(const DropoutAttrs& attrs, const KernelArgs& args) {
  using A = DropoutAttrs;
  PROA_ASSIGN_OR_RETURN(const double p, ProbabilityOf(args.inputs[A::kP]));
  const auto factor = static_cast<T>(FactorOf(attrs, p));
  const bool random = !attrs.is_test && p > 0 && p < 1;
  const RandomStream stream =
      random ? StreamOf(attrs, args.inputs.optional(A::kSeedTensor)) : RandomStream(0);
  const auto threshold = static_cast<uint32_t>(random ? p * 0x1p32 : 0);
  const T* x = args.inputs[A::kX].as<const T>();
  T* out = args.outputs[A::kOut].as<T>();
  auto* mask = args.outputs[A::kMask].as<uint8_t>();
  const bool keep_all = attrs.is_test || p == 0;
  ForEachBlock(args, [=](int64_t first, int64_t count) {
    std::array<uint8_t, kBlock> kept;
    if (random) {
      const auto bits = BitsOf(stream, first, count);
      for (int64_t i = 0; i < count; ++i) kept[i] = bits[i] >= threshold;
    } else {
      kept.fill(keep_all);
    }
    ApplyMask(x + first, kept.data(), factor, count, out + first);
    if (mask != nullptr) std::copy_n(kept.begin(), count, mask + first);
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status DropoutGrad(const DropoutGradAttrs& attrs, const KernelArgs& args) {
  using A = DropoutGradAttrs;
  PROA_ASSIGN_OR_RETURN(const double p, ProbabilityOf(args.inputs[A::kP]));
  const auto factor = static_cast<T>(FactorOf(attrs, p));
  const T* grad = args.inputs[A::kOutGrad].as<const T>();
  if (attrs.is_test) return Generate<T>(args, [=](int64_t i) { return grad[i] * factor; });
  ForEachBlock(args, [&](int64_t first, int64_t count) {
    ApplyMask(grad + first, args.inputs[A::kMask].as<const uint8_t>() + first, factor, count,
              args.outputs[0].as<T>() + first);
  });
  return absl::OkStatus();
}

void CopyRow(const TensorView& from, int64_t from_row, const TensorView& to, int64_t to_row) {
  const int64_t bytes = (to.rank() == 1 ? 1 : to.dim(-1)) * static_cast<int64_t>(SizeOf(to.dtype));
  std::copy_n(static_cast<const std::byte*>(from.data) + from_row * bytes, bytes,
              static_cast<std::byte*>(to.data) + to_row * bytes);
}

absl::Status ShuffleBatch(const ShuffleBatchAttrs& attrs, const KernelArgs& args) {
  using A = ShuffleBatchAttrs;
  const TensorView* seed = args.inputs.optional(A::kSeed);
  const RandomStream stream = seed != nullptr && seed->numel() > 0
                                  ? RandomStream(seed->ScalarAt(0).as<int64_t>())
                                  : Generator::Global().Draw().Branch(attrs.startup_seed);
  const int64_t rows = args.outputs[A::kShuffleIdx].numel();
  auto* order = args.outputs[A::kShuffleIdx].as<int64_t>();
  Permute(stream, rows, order);
  for (int64_t i = 0; i < rows; ++i) CopyRow(args.inputs[A::kX], order[i], args.outputs[0], i);
  *args.outputs[A::kSeedOut].as<int64_t>() = static_cast<int64_t>(stream[rows] >> 1);
  return absl::OkStatus();
}

absl::Status ShuffleBatchGrad(const ShuffleBatchGradAttrs& attrs, const KernelArgs& args) {
  using A = ShuffleBatchGradAttrs;
  const int64_t rows = args.inputs[A::kShuffleIdx].numel();
  const auto* order = args.inputs[A::kShuffleIdx].as<const int64_t>();
  std::vector<bool> written(rows);
  for (int64_t i = 0; i < rows; ++i) {
    if (order[i] < 0 || order[i] >= rows || written[order[i]]) {
      return Invalid("shuffle_idx must be a permutation, but element ", i, " is ", order[i]);
    }
    written[order[i]] = true;
    CopyRow(args.inputs[A::kOutGrad], i, args.outputs[0], order[i]);
  }
  return absl::OkStatus();
}

// Rounding may reach max. Such a value goes to the other end, whose share rounding has halved.
template <typename T>
void WrapAround(const KernelArgs& args) {
  const T low = args.inputs[UniformAttrs::kMin].ScalarAt(0).as<T>();
  const auto high = static_cast<float>(args.inputs[UniformAttrs::kMax].ScalarAt(0).as<T>());
  for (T& value : absl::MakeSpan(args.outputs[0].as<T>(), args.outputs[0].numel())) {
    if (static_cast<float>(value) >= high) value = low;
  }
}

// Halves are drawn in float32, and rounded.
template <OpAttrs Attrs, absl::Status (*kDraw)(const Attrs&, const KernelArgs&)>
absl::Status DrawFloats(const Attrs& attrs, const KernelArgs& args) {
  if (attrs.dtype == DType::kFloat32 || attrs.dtype == DType::kFloat64) return kDraw(attrs, args);
  Attrs wide = attrs;
  wide.dtype = DType::kFloat32;
  PROA_ASSIGN_OR_RETURN(const Tensor drawn, Tensor::Allocate(wide.dtype, args.outputs[0].shape));
  const TensorView view = drawn.view();
  PROA_RETURN_IF_ERROR(kDraw(wide, {{args.inputs, {args.outputs.arity(), &view}, args.team}}));
  StoreAll(view, args.outputs[0]);
  if constexpr (std::is_same_v<Attrs, UniformAttrs>) {
    attrs.dtype == DType::kFloat16 ? WrapAround<Float16>(args) : WrapAround<BFloat16>(args);
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterRandomKernels(KernelRegistry& registry) {
  registry.Add({}, DrawFloats<UniformAttrs, Uniform>);
  registry.Add({}, DrawFloats<GaussianAttrs, Gaussian>);
  registry.Add({}, DrawFloats<TruncatedGaussianRandomAttrs, TruncatedGaussian>);
  RegisterDistributionKernels(registry);
  registry.Add({}, Randint);
  registry.Add({}, Randperm);
  registry.Add({}, ShuffleBatch);
  registry.Add({}, ShuffleBatchGrad);
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Bernoulli<T>);
    registry.Add(key, Multinomial<T>);
    registry.Add(key, Dropout<T>);
    registry.Add(key, DropoutGrad<T>);
  });
}

}  // namespace proa::phi::reference
