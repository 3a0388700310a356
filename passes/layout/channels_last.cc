#include "proa/passes/layout/channels_last.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/manipulation_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

using ::proa::phi::OperandKind;

constexpr auto kNchw = static_cast<int32_t>(phi::Layout::kNchw);
constexpr auto kNhwc = static_cast<int32_t>(phi::Layout::kNhwc);
constexpr std::array<int, 4> kAxisWithChannelsLast = {0, 3, 1, 2};

// How to run one operation with channels last.
struct Conversion {
  phi::Op op;
  std::vector<int> images;  // The operands to convert: tensors, or vectors of them.
  int axis_operand = -1;
};

// An elementwise op works in either layout, if all its tensors are converted alike.
phi::LayoutDef LayoutOf(const phi::OpDef& def) {
  if (!def.has(phi::Trait::kElementwise) || def.outputs.size() != 1) return def.layout;
  phi::LayoutDef layout = def.layout;
  for (size_t i = 0; i < def.inputs.size(); ++i) {
    const OperandKind kind = def.inputs[i].kind;
    if (kind == OperandKind::kTensor || kind == OperandKind::kTensorList) layout.images |= 1U << i;
  }
  return layout;
}

bool AreImages(ir::Value value) {
  const auto is_image = [](const phi::TensorInfo& tensor) { return tensor.meta.has_rank(4); };
  return value && std::ranges::all_of(value.type().tensors(), is_image);
}

std::optional<Conversion> ConversionOf(const ir::Operation& operation) {
  const phi::OpDef& def = operation.def();
  const phi::LayoutDef layout = LayoutOf(def);
  if (layout.images == 0 || !AreImages(operation.result())) return std::nullopt;
  Conversion conversion{operation.op(), {}, layout.axes};
  for (int i = 0; i < operation.operand_count(); ++i) {
    if (((layout.images >> i) & 1U) != 0) conversion.images.push_back(i);
  }
  // Those after the first may broadcast, as an epilogue's do.
  if (!def.has(phi::Trait::kElementwise) && !AreImages(operation.operand(conversion.images[0])))
    return std::nullopt;
  if (layout.axes >= 0 && !ir::KnownInts(operation.operand(layout.axes))) return std::nullopt;
  if (!layout.format.empty()) {
    const phi::Attribute format = operation.op().Get(*def.FindAttribute(layout.format));
    absl::StatusOr<phi::Op> op = operation.op().With(layout.format, std::string("NHWC"));
    if (std::get<std::string>(format) != "NCHW" || !op.ok()) return std::nullopt;
    conversion.op = *std::move(op);
  }
  return conversion;
}

// The value with channels last, if it was transferred or transposed from there.
ir::Value SourceOf(ir::Value value) {
  const bool found = PermutationOf(value) == std::vector<int64_t>{0, 3, 1, 2} &&
                     value.defining_op()->operand(0).meta().ranked;
  return found ? value.defining_op()->operand(0) : ir::Value();
}

absl::StatusOr<ir::Value> ToChannelsLast(ir::Value value, ir::Rewriter& rewriter) {
  if (const ir::Value source = SourceOf(value)) return source;
  if (value.meta().numel() == 1) return value;  // The same in any layout.
  if (value.meta().rank() < 4) {                // It broadcasts, so it has the last axes.
    std::vector<int64_t> axes(4 - value.meta().rank());
    std::iota(axes.begin(), axes.end(), 0);
    PROA_ASSIGN_OR_RETURN(const auto unsqueeze, ir::UnsqueezeOp::Build(rewriter, value, axes));
    value = unsqueeze.out();
  }
  return rewriter.Apply(phi::TransferLayoutAttrs{kNchw, kNhwc}, {value});
}

absl::StatusOr<ir::Value> ToChannelsFirst(ir::Value value, ir::Rewriter& rewriter) {
  return rewriter.Apply(phi::TransferLayoutAttrs{kNhwc, kNchw}, {value});
}

// Converts a tensor, or each tensor of a vector.
absl::StatusOr<ir::Value> Map(ir::Value value,
                              absl::StatusOr<ir::Value> (*convert)(ir::Value, ir::Rewriter&),
                              ir::Rewriter& rewriter) {
  if (!value) return value;
  if (!value.type().is_vector()) return convert(value, rewriter);
  std::optional<std::vector<ir::Value>> members = ir::Members(value);
  if (!members) {
    PROA_ASSIGN_OR_RETURN(const auto unpack, ir::UnpackOp::Build(rewriter, value));
    members = unpack->results();
  }
  for (ir::Value& member : *members) {
    PROA_ASSIGN_OR_RETURN(member, convert(member, rewriter));
  }
  return rewriter.Apply(ir::CombineAttrs{}, *members);
}

// What ToChannelsLast would give.
phi::TensorMeta WithChannelsLast(phi::TensorMeta meta) {
  if (meta.numel() == 1) return meta;
  meta.dims.insert(meta.dims.begin(), 4 - meta.rank(), 1);
  return {meta.dtype, {meta.dims[0], meta.dims[2], meta.dims[3], meta.dims[1]}, phi::Layout::kNhwc};
}

// The kernel that the operation would have after the conversion, if any.
const phi::KernelDef* KernelAfter(const Target& target, const ir::Operation& operation,
                                  const Conversion& conversion) {
  const std::vector<ir::Value> operands = operation.operands();
  std::vector<CandidateInput> inputs(operands.begin(), operands.end());
  for (const int index : conversion.images) {
    if (!operands[index]) continue;
    inputs[index] = {};
    for (const phi::TensorInfo& tensor : operands[index].type().tensors())
      inputs[index].Extend(WithChannelsLast(tensor.meta));
  }
  uint32_t used = 0;
  for (const ir::Value result : operation.results())
    used |= result.used() ? 1U << result.index() : 0;
  return target.KernelFor(conversion.op, inputs, used);
}

bool ShouldConvert(const Target& target, const ir::Operation& operation,
                   const Conversion& conversion) {
  const auto fits = [](const phi::TensorInfo& tensor) {
    return tensor.meta.ranked && tensor.meta.rank() <= 4;
  };
  bool follows = false;
  for (const int index : conversion.images) {
    const ir::Value operand = operation.operand(index);
    if (!operand) continue;
    if (!std::ranges::all_of(operand.type().tensors(), fits)) return false;
    for (const ir::Value member : ir::Members(operand).value_or(std::vector{operand}))
      follows |= static_cast<bool>(SourceOf(member));
  }
  const phi::LayoutDef& layout = operation.def().layout;
  // Without a format, it stays the op that it was, and keeps its kernel.
  if (layout.format.empty() || !(follows || layout.preferred)) return follows;
  const phi::KernelDef* kernel = KernelAfter(target, operation, conversion);
  if (kernel == nullptr) return follows && !target.Accepts(operation);
  // A reference kernel is no faster in one layout than in the other.
  return follows || kernel->key.backend != phi::Backend::kReference;
}

absl::StatusOr<bool> Convert(const Target& target, ir::Operation* operation,
                             ir::Rewriter& rewriter) {
  // Moving a transfer past an unpack lets each member's users see it.
  if (const ir::UnpackOp unpack(operation); unpack) {
    const std::optional<std::vector<ir::Value>> members = ir::Members(unpack.vector());
    return members && rewriter.Replace(operation, *members);
  }
  const std::optional<Conversion> conversion = ConversionOf(*operation);
  if (!conversion || !ShouldConvert(target, *operation, *conversion)) return false;

  std::vector<ir::Value> operands = operation->operands();
  for (const int index : conversion->images) {
    PROA_ASSIGN_OR_RETURN(operands[index], Map(operands[index], ToChannelsLast, rewriter));
  }
  if (conversion->axis_operand >= 0) {
    ir::Value& axis = operands[conversion->axis_operand];
    std::vector<int32_t> moved;
    for (const int64_t old : ir::KnownInts(axis).value_or(phi::Shape()))
      moved.push_back(kAxisWithChannelsLast[(old + 4) % 4]);
    std::ranges::sort(moved);
    const phi::Shape shape = moved.size() == 1 ? phi::Shape() : phi::Shape{std::ssize(moved)};
    PROA_ASSIGN_OR_RETURN(
        axis, rewriter.Apply(ir::ConstantAttrs{phi::Tensor::Of<int32_t>(moved, shape)}, {}));
  }
  PROA_ASSIGN_OR_RETURN(const ir::Operation* converted, rewriter.Create(conversion->op, operands));
  std::vector<ir::Value> results = converted->results();
  PROA_ASSIGN_OR_RETURN(results[0], Map(results[0], ToChannelsFirst, rewriter));
  return rewriter.Replace(operation, results);
}

}  // namespace

Pass ChannelsLast(const Target& target) {
  const ir::Pattern convert(nullptr, std::bind_front(Convert, target));
  return {"channels-last", "Runs convolutions, and what follows them, with channels last.",
          [convert](ir::Program& program) { return ApplyPatterns(program, {convert}); }};
}

}  // namespace proa::passes
