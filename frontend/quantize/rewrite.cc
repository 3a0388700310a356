#include "proa/frontend/quantize/rewrite.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/str_format.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/fuse/linear.h"
#include "proa/passes/fuse/numbers.h"
#include "proa/passes/precision/conversions.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/quantization_ops.h"

namespace proa::quantize {
namespace {

using ::proa::ir::Value;
using Numbers = std::vector<float>;

// With this scale, Paddle's 8-bit levels stand for themselves.
constexpr float kUnitScale = 127;

// The numbers lie along the first of `rank` axes.
absl::StatusOr<Value> Constant(const Numbers& numbers, ir::Builder& builder, int rank = 1) {
  phi::Shape shape(rank, 1);
  shape[0] = std::ssize(numbers);
  return builder.Apply(ir::ConstantAttrs{phi::Tensor::Of<float>(numbers, shape)}, {});
}

template <typename Function>
Numbers Mapped(Numbers numbers, Function function) {
  std::ranges::transform(numbers, numbers.begin(), function);
  return numbers;
}

// Paddle's predictor deletes this pair, which then only saves it the rounding.
absl::StatusOr<Value> Rounded(Value x, ir::Builder& builder) {
  PROA_ASSIGN_OR_RETURN(const Value scale, Constant({kUnitScale}, builder));
  PROA_ASSIGN_OR_RETURN(const Value zero, Constant({0}, builder));
  PROA_ASSIGN_OR_RETURN(
      x, builder.Apply(phi::QuantizeLinearAttrs{.quant_axis = -1}, {x, scale, zero}));
  return builder.Apply(phi::DequantizeLinearAttrs{.quant_axis = -1}, {x, scale, zero});
}

absl::StatusOr<Value> ByChannel(phi::Op op, Value x, int axis, const Numbers& numbers,
                                ir::Builder& builder) {
  PROA_ASSIGN_OR_RETURN(const Value y, Constant(numbers, builder, x.meta().rank() - axis));
  return builder.Apply(std::move(op), {x, y});
}

// The site's values, rounded to the grid and counted in its steps.
absl::StatusOr<Value> InSteps(const Site& site, const Grid& grid, ir::Builder& builder) {
  const Numbers offsets = Mapped(grid.zero_point, [](float point) { return point - 128; });
  PROA_ASSIGN_OR_RETURN(Value x,
                        ByChannel(phi::MultiplyAttrs{}, site.value, site.axis,
                                  Mapped(grid.step, [](float step) { return 1 / step; }), builder));
  PROA_ASSIGN_OR_RETURN(x, ByChannel(phi::AddAttrs{}, x, site.axis, offsets, builder));
  PROA_ASSIGN_OR_RETURN(x, Rounded(x, builder));
  return ByChannel(phi::AddAttrs{}, x, site.axis, Mapped(offsets, std::negate()), builder);
}

// Not by dequantize_linear: Paddle's predictor deletes that from weights, and never scales them.
absl::StatusOr<Value> Dequantized(const QuantizedWeights& weights, int axis, ir::Builder& builder) {
  PROA_ASSIGN_OR_RETURN(Value levels, builder.Apply(ir::ConstantAttrs{weights.levels}, {}));
  PROA_ASSIGN_OR_RETURN(levels, builder.Apply(phi::CastAttrs{phi::DType::kFloat32}, {levels}));
  PROA_ASSIGN_OR_RETURN(
      Value scales,
      Constant(Mapped(weights.step, [](float step) { return step * kUnitScale; }), builder));
  PROA_ASSIGN_OR_RETURN(scales, builder.Apply(ir::CombineAttrs{}, {scales}));
  return builder.Apply(phi::FakeChannelWiseDequantizeMaxAbsAttrs{.quant_axis = axis},
                       {levels, scales});
}

// Returns what takes the place of the layer's result.
absl::StatusOr<Value> Quantized(const Layer& layer, Value input, const Grid& grid,
                                const Statistics& statistics) {
  absl::StatusOr<QuantizedWeights> weights = QuantizedWeights::Of(layer.weights, grid, statistics);
  PROA_RETURN_IF_ERROR(WithContext(weights.status(), layer.operation->Describe()));
  std::optional<passes::Linear> linear = passes::Linear::Of(layer.operation->result());
  ABSL_CHECK(linear.has_value());
  ir::Builder builder(*layer.operation->block());
  builder.InsertBefore(layer.operation);
  builder.set_location(layer.operation->location());
  linear->operands[0] = input;
  PROA_ASSIGN_OR_RETURN(linear->weights(), Dequantized(*weights, layer.weights.out_axis, builder));
  if (const phi::Tensor* bias = linear->bias ? ir::ConstantOf(linear->bias) : nullptr)
    std::ranges::transform(weights->lost, passes::NumbersOf(*bias), weights->lost.begin(),
                           std::plus());
  PROA_ASSIGN_OR_RETURN(linear->bias, Constant(weights->lost, builder));
  return linear->Build(builder);
}

void Replace(FloatModel& model, ir::Operation* operation, Value value) {
  const Value old = operation->result();
  for (Site& site : model.sites) site.value = site.value == old ? value : site.value;
  for (Probe& probe : model.probes) probe.value = probe.value == old ? value : probe.value;
  old.ReplaceAllUsesWith(value);
  operation->Erase();
}

absl::Status QuantizeSite(FloatModel& model, size_t index, const std::vector<bool>& chosen,
                          const Statistics& statistics) {
  std::vector<passes::WeightMatrix> all_weights;
  std::vector<const Layer*> layers;
  for (size_t i = 0; i < model.layers.size(); ++i) {
    if (model.layers[i].site != index) continue;
    all_weights.push_back(model.layers[i].weights);
    if (chosen[i]) layers.push_back(&model.layers[i]);
  }
  const Site site = model.sites[index];
  const bool is_shortcut =
      !site.between.empty() && chosen[site.between[0]] && chosen[site.between[1]];
  if (layers.empty() && !is_shortcut) return absl::OkStatus();
  const Grid grid = Grid::Of(statistics, all_weights);

  // A residual reads the levels too, if that saves storing the tensor in float32.
  std::vector<passes::Reader> others = passes::ReadersOf(site.value);
  std::erase_if(others, [&](const passes::Reader& reader) {
    return !reader.is_chain && std::ranges::count(layers, reader.operation, &Layer::operation) > 0;
  });
  const bool shares = site.is_watched && !others.empty() && passes::CanWriteNarrow(site.value) &&
                      std::ranges::all_of(others, &passes::Reader::is_chain);

  ir::Builder builder(model.program->body());
  builder.InsertBefore(site.value.defining_op()->next());
  builder.set_location(site.value.defining_op()->location());
  PROA_ASSIGN_OR_RETURN(const Value steps, InSteps(site, grid, builder));
  if (shares) {
    PROA_ASSIGN_OR_RETURN(const Value values,
                          ByChannel(phi::MultiplyAttrs{}, steps, site.axis, grid.step, builder));
    for (const passes::Reader& reader : others) reader.use->Set(values);
  }
  for (const Layer* layer : layers) {
    PROA_ASSIGN_OR_RETURN(const Value result, Quantized(*layer, steps, grid, statistics));
    Replace(model, layer->operation, result);
  }
  return absl::OkStatus();
}

// The op of Paddle's for a constant that it expects to see in the program; or nothing.
std::optional<phi::Op> LiteralOf(const phi::Tensor& tensor) {
  constexpr int64_t kLongestList = 16;
  const phi::Shape shape(tensor.shape().begin(), tensor.shape().end());
  if (tensor.dtype() == phi::DType::kInt64 && tensor.rank() == 1 &&
      tensor.numel() <= kLongestList) {
    const absl::Span<const int64_t> values = tensor.values<const int64_t>();
    return phi::FullIntArrayAttrs{.value = {values.begin(), values.end()}};
  }
  if (tensor.numel() > 1 || IsComplex(tensor.dtype())) return std::nullopt;
  return phi::FullAttrs{{shape.begin(), shape.end()},
                        tensor.numel() == 0 ? phi::Scalar(0) : tensor.view().ScalarAt(0),
                        tensor.dtype()};
}

bool IsScaleOfQuantization(Value value) {
  return !value.all_users([](const ir::Operation* user) {
    return !user->is<phi::QuantizeLinearAttrs>() && !user->is<phi::DequantizeLinearAttrs>();
  });
}

}  // namespace

absl::Status QuantizeLayers(FloatModel& model, const std::vector<bool>& chosen,
                            absl::Span<const Statistics> statistics) {
  for (size_t site = 0; site < model.sites.size(); ++site)
    PROA_RETURN_IF_ERROR(QuantizeSite(model, site, chosen, statistics[site]));
  return absl::OkStatus();
}

absl::Status ThawConstants(ir::Program& program) {
  passes::EraseDeadCode(program.body());
  program.parameters().clear();
  std::vector<ir::Operation*> constants;
  program.body().Walk([&](ir::Operation* operation) {
    if (operation->is<ir::ConstantAttrs>()) constants.push_back(operation);
  });
  for (ir::Operation* constant : constants) {
    const phi::Tensor& tensor = constant->op().as<ir::ConstantAttrs>().value;
    ir::Builder builder(*constant->block());
    Value thawed;
    // Paddle's own passes read a scale from its parameter.
    if (const auto literal = LiteralOf(tensor);
        literal && !IsScaleOfQuantization(constant->result())) {
      builder.InsertBefore(constant);
      PROA_ASSIGN_OR_RETURN(thawed, builder.Apply(*literal, {}));
    } else {
      const std::string name = absl::StrFormat("constant_%d", program.parameters().size());
      program.parameters().emplace(name, tensor);
      builder.InsertBefore(program.body().front());
      PROA_ASSIGN_OR_RETURN(const auto parameter,
                            ir::ParameterOp::Build(builder, name, tensor.meta()));
      thawed = parameter.out();
    }
    constant->result().ReplaceAllUsesWith(thawed);
    constant->Erase();
  }
  return absl::OkStatus();
}

}  // namespace proa::quantize
