#include "proa/phi/testing/gradient_check.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/evaluator.h"
#include "proa/phi/testing/taped_emitter.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {
namespace {

// One tensor among an op's inputs.
struct Place {
  size_t input;
  size_t member;
  friend bool operator==(Place, Place) = default;
};
using Places = std::vector<Place>;

bool IsContinuous(DType dtype) { return IsFloat(dtype) || IsComplex(dtype); }

bool IsAttribute(const OperandDef& input) {
  return input.kind == OperandKind::kIntArray || input.kind == OperandKind::kScalar;
}

TensorLists Padded(const Op& op, const std::vector<TestOperand>& inputs) {
  TensorLists lists = ToLists(inputs);
  lists.resize(op.def().inputs.size());
  return lists;
}

Places ContinuousInputs(const Op& op, const TensorLists& inputs) {
  Places places;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t j = 0; j < inputs[i].size() && !IsAttribute(op.def().inputs[i]); ++j) {
      if (IsContinuous(inputs[i][j].dtype())) places.push_back({i, j});
    }
  }
  return places;
}

Tensor CastTo(DType dtype, const Tensor& tensor) {
  return Ok(Evaluate(AllReferenceKernels(), CastAttrs{.dtype = dtype}, {{tensor}}))[0][0];
}

Tensor Widened(const Tensor& tensor) {
  return CastTo(IsComplex(tensor.dtype()) ? DType::kComplex128 : DType::kFloat64, tensor);
}

// The numbers in a widened tensor: two for each complex element.
absl::Span<double> Reals(const Tensor& wide) {
  return {reinterpret_cast<double*>(wide.raw()), wide.bytes() / sizeof(double)};
}

Tensor Weights(const Tensor& like, uint32_t seed) {
  const Tensor weights = Widened(like);
  const Tensor numbers = Random({std::ssize(Reals(weights))}, 1000 + seed);
  std::ranges::copy(numbers.values<float>(), Reals(weights).begin());
  return CastTo(like.dtype(), weights);
}

OperandLists Feed(TapedEmitter& emitter, const Op& op, const TensorLists& inputs,
                  const Places& differentiable, int unknown_dims) {
  OperandLists operands(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const OperandDef& def = op.def().inputs[i];
    for (size_t j = 0; j < inputs[i].size(); ++j) {
      operands[i].push_back(
          emitter.Input(inputs[i][j], std::ranges::count(differentiable, Place{i, j}) > 0,
                        IsAttribute(def) || def.decides_shape ? 0 : unknown_dims));
    }
  }
  return operands;
}

OperandList Pick(const OperandLists& operands, const Places& places) {
  OperandList picked;
  for (const Place place : places) picked.push_back(operands[place.input][place.member]);
  return picked;
}

OperandList ChosenOutputs(Emitter& emitter, const Op& op, const OperandLists& inputs,
                          OutputSet chosen) {
  const OperandLists outputs = emitter.Emit(op, inputs, kAllOutputs);
  OperandList flat;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (chosen == 0 ? op.def().outputs[i].optional : ((chosen >> i) & 1U) == 0) continue;
    for (const Operand& output : outputs[i]) {
      if (IsContinuous(output.dtype())) flat.push_back(output);
    }
  }
  return flat;
}

// Runs `check` with known dims and then, if asked, with unknown ones.
void ForEachKnowledge(const Op& op, bool unknown, absl::FunctionRef<void(int)> check) {
  for (const int unknown_dims : {0, 1, kMaxRank}) {
    if (unknown_dims > 0 && !unknown) return;
    SCOPED_TRACE(absl::StrCat(op.name(), " with up to ", unknown_dims, " unknown dims"));
    const absl::Status status = Catch([&] { check(unknown_dims); });
    EXPECT_TRUE(status.ok() || (unknown_dims > 1 && absl::IsUnimplemented(status))) << status;
  }
}

// A weighted sum of the op's outputs or, for order 2, of the gradients of that sum.
class Objective {
 public:
  Objective(const Op& op, const TensorLists& inputs, const Places& places, OutputSet chosen,
            int order, int unknown_dims)
      : unknown_dims_(unknown_dims) {
    const OperandLists operands = Feed(emitter_, op, inputs, places, unknown_dims);
    variables_ = Pick(operands, places);
    terms_ = ChosenOutputs(emitter_, op, operands, chosen);
    for (int i = 1; i < order; ++i) {
      terms_ = Gradients();
      seed_ += 100;
    }
  }

  double Value() const {
    double sum = 0;
    for (size_t i = 0; i < terms_.size(); ++i) {
      const Tensor& term = TapedEmitter::ValueOf(terms_[i]);
      const Tensor wide = Widened(term);
      const Tensor weights = Widened(Weights(term, seed_ + i));
      sum = std::inner_product(Reals(wide).begin(), Reals(wide).end(), Reals(weights).begin(), sum);
    }
    return sum;
  }

  OperandList Gradients() {
    OperandList seeds;
    for (const Operand& term : terms_) {
      const Tensor weights = Weights(TapedEmitter::ValueOf(term), seed_ + seeds.size());
      seeds.push_back(emitter_.Input(weights, false, unknown_dims_));
    }
    return emitter_.Gradients(terms_, seeds, variables_);
  }

 private:
  TapedEmitter emitter_;
  int unknown_dims_;
  uint32_t seed_ = 0;
  OperandList variables_;
  OperandList terms_;
};

// The slope of `function` in each number of `variable`, which it reads.
Tensor Differences(const Tensor& variable, double step, absl::FunctionRef<double()> function) {
  const Tensor slopes = Ok(Tensor::Allocate(variable.dtype(), variable.shape()));
  for (size_t i = 0; i < Reals(variable).size(); ++i) {
    double& number = Reals(variable)[i];
    const double centre = std::exchange(number, number + step);
    const double above = function();
    number = centre - step;
    Reals(slopes)[i] = (above - function()) / (2 * step);
    number = centre;
  }
  return slopes;
}

void CheckOrder(const Op& op, const TensorLists& inputs, const Places& places, int order,
                const GradientCheck& options) {
  std::vector<Tensor> wanted;
  const auto compare = [&](size_t first, size_t count, int unknown_dims) {
    const auto some = absl::MakeConstSpan(places).subspan(first, count);
    Objective objective(op, inputs, {some.begin(), some.end()}, options.outputs, order,
                        unknown_dims);
    const OperandList got = objective.Gradients();
    for (size_t i = 0; i < count; ++i) {
      EXPECT_THAT(TapedEmitter::ValueOf(got[i]), TensorNear(wanted[first + i], options.tolerance))
          << "order " << order << ", member " << some[i].member << " of input "
          << op.def().inputs[some[i].input].name;
    }
  };
  ForEachKnowledge(op, options.unknown_dims, [&](int unknown_dims) {
    for (size_t i = wanted.size(); i < places.size(); ++i) {
      wanted.push_back(Differences(inputs[places[i].input][places[i].member], options.step, [&] {
        return Objective(op, inputs, order == 1 ? Places() : places, options.outputs, order, 0)
            .Value();
      }));
    }
    compare(0, places.size(), unknown_dims);
    if (order > 1 || unknown_dims > 0 || places.size() == 1) return;
    for (size_t i = 0; i < places.size(); ++i) compare(i, 1, 0);
  });
}

}  // namespace

void CheckGradient(const Op& op, const std::vector<TestOperand>& inputs,
                   const GradientCheck& options) {
  TensorLists lists = Padded(op, inputs);
  Places places = ContinuousInputs(op, lists);
  for (const auto [input, member] : places) {
    lists[input][member] = Ok(Tensor::CopyOf(Widened(lists[input][member]).view()));
  }
  std::erase_if(places, [&](Place place) {
    return std::ranges::count(options.constant, static_cast<int>(place.input)) > 0;
  });
  ASSERT_FALSE(places.empty()) << op.name() << " has no input to differentiate";
  for (int order = 1; order <= options.orders; ++order)
    CheckOrder(op, lists, places, order, options);
}

TensorLists GradientsOf(const Op& op, const std::vector<TestOperand>& inputs) {
  const TensorLists lists = Padded(op, inputs);
  const Places places = ContinuousInputs(op, lists);
  TapedEmitter emitter;
  const OperandLists operands = Feed(emitter, op, lists, places, 0);
  const OperandList outputs = ChosenOutputs(emitter, op, operands, 0);
  OperandList seeds;
  for (const Operand& output : outputs) {
    seeds.push_back(
        emitter.Constant(math::Filled(1, output.dtype(), TapedEmitter::ValueOf(output).shape())));
  }
  const OperandList flat = emitter.Gradients(outputs, seeds, Pick(operands, places));
  TensorLists gradients(lists.size());
  for (size_t i = 0; i < places.size(); ++i) {
    gradients[places[i].input].push_back(TapedEmitter::ValueOf(flat[i]));
  }
  return gradients;
}

void CheckDecomposition(const Op& op, const std::vector<TestOperand>& inputs, double tolerance,
                        bool unknown_dims) {
  const Decomposition decompose = AllRules().DecompositionOf(op.def());
  ASSERT_NE(decompose, nullptr) << op.name() << " has no decomposition";
  const TensorLists lists = Padded(op, inputs);
  const TensorLists wanted = Ok(EvaluateOrDecompose(AllReferenceKernels(), op, lists));
  ForEachKnowledge(op, unknown_dims, [&](int unknown) {
    TapedEmitter emitter;
    const OperandLists got = decompose(op, Feed(emitter, op, lists, {}, unknown));
    ASSERT_EQ(got.size(), wanted.size());
    for (size_t i = 0; i < got.size(); ++i) {
      if (got[i].empty() && op.def().outputs[i].optional) continue;
      ASSERT_EQ(got[i].size(), wanted[i].size());
      for (size_t j = 0; j < got[i].size(); ++j) {
        EXPECT_THAT(TapedEmitter::ValueOf(got[i][j]), TensorNear(wanted[i][j], tolerance))
            << "output " << op.def().outputs[i].name;
      }
    }
  });
}

}  // namespace proa::phi
