#include "proa/phi/ops/fused/chain.h"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::phi {
namespace {

using Opcode = Chain::Opcode;

constexpr auto kNames = std::to_array<std::string_view>(
    {"add",   "subtract", "multiply",  "divide",      "maximum",  "minimum",
     "prelu", "affine",   "clip",      "hardsigmoid", "softplus", "leaky_relu",
     "elu",   "mish",     "relu",      "hardswish",   "sigmoid",  "swish",
     "tanh",  "gelu",     "gelu_tanh", "abs",         "exp",      "log",
     "sqrt",  "rsqrt",    "erf",       "to_bfloat16", "to_uint8"});
static_assert(kNames.size() == static_cast<size_t>(Opcode::kToUint8) + 1);

size_t NumberCount(Opcode opcode) {
  if (opcode >= Opcode::kLeakyRelu && opcode <= Opcode::kMish) return 1;
  return opcode >= Opcode::kAffine && opcode <= Opcode::kSoftplus ? 2 : 0;
}

std::optional<Chain::Step> ParseStep(std::string_view text) {
  const std::vector<std::string_view> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  const auto* name = std::ranges::find(kNames, words.empty() ? "" : words[0]);
  if (name == kNames.end()) return std::nullopt;
  Chain::Step step{static_cast<Opcode>(name - kNames.begin())};
  const size_t numbers = NumberCount(step.opcode);
  const auto read_register = [](std::string_view word, int& index) {
    return absl::ConsumePrefix(&word, "$") && absl::SimpleAtoi(word, &index) && index >= 0 &&
           index < Chain::kMaxInputs + Chain::kMaxSteps;
  };
  const bool valid = words.size() == (step.binary() ? 3 : 2) + numbers &&
                     read_register(words[1], step.a) &&
                     (!step.binary() || read_register(words[2], step.b)) &&
                     (numbers < 1 || absl::SimpleAtof(words[2], &step.alpha)) &&
                     (numbers < 2 || absl::SimpleAtof(words[3], &step.beta));
  return valid ? std::optional(step) : std::nullopt;
}

int FewestInputs(const std::vector<Chain::Step>& steps) {
  int inputs = 1;
  for (int i = 0; i < std::ssize(steps); ++i)
    inputs = std::max({inputs, steps[i].a + 1 - i, steps[i].b + 1 - i});
  return inputs;
}

auto Bits(const Chain::Step& step) {
  return std::tuple(step.opcode, step.a, step.b, std::bit_cast<uint32_t>(step.alpha),
                    std::bit_cast<uint32_t>(step.beta));
}

Chain Unary(Opcode opcode, double alpha = 0, double beta = 0) {
  return {1, {{opcode, 0, 0, static_cast<float>(alpha), static_cast<float>(beta)}}};
}

std::optional<Chain> ChainOfScale(const ScaleAttrs& attrs, std::optional<double> scale) {
  if (!scale) return std::nullopt;
  const auto bias = attrs.bias.as<float>();
  if (attrs.bias_after_scale || bias == 0) return Unary(Opcode::kAffine, *scale, bias);
  return Chain{
      1,
      {{Opcode::kAffine, 0, 0, 1, bias}, {Opcode::kAffine, 1, 0, static_cast<float>(*scale), 0}}};
}

std::optional<Chain> ChainOfPower(double exponent) {
  if (exponent != 2 && exponent != 3) return std::nullopt;
  Chain chain{1, {{Opcode::kMultiply, 0, 0}}};
  if (exponent == 3) chain.steps.push_back({Opcode::kMultiply, 1, 0});
  return chain;
}

}  // namespace

bool operator==(const Chain::Step& x, const Chain::Step& y) { return Bits(x) == Bits(y); }

size_t Chain::Hash() const {
  size_t hash = absl::HashOf(inputs);
  for (const Step& step : steps) hash = absl::HashOf(hash, Bits(step));
  return hash;
}

absl::Status Chain::Check() const {
  if (inputs < 1 || inputs > kMaxInputs)
    return Invalid("a chain takes 1 to ", kMaxInputs, " inputs, but has ", inputs);
  if (steps.size() > kMaxSteps) return Invalid("a chain has at most ", kMaxSteps, " steps");
  for (int i = 0; i < std::ssize(steps); ++i) {
    const Step& step = steps[i];
    if (std::min(step.a, step.b) < 0 || std::max(step.a, step.b) >= inputs + i)
      return Invalid("step ", i, " of the chain reads a register that is not filled");
    if (step.opcode == Opcode::kClip && !(step.alpha <= step.beta))
      return Invalid("step ", i, " of the chain clips between ", step.alpha, " and ", step.beta);
  }
  return absl::OkStatus();
}

absl::StatusOr<Chain> Chain::Parse(std::string_view text) {
  Chain chain;
  const size_t colon = text.find(':');
  const bool counted = colon != std::string_view::npos;
  if (counted && !absl::SimpleAtoi(text.substr(0, colon), &chain.inputs))
    return Invalid("the chain's count of inputs, '", text.substr(0, colon), "', is malformed");
  if (counted) text.remove_prefix(colon + 1);
  for (const std::string_view part : absl::StrSplit(text, ';', absl::SkipWhitespace())) {
    const std::optional<Step> step = ParseStep(part);
    if (!step)
      return Invalid("step ", chain.steps.size(), " of the chain, '", part, "', is malformed");
    chain.steps.push_back(*step);
  }
  if (!counted) chain.inputs = FewestInputs(chain.steps);
  PROA_RETURN_IF_ERROR(chain.Check());
  return chain;
}

std::string Chain::ToString() const {
  const std::string count = inputs == FewestInputs(steps) ? "" : absl::StrCat(inputs, ": ");
  return count + absl::StrJoin(steps, "; ", [](std::string* out, const Step& step) {
           absl::StrAppend(out, kNames[static_cast<int>(step.opcode)], " $", step.a);
           if (step.binary()) absl::StrAppend(out, " $", step.b);
           if (NumberCount(step.opcode) >= 1) absl::StrAppendFormat(out, " %.9g", step.alpha);
           if (NumberCount(step.opcode) >= 2) absl::StrAppendFormat(out, " %.9g", step.beta);
         });
}

std::optional<Chain> ChainOf(const Op& op, absl::FunctionRef<std::optional<double>(int)> constant) {
  static constexpr auto kPlain = std::to_array<std::pair<const OpDef*, Opcode>>({
      {&AddAttrs::kDef, Opcode::kAdd},
      {&SubtractAttrs::kDef, Opcode::kSubtract},
      {&MultiplyAttrs::kDef, Opcode::kMultiply},
      {&DivideAttrs::kDef, Opcode::kDivide},
      {&MaximumAttrs::kDef, Opcode::kMaximum},
      {&MinimumAttrs::kDef, Opcode::kMinimum},
      {&ReluAttrs::kDef, Opcode::kRelu},
      {&HardswishAttrs::kDef, Opcode::kHardswish},
      {&SigmoidAttrs::kDef, Opcode::kSigmoid},
      {&SwishAttrs::kDef, Opcode::kSwish},
      {&SiluAttrs::kDef, Opcode::kSwish},
      {&TanhAttrs::kDef, Opcode::kTanh},
      {&AbsAttrs::kDef, Opcode::kAbs},
      {&ExpAttrs::kDef, Opcode::kExp},
      {&LogAttrs::kDef, Opcode::kLog},
      {&SqrtAttrs::kDef, Opcode::kSqrt},
      {&RsqrtAttrs::kDef, Opcode::kRsqrt},
      {&ErfAttrs::kDef, Opcode::kErf},
  });
  for (const auto& [def, opcode] : kPlain) {
    if (def != &op.def()) continue;
    return Chain::Step{opcode}.binary() ? Chain{2, {{opcode, 0, 1}}} : Unary(opcode);
  }
  if (op.is<Relu6Attrs>()) return Unary(Opcode::kClip, 0, 6);
  if (op.is<LeakyReluAttrs>())
    return Unary(Opcode::kLeakyRelu, op.as<LeakyReluAttrs>().negative_slope);
  if (op.is<EluAttrs>()) return Unary(Opcode::kElu, op.as<EluAttrs>().alpha);
  if (op.is<MishAttrs>()) return Unary(Opcode::kMish, op.as<MishAttrs>().lambda);
  if (op.is<SoftplusAttrs>()) {
    const auto& attrs = op.as<SoftplusAttrs>();
    return Unary(Opcode::kSoftplus, attrs.beta, attrs.threshold);
  }
  if (op.is<SquareAttrs>()) return ChainOfPower(2);
  if (op.is<GeluAttrs>())
    return Unary(op.as<GeluAttrs>().approximate ? Opcode::kGeluTanh : Opcode::kGelu);
  if (op.is<HardsigmoidAttrs>()) {
    const auto& attrs = op.as<HardsigmoidAttrs>();
    return Unary(Opcode::kHardsigmoid, attrs.slope, attrs.offset);
  }
  if (op.is<PowAttrs>()) return ChainOfPower(op.as<PowAttrs>().y.as<double>());
  if (op.is<ScaleAttrs>()) return ChainOfScale(op.as<ScaleAttrs>(), constant(ScaleAttrs::kScale));
  if (op.is<ClipAttrs>()) {
    const std::optional<double> min = constant(ClipAttrs::kMin);
    const std::optional<double> max = constant(ClipAttrs::kMax);
    if (min && max && *min <= *max) return Unary(Opcode::kClip, *min, *max);
  }
  return std::nullopt;
}

}  // namespace proa::phi
