#include "proa/frontend/formats/saved_op.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "proa/frontend/formats/weights/tensor_desc.h"
#include "proa/phi/ops/creation_ops.h"

namespace proa::formats {
namespace {

using ::proa::phi::Attribute;
using ::proa::phi::Scalar;

constexpr std::string_view kFloat32Scale = "float32_scale";

absl::StatusOr<Attribute> ValueFor(const phi::AttributeDef& def, const SavedAttribute& saved) {
  if (!saved.value) {
    return Unsupported("attribute '", saved.name, "' is ",
                       saved.variables.empty() ? "of a kind" : "a tensor, in a place",
                       " that is not supported");
  }
  if (def.type == "dtype" && std::holds_alternative<Scalar>(*saved.value)) {
    PROA_ASSIGN_OR_RETURN(const int64_t number, saved.As<int64_t>());
    return DTypeOfNumber(number);
  }
  const auto* text = std::get_if<std::string>(&*saved.value);
  if (def.name == "data_format" && text != nullptr && *text == "AnyLayout") {
    return std::string("NCHW");
  }
  return *saved.value;
}

// The elements of a small constant, or none.
std::vector<Scalar> ConstantElements(ir::Value value) {
  const ir::Operation* source = value.defining_op();
  if (source == nullptr) return {};
  if (source->is<phi::AssignValueAttrs>()) return source->op().as<phi::AssignValueAttrs>().values;
  if (!source->is<phi::FullAttrs>()) return {};
  const auto& full = source->op().as<phi::FullAttrs>();
  const int64_t count = phi::Product(full.shape);
  return std::vector<Scalar>(count <= phi::kMaxRank ? count : 0, full.value);
}

}  // namespace

const SavedAttribute* SavedOp::Find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &SavedAttribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

bool SavedOp::Flag(std::string_view attribute) const {
  const SavedAttribute* found = Find(attribute);
  return found != nullptr && found->As<Scalar>().value_or(false).as<bool>();
}

absl::StatusOr<phi::Op> MakeOp(const phi::OpDef& def, const SavedOp& saved, Naming naming) {
  std::vector<std::pair<std::string_view, Attribute>> attributes;
  attributes.reserve(def.attributes.size());
  for (const phi::AttributeDef& attribute : def.attributes) {
    const bool renamed = naming == Naming::kLegacy && !attribute.legacy_name.empty();
    if (const SavedAttribute* found =
            saved.Find(renamed ? attribute.legacy_name : attribute.name)) {
      PROA_ASSIGN_OR_RETURN(Attribute value, ValueFor(attribute, *found));
      attributes.emplace_back(attribute.name, std::move(value));
    } else if (attribute.name == kFloat32Scale) {
      const SavedAttribute* scale = saved.Find("scale");
      attributes.emplace_back(kFloat32Scale, Scalar(scale != nullptr && scale->float32));
    }
  }
  return phi::Op::Create(def, attributes);
}

absl::StatusOr<ir::Argument> MakeLiteral(const phi::OperandDef& def, const SavedAttribute& saved) {
  if (def.kind == phi::OperandKind::kScalar) {
    // A legacy file has no float64 attribute, and holds isclose's tolerances as text.
    const auto* text = saved.value ? std::get_if<std::string>(&*saved.value) : nullptr;
    if (double real = 0;
        text != nullptr && IsFloat(def.literal_dtype) && absl::SimpleAtod(*text, &real)) {
      return ir::Argument(ir::ScalarArg(Scalar(real)));
    }
    if (IsInteger(def.literal_dtype)) PROA_RETURN_IF_ERROR(saved.As<int64_t>().status());
    PROA_ASSIGN_OR_RETURN(const Scalar number, saved.As<Scalar>());
    return ir::Argument(ir::ScalarArg(number));
  }
  if (saved.value && std::holds_alternative<Scalar>(*saved.value)) {
    PROA_ASSIGN_OR_RETURN(const int64_t number, saved.As<int64_t>());
    return ir::Argument(ir::IntArrayArg(std::vector{number}));
  }
  PROA_ASSIGN_OR_RETURN(const auto numbers, saved.As<std::vector<int64_t>>());
  return ir::Argument(ir::IntArrayArg(numbers));
}

absl::Status FoldScaleTensor(phi::Op& op, absl::Span<ir::Argument> arguments) {
  const absl::Span<const phi::OperandDef> inputs = op.def().inputs;
  const size_t index =
      std::ranges::find(inputs, "scale_tensor", &phi::OperandDef::name) - inputs.begin();
  if (index >= arguments.size() || op.def().FindAttribute(kFloat32Scale) == nullptr) {
    return absl::OkStatus();
  }
  const auto* x = std::get_if<ir::Value>(arguments.data());
  auto* tensor = std::get_if<ir::Value>(&arguments[index]);
  if (x == nullptr || !*x || x->type().is_vector() || tensor == nullptr) return absl::OkStatus();
  std::vector<Scalar> scale = ConstantElements(*tensor);
  if (scale.empty()) return absl::OkStatus();

  const bool float32 = tensor->meta().dtype != phi::DType::kFloat64;
  for (Scalar& factor : scale) factor = float32 ? double{factor.as<float>()} : factor.as<double>();
  const int spatial_rank = x->meta().ranked ? std::max(x->meta().rank() - 2, 1) : 2;
  if (scale.size() == 1) scale = std::vector(spatial_rank, scale[0]);
  PROA_ASSIGN_OR_RETURN(op, op.With("scale", scale));
  PROA_ASSIGN_OR_RETURN(op, op.With(kFloat32Scale, Scalar(float32)));
  *tensor = {};
  return absl::OkStatus();
}

bool KeepsStatistics(const SavedOp& batch_norm) {
  return batch_norm.Flag("use_global_stats") ||
         (batch_norm.Flag("is_test") && !batch_norm.Flag("trainable_statistics"));
}

}  // namespace proa::formats
