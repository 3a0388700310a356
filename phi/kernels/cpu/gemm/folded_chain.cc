#include "proa/phi/kernels/cpu/gemm/folded_chain.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace proa::phi::cpu {
namespace {

using Opcode = Chain::Opcode;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A register, in one channel: clamp(own * x + other * residual + shift, low, high).
struct Line {
  void Map(double scale, double offset) {
    const auto [least, most] =
        scale == 0 ? std::pair(0.0, 0.0) : std::pair(low * scale, high * scale);
    *this = {own * scale, other * scale, shift * scale + offset, std::min(least, most) + offset,
             std::max(least, most) + offset};
  }

  double own = 0;
  double other = 0;
  double shift = 0;
  double low = -kInfinity;
  double high = kInfinity;
};

struct Form {
  bool is_constant() const { return !stage && !residual; }

  std::vector<Line> lines;
  std::optional<int> stage;  // The one whose input is x.
  std::optional<int> residual;
  bool clamps = false;
};

Form FormOfSums(const Fusion& fusion, const PrepareArgs& args, int64_t channels) {
  const float* bias = fusion.ConstantBias(args);
  Form form{.lines = std::vector(channels, Line{.own = 1}), .stage = 0};
  // Sums of floats start from the bias.
  for (int64_t c = 0; c < std::ssize(fusion.filter_scales); ++c) {
    form.lines[c].own = fusion.filter_scales[c];
    if (bias != nullptr) form.lines[c].shift = bias[c];
  }
  return form;
}

std::optional<Form> FormOfOperand(int index, const Tensor& constant, int64_t channels) {
  const int64_t count = constant.defined() ? constant.numel() : 0;
  if (count == 1 || (count == channels && constant.dim(-1) == channels)) {
    Form form{std::vector<Line>(channels)};
    for (int64_t c = 0; c < channels; ++c) {
      form.lines[c].shift = constant.view().ScalarAt(c % count).as<double>();
      if (!std::isfinite(form.lines[c].shift)) return std::nullopt;
    }
    return form;
  }
  return Form{.lines = std::vector(channels, Line{.other = 1}), .residual = index};
}

FoldedChain::Stage StageOf(const Form& form) {
  const auto table = [&](double Line::* member, bool is_needed) {
    std::vector<float> numbers;
    for (const Line& line : form.lines) numbers.push_back(static_cast<float>(line.*member));
    return is_needed ? numbers : std::vector<float>();
  };
  const auto differs = [&](double Line::* member, double neutral) {
    return std::ranges::count(form.lines, neutral, member) < std::ssize(form.lines);
  };
  const bool maps = differs(&Line::own, 1) || differs(&Line::shift, 0);
  return {table(&Line::own, maps), table(&Line::shift, maps),
          table(&Line::other, form.residual.has_value()),
          table(&Line::low, differs(&Line::low, -kInfinity)),
          table(&Line::high, differs(&Line::high, kInfinity))};
}

class Folder {
 public:
  explicit Folder(int64_t channels) : channels_(channels) {}

  std::optional<Form> Apply(const Chain::Step& step, Form a, Form b) {
    switch (step.opcode) {
      case Opcode::kAffine:
        if (!std::isfinite(step.alpha) || !std::isfinite(step.beta)) return std::nullopt;
        for (Line& line : a.lines) line.Map(step.alpha, step.beta);
        return a;
      case Opcode::kMultiply:
        if (a.is_constant()) std::swap(a, b);
        if (!b.is_constant()) return std::nullopt;
        for (int64_t c = 0; c < channels_; ++c) a.lines[c].Map(b.lines[c].shift, 0);
        return a;
      case Opcode::kSubtract:
        for (Line& line : b.lines) line.Map(-1, 0);
        [[fallthrough]];
      case Opcode::kAdd:
        return Add(std::move(a), std::move(b));
      case Opcode::kRelu:
        return Clamp(std::move(a), 0, kInfinity);
      case Opcode::kClip:
        return Clamp(std::move(a), step.alpha, step.beta);
      case Opcode::kHardswish:
      case Opcode::kSwish:
      case Opcode::kGelu:
      case Opcode::kGeluTanh:
        folded_.activation = step.opcode;
        return EndFirstStage(a);
      default:
        return std::nullopt;
    }
  }

  std::optional<FoldedChain> Finish(Form result, DType dtype) && {
    // The store saturates, which often does a ReLU's work.
    for (Line& line : result.lines) {
      if (dtype == DType::kUint8 && line.low < 0.5) line.low = -kInfinity;
      if (dtype == DType::kUint8 && line.high > 254.5) line.high = kInfinity;
    }
    if (!End(result)) return std::nullopt;
    return std::move(folded_);
  }

 private:
  bool End(const Form& form) {
    if (form.stage != stage_ || (form.residual && folded_.residual)) return false;
    if (form.residual) folded_.residual = form.residual;
    (stage_++ == 0 ? folded_.first : folded_.second) = StageOf(form);
    return true;
  }

  std::optional<Form> EndFirstStage(const Form& form) {
    if (stage_ > 0 || !End(form)) return std::nullopt;
    return Form{.lines = std::vector(channels_, Line{.own = 1}), .stage = stage_};
  }

  std::optional<Form> Add(Form a, Form b) {
    if (a.is_constant() || (b.stage && !a.stage)) std::swap(a, b);
    if (b.stage) return std::nullopt;
    if (b.residual && a.clamps) {
      std::optional<Form> next = EndFirstStage(a);
      if (!next) return std::nullopt;
      a = *std::move(next);
    }
    if (b.residual && std::exchange(a.residual, b.residual)) return std::nullopt;
    for (int64_t c = 0; c < channels_; ++c) {
      a.lines[c].Map(1, b.lines[c].shift);
      a.lines[c].other += b.lines[c].other;
    }
    return a;
  }

  static std::optional<Form> Clamp(Form form, double low, double high) {
    if (!form.stage) return std::nullopt;
    for (Line& line : form.lines) {
      line.low = std::clamp(line.low, low, high);
      line.high = std::clamp(line.high, low, high);
    }
    form.clamps = true;
    return form;
  }

  int64_t channels_;
  int stage_ = 0;
  FoldedChain folded_;
};

}  // namespace

FoldedChain FoldedChain::OfSums(const Fusion& fusion, const PrepareArgs& args, int64_t channels) {
  return {StageOf(FormOfSums(fusion, args, channels))};
}

std::optional<FoldedChain> FoldedChain::Of(const Fusion& fusion, const PrepareArgs& args,
                                           int64_t channels) {
  const Chain& chain = fusion.chain;
  std::vector<Form> registers = {FormOfSums(fusion, args, channels)};
  for (int i = 0; i + 1 < chain.inputs; ++i) {
    std::optional<Form> form = FormOfOperand(i, fusion.Operands(args)[i].constant, channels);
    if (!form) return std::nullopt;
    registers.push_back(*std::move(form));
  }
  Folder folder(channels);
  for (const Chain::Step& step : chain.steps) {
    std::optional<Form> form =
        step.narrows() && &step == &chain.steps.back()
            ? registers[step.a]
            : folder.Apply(step, registers[step.a], step.binary() ? registers[step.b] : Form());
    if (!form) return std::nullopt;
    registers.push_back(*std::move(form));
  }
  return std::move(folder).Finish(std::move(registers[chain.result()]), chain.result_dtype());
}

}  // namespace proa::phi::cpu
