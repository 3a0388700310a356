#include "proa/frontend/formats/legacy/ops.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/overload.h"
#include "proa/frontend/formats/legacy/arrays.h"
#include "proa/frontend/formats/legacy/compositions.h"
#include "proa/frontend/formats/legacy/paddle1_ops.h"
#include "proa/frontend/formats/legacy/sequence_ops.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::Value;
using ::proa::phi::Scalar;

// Ops that mean the same as another, for inference.
constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"deformable_conv_v1", "deformable_conv"},
    {"depthwise_conv2d_transpose", "conv2d_transpose"},
    {"memcpy", "assign"},
    {"memcpy_d2h", "assign"},
    {"memcpy_h2d", "assign"},
    {"share_data", "assign"},
    {"squeeze", "squeeze2"},
    {"sync_batch_norm", "batch_norm"},
    {"top_k", "top_k_v2"},
    {"transpose", "transpose2"},
    {"unsqueeze", "unsqueeze2"},
});

// Attributes that change an op's results unless they are false or empty. Paddle's own optimizer
// sets them.
constexpr auto kMustBeOff = std::to_array<std::string_view>({
    "allow_out_of_range",
    "diag_num",
    "enable_int8",
    "fuse_activation",
    "fuse_brelu",
    "fuse_relu",
    "fuse_relu_before_depthwise_conv",
    "fuse_residual_connection",
    "fuse_with_relu",
    "use_quantizer",
});

const phi::OpDef* FindDef(std::string_view name, const phi::OpRegistry& ops) {
  if (const phi::OpDef* def = ops.FindLegacy(name)) return def;
  for (const auto& [synonym, usual] : kSynonyms) {
    if (synonym == name) return ops.FindLegacy(usual);
  }
  return nullptr;
}

bool IsOn(const phi::Attribute& value) {
  return std::visit(absl::Overload{
                        [](const Scalar& number) { return number.as<bool>(); },
                        [](const std::vector<Scalar>& list) { return !list.empty(); },
                        [](const std::string& text) { return !text.empty(); },
                        [](const auto&) { return true; },
                    },
                    value);
}

bool ChangesResults(const SavedAttribute& attribute) {
  const std::string_view name = attribute.name;
  if (!attribute.value) return false;
  if (name == "mkldnn_data_type") return attribute.As<std::string>().value_or("") == "int8";
  if (name == "fused_output_scale") return attribute.As<double>().value_or(0) != 1;
  return (name.starts_with("fused_") || std::ranges::find(kMustBeOff, name) != kMustBeOff.end()) &&
         IsOn(*attribute.value);
}

// `axis` tells where the dims of the lower-ranked input start among the other's.
void AlignAtAxis(LegacyTranslator& t, Value& x, Value& y) {
  const int64_t axis = t.Attribute<int32_t>("axis", -1);
  if (axis == -1) return;
  Value& lower = t.Rank(x) < t.Rank(y) ? x : y;
  const int64_t gap = std::abs(t.Rank(x) - t.Rank(y));
  if (gap == 0 || t.Rank(lower) == 0) return;
  const int64_t trailing = axis < 0 ? -1 - axis : gap - axis;
  if (trailing < 0 || trailing > gap) {
    return t.Fail(
        Invalid("axis ", axis, " does not fit inputs of rank ", t.Rank(x), " and ", t.Rank(y)));
  }
  if (trailing == 0) return;
  std::vector<int64_t> axes(trailing);
  std::iota(axes.begin(), axes.end(), t.Rank(lower));
  lower = t.Apply(phi::UnsqueezeAttrs{}, {lower, ir::IntArrayArg(axes)});
}

void TranslateByTable(LegacyTranslator& t, const phi::OpDef& def) {
  std::vector<ir::Argument> arguments = t.Operands(def);
  if (def.has(phi::Trait::kElementwise) && def.FindAttribute("axis") == nullptr &&
      def.inputs.size() == 2 && def.inputs[0].kind == phi::OperandKind::kTensor &&
      def.inputs[1].kind == phi::OperandKind::kTensor) {
    AlignAtAxis(t, std::get<Value>(arguments[0]), std::get<Value>(arguments[1]));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (def.inputs[i].legacy.attribute == "dim" && t.op().Flag("reduce_all")) {
      arguments[i] = ir::IntArrayArg(std::vector<int64_t>());
    }
  }
  t.Emit(def, std::move(arguments));
}

}  // namespace

bool CanTranslate(std::string_view legacy_name, const phi::OpRegistry& ops) {
  if (FindArrayOp(legacy_name) != nullptr) return true;
  return FindComposition(legacy_name) != nullptr || FindPaddle1Op(legacy_name) != nullptr ||
         IsSequenceOp(legacy_name) || FindDef(legacy_name, ops) != nullptr;
}

void Translate(LegacyTranslator& translator, const phi::OpRegistry& ops, LodTable& lods) {
  const LegacyOp& op = translator.op();
  if (const Composition compose = FindArrayOp(op.name)) return compose(translator);
  if (TranslateOnArray(translator)) return;
  const phi::OpDef* def = FindDef(op.name, ops);
  for (const SavedAttribute& attribute : op.attributes) {
    if (!ChangesResults(attribute)) continue;
    if (def != nullptr && def->FindAttribute(attribute.name) != nullptr) continue;
    return translator.Fail(
        Unsupported("attribute '", attribute.name,
                    "' is set, which is not supported; use the model as it was "
                    "exported or quantized, before Paddle optimized it for a device"));
  }
  if (IsSequenceOp(op.name)) return TranslateSequenceOp(translator, lods);
  const Value offsets = lods.SharedBy(translator, def);
  if (const Composition compose = FindComposition(op.name)) {
    compose(translator);
  } else if (const Composition older = FindPaddle1Op(op.name)) {
    older(translator);
  } else if (def != nullptr) {
    TranslateByTable(translator, *def);
  } else {
    translator.Fail(Unsupported("is not supported"));
  }
  if (offsets) lods.Share(offsets, translator);
}

}  // namespace proa::formats
