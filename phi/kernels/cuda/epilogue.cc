#include "proa/phi/kernels/cuda/epilogue.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace proa::phi::cuda {

bool TakesFused(const PrepareArgs& args) { return HasLowRanks(args) && IsAllFloat32(args); }

BoundChain BindChain(const Chain& chain, absl::Span<const TensorView> inputs,
                     absl::Span<const int64_t> shape, const TensorView* bias) {
  BoundChain bound{.input_count = chain.inputs,
                   .step_count = static_cast<int>(chain.steps.size()),
                   .bias = ArrayOf(bias)};
  std::ranges::copy(chain.steps, bound.steps);
  std::vector<Shape> strides = {bias ? Strided::Spread(*bias, shape.size()).strides
                                     : Shape(shape.size(), 0)};
  for (int i = 0; i < chain.inputs; ++i) {
    bound.inputs[i] = ArrayOf(inputs[i]);
    strides.push_back(Strided::Spread(inputs[i], shape.size()).strides);
  }
  bound.walk = WalkOf<1 + Chain::kMaxInputs>(shape, strides);
  return bound;
}

Epilogue::Epilogue(const Fusion& fusion, Shape shape, int bias_axis, const BindArgs& args,
                   Scratch& scratch)
    : fusion_(fusion),
      out_(args.outputs[0]),
      bias_(fusion.bias ? &args.inputs[*fusion.bias] : nullptr),
      operands_(fusion.operands ? args.inputs.list(*fusion.operands)
                                : absl::Span<const TensorView>()),
      shape_(std::move(shape)),
      bias_shape_(std::min<int64_t>(-bias_axis, std::ssize(shape_)), 1),
      enlarges_(out_.numel() != Product(shape_)),
      result_(enlarges_ ? scratch.Take(Product(shape_)) : ArrayOf(out_)) {
  if (bias_ != nullptr && !bias_shape_.empty()) bias_shape_[0] = bias_->numel();
}

std::optional<Epilogue::Simple> Epilogue::AsSimple() const {
  if (enlarges_) return std::nullopt;
  Simple simple;
  absl::Span<const Chain::Step> steps = fusion_.chain.steps;
  int current = 0;
  if (!steps.empty() && steps[0].opcode == Chain::Opcode::kAdd) {
    const int other = steps[0].a + steps[0].b;
    if (steps[0].a * steps[0].b != 0 || other == 0 || operands_[other - 1].numel() != out_.numel())
      return std::nullopt;
    simple.residual = ArrayOf(operands_[other - 1]);
    current = fusion_.chain.inputs;
    steps.remove_prefix(1);
  }
  simple.relu = !steps.empty() && steps[0].opcode == Chain::Opcode::kRelu && steps[0].a == current;
  return steps.size() == (simple.relu ? 1 : 0) ? std::optional(simple) : std::nullopt;
}

BoundChain Epilogue::Bound() const {
  std::vector<TensorView> inputs = {result()};
  inputs.insert(inputs.end(), operands_.begin(), operands_.end());
  const TensorView spread = {bias().data, bias_shape_, DType::kFloat32};
  return BindChain(fusion_.chain, inputs, out_.shape, bias_ != nullptr ? &spread : nullptr);
}

absl::Status Epilogue::Finish() const {
  if (!enlarges_ && fusion_.chain.steps.empty() && bias_ == nullptr) return absl::OkStatus();
  return Launch(ChainJob{out_.numel(), Bound(), ArrayOf(out_)});
}

}  // namespace proa::phi::cuda
