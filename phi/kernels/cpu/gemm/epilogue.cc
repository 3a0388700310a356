#include "proa/phi/kernels/cpu/gemm/epilogue.h"

#include <algorithm>
#include <limits>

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

// For shapes that the op's rule has accepted.
void BroadcastWith(absl::Span<const int64_t> other, Shape& shape) {
  if (other.size() > shape.size()) shape.insert(shape.begin(), other.size() - shape.size(), 1);
  for (size_t back = 1; back <= other.size(); ++back) {
    const int64_t size = other[other.size() - back];
    if (size != 1) shape[shape.size() - back] = size;
  }
}

}  // namespace

Epilogue::Epilogue(const Fusion& fusion, const Shape& result_shape, const BindArgs& args,
                   bool tiled, const PreparedSink* sink)
    : fusion_(fusion), output_shape_(result_shape) {
  absl::InlinedVector<Shape, 3> shapes = {result_shape};
  for (const TensorView& operand : fusion.Operands(args)) {
    shapes.emplace_back(operand.shape.begin(), operand.shape.end());
    BroadcastWith(operand.shape, output_shape_);
  }
  enlarges_ = Product(output_shape_) != Product(result_shape);
  auto dtypes = DTypesOf(fusion.Operands(args));
  dtypes.insert(dtypes.begin(), DType::kFloat32);
  const bool narrows = fusion.chain.result_dtype() != DType::kFloat32;
  if (sink != nullptr && !enlarges_) {
    sink_.emplace(*sink, fusion.chain, shapes, dtypes);
    return;
  }
  if (sink != nullptr) sink_.emplace(*sink);
  if (enlarges_ || narrows) scratch_bytes_ = AlignUp(Product(result_shape) * sizeof(float));
  const Chain rest =
      tiled && !enlarges_ ? TakeTileSteps(fusion.chain, shapes, dtypes) : fusion.chain;
  if (enlarges_ || !rest.steps.empty()) rest_.emplace(rest, shapes, output_shape_, dtypes);
}

Chain Epilogue::TakeTileSteps(Chain chain, absl::Span<const Shape> shapes,
                              absl::Span<const DType> dtypes) {
  if (StartsWith(chain, Opcode::kAdd)) {
    const int other = std::max(chain.steps.front().a, chain.steps.front().b);
    if (other > 0 && Product(shapes[other]) == Product(shapes[0]) &&
        dtypes[other] == DType::kFloat32) {
      residual_ = other - 1;
      DropFirstStep(chain);
    }
  }
  tile_ = TakeUnarySteps(chain);
  return chain;
}

GemmOutput Epilogue::Output(const KernelArgs& args, int64_t element, void* data) const {
  const absl::Span<const TensorView> operands = fusion_.Operands(args);
  if (sink_) return {.target = {&*sink_, operands, element, static_cast<std::byte*>(data)}};
  return {static_cast<float*>(data),
          residual_ ? operands[*residual_].as<const float>() + element : nullptr, tile_};
}

absl::InlinedVector<const void*, Chain::kMaxInputs> Epilogue::ChainInputs(
    const KernelArgs& args, const void* result) const {
  absl::InlinedVector<const void*, Chain::kMaxInputs> inputs = {result};
  for (const TensorView& operand : fusion_.Operands(args)) inputs.push_back(operand.data);
  return inputs;
}

void Epilogue::Finish(const KernelArgs& args, void* out) const {
  if (rest_) rest_->Run(ChainInputs(args, Result(args, out)), out, args.team);
}

void Epilogue::FinishBand(const KernelArgs& args, Interval elements, void* band) const {
  if (!rest_) return;
  rest_->RunOnBand(ChainInputs(args, nullptr), static_cast<const float*>(band), band,
                   elements.begin, elements.end);
}

}  // namespace proa::phi::cpu
