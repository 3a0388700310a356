#include "proa/phi/kernels/cpu/gemm/epilogue.h"

#include <algorithm>
#include <limits>

#include "absl/container/inlined_vector.h"
#include "proa/phi/core/status.h"

namespace proa::phi::cpu {
namespace {

using Opcode = Chain::Opcode;

bool Reads(const Chain::Step& step, int reg) {
  return step.a == reg || (step.binary() && step.b == reg);
}

// Whether the first step is all that reads the op's result, so that it can take the result's place.
bool StartsWithOnlyReader(const Chain& chain) {
  const auto reads_result = [](const Chain::Step& step) { return Reads(step, 0); };
  return !chain.steps.empty() && reads_result(chain.steps.front()) &&
         std::ranges::count_if(chain.steps, reads_result) == 1;
}

void DropFirstStep(Chain& chain) {
  chain.steps.erase(chain.steps.begin());
  for (Chain::Step& step : chain.steps) {
    for (int* reg : {&step.a, &step.b}) {
      if (*reg >= chain.inputs) *reg = *reg == chain.inputs ? 0 : *reg - 1;
    }
  }
}

bool StartsWith(const Chain& chain, Opcode opcode) {
  return StartsWithOnlyReader(chain) && chain.steps.front().opcode == opcode;
}

TileEpilogue TakeUnarySteps(Chain& chain) {
  TileEpilogue tile;
  if (const bool relu = StartsWith(chain, Opcode::kRelu);
      relu || StartsWith(chain, Opcode::kClip)) {
    tile.clip = true;
    tile.low = relu ? 0 : chain.steps.front().alpha;
    tile.high = relu ? std::numeric_limits<float>::infinity() : chain.steps.front().beta;
    DropFirstStep(chain);
  }
  if (StartsWith(chain, Opcode::kHardswish)) {
    tile.hardswish = true;
    DropFirstStep(chain);
  }
  if (StartsWith(chain, Opcode::kAffine)) {
    tile.affine = true;
    tile.scale = chain.steps.front().alpha;
    tile.shift = chain.steps.front().beta;
    DropFirstStep(chain);
  }
  return tile;
}

}  // namespace

std::optional<TileEpilogue> AsTileEpilogue(Chain chain) {
  const TileEpilogue tile = TakeUnarySteps(chain);
  return chain.steps.empty() ? std::optional(tile) : std::nullopt;
}

Epilogue::Epilogue(const Fusion& fusion, const Shape& result_shape, const BindArgs& args,
                   bool tiled)
    : operands_(fusion.operands) {
  absl::InlinedVector<Shape, 3> shapes = {result_shape};
  if (operands_) {
    for (const TensorView& operand : args.inputs.list(*operands_)) {
      shapes.emplace_back(operand.shape.begin(), operand.shape.end());
    }
  }
  const bool grows = args.outputs[0].numel() != Product(result_shape);
  if (grows) scratch_bytes_ = AlignUp(Product(result_shape) * sizeof(float));
  const Chain rest = tiled && !grows ? TakeTileSteps(fusion.chain, shapes) : fusion.chain;
  if (grows || !rest.steps.empty()) rest_.emplace(rest, shapes, args.outputs[0].shape);
}

Chain Epilogue::TakeTileSteps(Chain chain, absl::Span<const Shape> shapes) {
  if (StartsWith(chain, Opcode::kAdd)) {
    const int other = std::max(chain.steps.front().a, chain.steps.front().b);
    if (other > 0 && Product(shapes[other]) == Product(shapes[0])) {
      residual_ = other - 1;
      DropFirstStep(chain);
    }
  }
  tile_ = TakeUnarySteps(chain);
  return chain;
}

float* Epilogue::Result(const KernelArgs& args) const {
  return scratch_bytes_ > 0 ? reinterpret_cast<float*>(args.scratch) : args.outputs[0].as<float>();
}

const float* Epilogue::Residual(const KernelArgs& args) const {
  if (!operands_ || !residual_) return nullptr;
  return args.inputs.list(*operands_)[*residual_].as<const float>();
}

void Epilogue::Finish(const KernelArgs& args) const {
  if (!rest_) return;
  absl::InlinedVector<const float*, Chain::kMaxInputs> inputs = {Result(args)};
  if (operands_) {
    for (const TensorView& operand : args.inputs.list(*operands_)) {
      inputs.push_back(operand.as<const float>());
    }
  }
  rest_->Run(inputs, args.outputs[0].as<float>(), args.team);
}

}  // namespace proa::phi::cpu
