#include "proa/phi/ops/fused/conv_stage.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "proa/phi/core/op.h"
#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

template <auto kMember>
constexpr AttributeDef Field(std::string_view name) {
  return DefineAttribute<ConvStage, kMember>(name, "", /*required=*/false);
}

constexpr std::array kFields = {
    Field<&ConvStage::strides>("strides"),
    Field<&ConvStage::paddings>("paddings"),
    Field<&ConvStage::padding_algorithm>("padding_algorithm"),
    Field<&ConvStage::dilations>("dilations"),
    Field<&ConvStage::groups>("groups"),
    Field<&ConvStage::has_bias>("has_bias"),
    Field<&ConvStage::epilogue>("epilogue"),
    Field<&ConvStage::zero_points>("zero_points"),
    Field<&ConvStage::filter_scales>("filter_scales"),
};

}  // namespace

Record ConvStage::ToRecord() const {
  const ConvStage defaults;
  std::vector<Record::Field> fields;
  for (const AttributeDef& field : kFields) {
    Attribute value = field.get(this);
    if (!Identical(value, field.get(&defaults)))
      fields.push_back({std::string(field.name), std::move(value)});
  }
  return Record(std::move(fields));
}

absl::StatusOr<ConvStage> ConvStage::FromRecord(const Record& record) {
  ConvStage stage;
  for (const auto& [name, value] : record.fields()) {
    const auto* field = std::ranges::find(kFields, name, &AttributeDef::name);
    if (field == kFields.end()) return Invalid("has a stage with an unknown field '", name, "'");
    if (const absl::Status status = field->set(&stage, value); !status.ok())
      return Invalid("has a stage whose '", name, "' ", status.message());
  }
  return stage;
}

}  // namespace proa::phi
