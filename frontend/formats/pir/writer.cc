#include "proa/frontend/formats/pir/writer.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/quantization_ops.h"
#include "proa/phi/ops/support/emitter.h"
#include "simdjson.h"

namespace proa::formats {
namespace {

using ::absl::StrCat;
using ::proa::phi::DType;
using Items = std::vector<std::string>;

std::string Quoted(std::string_view text) {
  simdjson::builder::string_builder quoted;
  quoted.escape_and_append_with_quotes(text);
  if (!quoted.validate_unicode()) throw Error(Invalid("a name in the program is not UTF-8"));
  return std::string(quoted.view().value_unsafe());
}

std::string List(const Items& items) { return StrCat("[", absl::StrJoin(items, ","), "]"); }

std::string Tagged(std::string_view tag, std::string_view payload) {
  return StrCat(R"({"#":")", tag, R"(","D":)", payload, "}");
}

std::string Named(std::string_view name, std::string_view value) {
  return StrCat(R"({"AT":)", value, R"(,"N":")", name, R"("})");
}

std::string Dims(const phi::TensorMeta& meta) {
  // The format has no unknown rank. Both Paddle and proa infer the shapes of results anew.
  if (!meta.ranked) return "[-1]";
  Items dims;
  for (const phi::Dim dim : meta.dims) dims.push_back(StrCat(dim.is_number() ? dim.number() : -1));
  return List(dims);
}

std::string TypeOf(const ir::Type& type) {
  static constexpr auto kTags = std::to_array<std::pair<DType, std::string_view>>({
      {DType::kBool, "bool"},
      {DType::kUint8, "ui8"},
      {DType::kInt8, "i8"},
      {DType::kInt16, "i16"},
      {DType::kInt32, "i32"},
      {DType::kInt64, "i64"},
      {DType::kFloat16, "f16"},
      {DType::kBFloat16, "bf16"},
      {DType::kFloat32, "f32"},
      {DType::kFloat64, "f64"},
      {DType::kComplex64, "c64"},
      {DType::kComplex128, "c128"},
  });
  Items tensors;
  for (const phi::TensorInfo& info : type.tensors()) {
    const auto* tag =
        std::ranges::find(kTags, info.meta.dtype, &std::pair<DType, std::string_view>::first);
    tensors.push_back(Tagged("0.t_dtensor", StrCat(R"([{"#":"0.t_)", tag->second, R"("},)",
                                                   Dims(info.meta), R"(,"NCHW",[],0])")));
  }
  return type.is_vector() ? Tagged("0.t_vec", List(tensors)) : tensors[0];
}

std::string Number(std::string_view type, const phi::Scalar& value) {
  const std::string tag = StrCat("0.a_", type);
  if (type == "bool") return Tagged(tag, value.as<bool>() ? "true" : "false");
  if (type.starts_with('i')) return Tagged(tag, StrCat(value.as<int64_t>()));
  const double real = type == "f32" ? value.as<float>() : value.as<double>();
  if (std::isfinite(real)) return Tagged(tag, absl::StrFormat("%.17e", real));
  const std::string_view infinity = real > 0 ? "INF" : "-INF";
  return StrCat(R"({"#":")", tag, R"(","VD":")", std::isnan(real) ? "NaN" : infinity, R"("})");
}

std::string AttributeOf(std::string_view type, const phi::Attribute& attribute) {
  if (const auto* text = std::get_if<std::string>(&attribute))
    return Tagged("0.a_str", Quoted(*text));
  if (const auto* dtype = std::get_if<DType>(&attribute)) {
    return Tagged("1.a_dtype",
                  Quoted(*dtype == DType::kUndefined ? "Undefined(ALL_DTYPE)" : Name(*dtype)));
  }
  if (const auto* number = std::get_if<phi::Scalar>(&attribute)) return Number(type, *number);
  Items numbers;
  if (type == "int_array") {
    for (const phi::Scalar& number : std::get<std::vector<phi::Scalar>>(attribute))
      numbers.push_back(StrCat(number.as<int64_t>()));
    return Tagged("1.a_intarray", List(numbers));
  }
  type.remove_suffix(2);
  for (const phi::Scalar& number : std::get<std::vector<phi::Scalar>>(attribute)) {
    const std::string_view own = std::holds_alternative<double>(number.value()) ? "f64" : "i64";
    numbers.push_back(Number(type == "scalar" ? own : type, number));
  }
  return Tagged("0.a_array", List(numbers));
}

std::string Place() { return Named("place", Tagged("1.a_place", R"([0,0,""])")); }

Items AttributesOf(const phi::Op& op) {
  Items attributes;
  for (const phi::AttributeDef& def : op.def().attributes) {
    if (def.saved_type == "none") continue;
    attributes.push_back(Named(def.name, AttributeOf(def.saved_type, op.Get(def))));
  }
  if (op.def().has(phi::Trait::kPlaced)) attributes.push_back(Place());
  return attributes;
}

// The op of Paddle's that gives the same tensor, for a constant and for an integer that a double
// cannot hold.
phi::Op AsLiteral(const phi::Op& op) {
  if (op.is<phi::FullAttrs>()) {
    const auto& [shape, value, dtype] = op.as<phi::FullAttrs>();
    const bool exact = dtype != DType::kInt64 || std::abs(value.as<double>()) <= 0x1p53;
    if (exact) return op;
    return phi::AssignValueAttrs{shape, dtype, std::vector(phi::Product(shape), value)};
  }
  if (!op.is<ir::ConstantAttrs>()) return op;
  const phi::Tensor& value = op.as<ir::ConstantAttrs>().value;
  if (IsComplex(value.dtype())) throw Error(Unsupported("a complex constant cannot be saved"));
  phi::AssignValueAttrs attrs{{value.shape().begin(), value.shape().end()}, value.dtype()};
  for (int64_t i = 0; i < value.numel(); ++i) attrs.values.push_back(value.view().ScalarAt(i));
  return attrs;
}

// The type to save for a result, or for an argument of a loop's body.
std::string SavedType(const ir::Operation* owner, ir::Value value) {
  // Paddle would take a state that has a type for one to update.
  if ((owner->is<phi::QuantizeLinearAttrs>() || owner->is<phi::DequantizeLinearAttrs>()) &&
      value.index() > 0 && !value.used()) {
    return R"({"#":"NULL"})";
  }
  // It wants what a loop carries to keep the rank that it starts with.
  if (owner->is<ir::WhileAttrs>() && !value.type().is_vector() && !value.meta().ranked)
    return TypeOf(owner->operand(value.index() + 1).type());
  return TypeOf(value.type());
}

class Writer {
 public:
  explicit Writer(const absl::flat_hash_set<std::string>& trainable) : trainable_(trainable) {}

  std::string Region(const ir::Block& block, const ir::Operation* owner = nullptr) {
    const int number = regions_++;
    Items arguments;
    for (int i = 0; i < block.argument_count(); ++i) {
      const ir::Value argument = block.argument(i);
      arguments.push_back(StrCat(R"({"#":)", ids_[argument] = --last_argument_, R"(,"TT":)",
                                 SavedType(owner, argument), "}"));
    }
    Items operations;
    for (const ir::Operation* operation : block) operations.push_back(Operation(*operation));
    return StrCat(R"({"#":"region_)", number, R"(","blocks":[{"#":"block_)", number, R"(","args":)",
                  List(arguments), R"(,"ops":)", List(operations), "}]}");
  }

 private:
  std::string Result(std::string_view type) {
    return StrCat(R"({"%":)", ++last_result_, R"(,"TT":)", type, "}");
  }

  std::pair<std::string, Items> Head(const ir::Operation& operation) {
    const phi::Op op = AsLiteral(operation.op());
    if (op.is<ir::DataAttrs>()) {
      const phi::TensorMeta& meta = operation.result().meta();
      if (!meta.ranked)
        throw Error(Unsupported("Paddle's format cannot hold an input of unknown rank"));
      return {"1.data",
              {Named("name", AttributeOf("str", op.as<ir::DataAttrs>().name)),
               Named("shape", Tagged("1.a_intarray", Dims(meta))),
               Named("dtype", AttributeOf("dtype", meta.dtype)), Place()}};
    }
    if (op.is<ir::FetchAttrs>()) {
      return {"1.fetch",
              {Named("name", AttributeOf("str", op.as<ir::FetchAttrs>().name)),
               Named("col", Number("i32", fetches_++))}};
    }
    if (op.is<ir::YieldAttrs>()) return {"2.yield", {}};
    if (op.is<ir::CombineAttrs>()) return {"0.combine", {}};
    if (op.is<ir::UnpackAttrs>()) return {"0.split", {}};
    return {op.is<ir::MemberAttrs>() ? "0.slice" : StrCat("1.", op.name()), AttributesOf(op)};
  }

  std::string Operation(const ir::Operation& operation) {
    Items operands;
    for (const ir::Value operand : operation.operands())
      operands.push_back(StrCat(R"({"%":)", operand ? ids_.at(operand) : 0, "}"));
    Items results;
    for (const ir::Value result : operation.results()) {
      results.push_back(Result(SavedType(&operation, result)));
      ids_[result] = last_result_;
    }
    if (operation.is<ir::ParameterAttrs>()) {
      const std::string& name = operation.op().as<ir::ParameterAttrs>().name;
      return StrCat(R"({"#":"p","A":[0,1,1,)", Quoted(name), R"(],"DA":[],"O":)", results[0],
                    R"(,"OA":)", trainable_.contains(name) ? "[1,0,1]" : "[1,1,0]", R"(,"QA":[]})");
    }
    const bool is_fetch = operation.is<ir::FetchAttrs>();
    if (is_fetch) results = {Result(TypeOf(operation.operand(0).type()))};
    const std::string all_set =
        Tagged("0.a_array", List(Items(results.size(), Number("bool", true))));
    Items flags;
    if (is_fetch) flags.push_back(Named("persistable", all_set));
    if (!results.empty()) flags.push_back(Named("stop_gradient", all_set));
    Items regions;
    for (int i = 0; i < operation.region_count(); ++i)
      regions.push_back(Region(operation.region(i), &operation));
    const auto [name, attributes] = Head(operation);
    return StrCat(R"({"#":")", name, R"(","A":)", List(attributes), R"(,"I":)", List(operands),
                  R"(,"O":)", List(results), R"(,"OA":)", List(flags),
                  regions.empty() ? "" : StrCat(R"(,"regions":)", List(regions)), "}");
  }

  const absl::flat_hash_set<std::string>& trainable_;
  absl::flat_hash_map<ir::Value, int64_t> ids_;
  int64_t last_result_ = 0;
  int64_t last_argument_ = 0;
  int regions_ = 0;
  int fetches_ = 0;
};

}  // namespace

absl::StatusOr<std::string> ToPirJson(const ir::Program& program,
                                      const absl::flat_hash_set<std::string>& trainable) {
  std::string body;
  PROA_RETURN_IF_ERROR(Catch([&] { body = Writer(trainable).Region(program.body()); }));
  return StrCat(
      R"({"base_code":{"magic":"pir","trainable":true,"version":3},"program":{"regions":[)", body,
      "]}}");
}

}  // namespace proa::formats
