#include "proa/frontend/formats/legacy/translator.h"

#include <algorithm>

#include "proa/frontend/formats/weights/tensor_desc.h"
#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::Value;
using ::proa::phi::OperandKind;

// Before Paddle 2.5 what is now of rank 0 had the shape [1], and later ops rely on that. A file
// with no version is as old as its variables' declarations show.
bool HasNoRankZero(const LegacyFile& file, std::string_view variable) {
  constexpr int64_t kFirstWithRankZero = 2'005'000;
  if (file.version == 0) return file.MetaOf(variable).has_rank(1);
  return file.version < kFirstWithRankZero;
}

}  // namespace

void LegacyTranslator::Fail(const absl::Status& status) {
  if (status.ok() || !ok()) return;
  status_ = WithContext(status, absl::StrCat(op_.name, " (", builder_.location(), ")"));
}

absl::Status LegacyTranslator::Finish() {
  for (const LegacySlot& slot : op_.inputs) {
    if (std::ranges::find(asked_for_, slot.name) == asked_for_.end()) {
      Fail(Unsupported("input '", slot.name, "' is not supported"));
    }
  }
  return status_;
}

std::vector<Value> LegacyTranslator::Read(absl::Span<const std::string_view> variables) {
  std::vector<Value> values;
  for (const std::string_view variable : variables) {
    if (!values.emplace_back(scope_.Find(variable))) {
      Fail(Invalid("variable '", variable, "' is read before anything writes it"));
    }
  }
  return values;
}

std::vector<Value> LegacyTranslator::Inputs(std::string_view slot) {
  asked_for_.push_back(slot);
  return Read(op_.Inputs(slot));
}

Value LegacyTranslator::OptionalInput(std::string_view slot) {
  const std::vector<Value> values = Inputs(slot);
  if (values.size() > 1) {
    Fail(Invalid("input '", slot, "' must be 1 variable, but is ", values.size()));
  }
  return values.empty() ? Value() : values[0];
}

Value LegacyTranslator::Input(std::string_view slot) {
  const Value value = OptionalInput(slot);
  if (!value) Fail(Invalid("input '", slot, "' is missing"));
  return value;
}

Value LegacyTranslator::Overwritten(std::string_view slot) {
  if (op_.Output(slot).empty()) Fail(Invalid("output '", slot, "' must be 1 variable"));
  return Read({op_.Output(slot)})[0];
}

ir::IntArrayArg LegacyTranslator::IntArray(const phi::LegacyOperand& places) {
  const Value whole = OptionalInput(places.slot);
  std::vector<Value> elements = Inputs(places.list_slot);
  if (whole) return whole;
  const SavedAttribute* saved = elements.empty() ? op_.Find(places.attribute) : nullptr;
  if (saved != nullptr && saved->variables.empty()) {
    const ir::Argument none = ir::IntArrayArg(Value());
    return std::get<ir::IntArrayArg>(
        Take(MakeLiteral({.kind = OperandKind::kIntArray}, *saved), none));
  }
  if (saved != nullptr) elements = Read(saved->variables);
  if (saved != nullptr && elements.size() == 1) return elements[0];
  return std::vector<ir::ScalarArg>(elements.begin(), elements.end());
}

ir::Argument LegacyTranslator::Operand(const phi::OperandDef& def) {
  const phi::LegacyOperand& places = def.legacy;
  if (def.kind == OperandKind::kIntArray) return IntArray(places);
  if (def.kind == OperandKind::kTensorList) return ir::ListArg(Inputs(places.slot));
  if (def.kind == OperandKind::kTensor) {
    return def.optional ? OptionalInput(places.slot) : Input(places.slot);
  }
  if (const Value value = OptionalInput(places.slot)) return value;
  const SavedAttribute* saved = op_.Find(places.attribute);
  if (saved == nullptr) {
    if (!def.optional) Fail(Invalid("attribute '", places.attribute, "' is missing"));
    return Value();
  }
  if (saved->variables.size() == 1) return Read(saved->variables)[0];
  return Take(MakeLiteral(def, *saved), ir::Argument());
}

std::vector<ir::Argument> LegacyTranslator::Operands(const phi::OpDef& def) {
  std::vector<ir::Argument> arguments;
  arguments.reserve(def.inputs.size());
  for (const phi::OperandDef& input : def.inputs) arguments.push_back(Operand(input));
  return arguments;
}

phi::DType LegacyTranslator::DTypeAttribute(std::string_view name, phi::DType fallback) {
  const phi::DType dtype = Take(DTypeOfNumber(Attribute<int64_t>(name, -1)), fallback);
  return dtype == phi::DType::kUndefined ? fallback : dtype;
}

int LegacyTranslator::Rank(Value value) {
  if (!value) return 0;
  if (!value.meta().ranked) Fail(Unsupported("the rank of its inputs must be known before a run"));
  return value.meta().rank();
}

const ir::Operation* LegacyTranslator::Build(phi::Op op, absl::Span<const ir::Argument> arguments) {
  if (!ok()) return nullptr;
  const absl::StatusOr<ir::Operation*> built =
      ir::BuildFromArgs(builder_, std::move(op), arguments);
  status_ = built.status();
  return built.value_or(nullptr);
}

Value LegacyTranslator::Apply(phi::Op op, absl::Span<const ir::Argument> arguments) {
  const ir::Operation* built = Build(std::move(op), arguments);
  return built == nullptr ? Value() : built->result();
}

std::vector<Value> LegacyTranslator::ApplyAll(phi::Op op,
                                              absl::Span<const ir::Argument> arguments) {
  const size_t count = op.def().outputs.size();
  const ir::Operation* built = Build(std::move(op), arguments);
  return built == nullptr ? std::vector<Value>(count) : built->results();
}

void LegacyTranslator::Write(std::string_view variable, Value value) {
  if (value.meta().has_rank(0) && HasNoRankZero(file_, variable)) {
    value = Apply(phi::ReshapeAttrs{}, {value, ir::IntArrayArg(std::vector<int64_t>{1})});
  }
  scope_.Set(variable, value);
}

void LegacyTranslator::SetOutput(std::string_view slot, Value value) {
  const absl::Span<const std::string_view> variables = op_.Outputs(slot);
  if (!ok() || variables.empty()) return;
  if (variables.size() != value.type().tensors().size()) {
    return Fail(Invalid("output '", slot, "' must be ", value.type().tensors().size(),
                        " variables, but is ", variables.size()));
  }
  if (!value.type().is_vector()) return Write(variables[0], value);
  const ir::Operation* members = Build(ir::UnpackAttrs{}, {value});
  for (int i = 0; members != nullptr && i < members->result_count(); ++i) {
    Write(variables[i], members->result(i));
  }
}

void LegacyTranslator::Emit(const phi::OpDef& def, std::vector<ir::Argument> arguments) {
  absl::StatusOr<phi::Op> op = MakeOp(def, op_, Naming::kLegacy);
  if (!op.ok()) return Fail(op.status());
  Emit(*std::move(op), std::move(arguments));
}

void LegacyTranslator::Emit(phi::Op op, std::vector<ir::Argument> arguments) {
  Fail(FoldScaleTensor(op, absl::MakeSpan(arguments)));
  const ir::Operation* built = Build(std::move(op), arguments);
  for (int i = 0; built != nullptr && i < built->result_count(); ++i) {
    const phi::OperandDef& output = built->def().outputs[i];
    const Value result = built->result(i);
    // Hidden outputs have no later op to rely on their shape.
    if (output.optional && !result.type().is_vector()) {
      for (const std::string_view name : op_.Outputs(output.legacy.slot)) scope_.Set(name, result);
    } else {
      SetOutput(output.legacy.slot, result);
    }
  }
}

}  // namespace proa::formats
