#include "proa/frontend/formats/legacy/arrays.h"

#include <cstdint>
#include <vector>

#include "proa/frontend/formats/arrays.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/array_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::ScalarArg;
using ::proa::ir::Value;
using Translator = LegacyTranslator;

phi::TensorMeta DeclaredResult(const Translator& t) {
  return t.file().MetaOf(t.op().Output("Out"));
}

void Length(Translator& t) { t.SetOutput("Out", t.Apply(phi::ArrayLengthAttrs{}, {t.Input("X")})); }

void Write(Translator& t) {
  const Value x = t.Input("X");
  const Value index = t.Input("I");
  const Value array = t.Overwritten("Out");
  if (t.ok()) t.SetOutput("Out", t.Take(WriteArray(t.builder(), array, x, index), Value()));
}

void ReadAt(Translator& t, Value array, const ScalarArg& index) {
  if (!t.ok()) return;
  t.SetOutput("Out", t.Take(ReadArray(t.builder(), array, index, DeclaredResult(t)), Value()));
}

void Read(Translator& t) { ReadAt(t, t.Input("X"), t.Input("I")); }

void Join(Translator& t) {
  const Value array = t.Input("X");
  const int32_t axis = t.Attribute("axis", 0);
  const bool stack = t.Attribute("use_stack", false);
  if (!t.ok()) return;
  const std::vector<Value> results =
      t.Take(JoinArray(t.builder(), array, axis, stack, DeclaredResult(t)), std::vector<Value>(2));
  t.SetOutput("Out", results[0]);
  t.SetOutput("OutIndex", results[1]);
}

ScalarArg Bound(Translator& t, const phi::LegacyOperand& places) {
  const ir::IntArrayArg list = t.IntArray(places);
  if (list.whole) return list.whole;
  if (list.elements.size() == 1) return list.elements[0];
  t.Fail(Invalid("an array has one axis, but '", places.attribute, "' has ", list.elements.size(),
                 " numbers"));
  return 0;
}

void Slice(Translator& t) {
  const Value array = t.Input("Input");
  const ScalarArg start = Bound(t, {"StartsTensor", "StartsTensorList", "starts"});
  const ScalarArg end = Bound(t, {"EndsTensor", "EndsTensorList", "ends"});
  if (!t.file().IsArray(t.op().Output("Out"))) return ReadAt(t, array, start);
  t.SetOutput("Out", t.Apply(phi::ArraySliceAttrs{}, {array, start, end}));
}

bool IsCopy(std::string_view name) {
  return name == "assign" || name == "share_data" || name.starts_with("memcpy");
}

}  // namespace

absl::Status CreateArrays(const LegacyBlock& block, ir::Builder& builder, LegacyScope& scope) {
  for (const LegacyVariable& variable : block.variables) {
    if (!variable.array) continue;
    PROA_ASSIGN_OR_RETURN(const Value empty, builder.Apply(phi::ArrayCreateAttrs{}, {}));
    scope.Set(variable.name, empty);
  }
  return absl::OkStatus();
}

Composition FindArrayOp(std::string_view legacy_name) {
  if (legacy_name == "lod_array_length") return Length;
  if (legacy_name == "read_from_array") return Read;
  if (legacy_name == "tensor_array_to_tensor") return Join;
  return legacy_name == "write_to_array" ? Write : nullptr;
}

bool TranslateOnArray(Translator& t) {
  const LegacyOp& op = t.op();
  if (IsCopy(op.name)) return false;
  if (op.name == "slice" && t.file().IsArray(op.Input("Input"))) {
    Slice(t);
    return true;
  }
  for (const LegacySlot& slot : op.inputs) {
    for (const std::string_view name : slot.variables) {
      if (!t.file().IsArray(name)) continue;
      t.Fail(Unsupported("input '", slot.name, "' is a tensor array, which is not supported"));
      return true;
    }
  }
  return false;
}

}  // namespace proa::formats
