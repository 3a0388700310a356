#include "proa/frontend/formats/pir/file.h"

#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/status.h"
#include "simdjson.h"

namespace proa::formats {
namespace {

using ::proa::phi::DType;
using ::proa::phi::Scalar;
using ::simdjson::dom::array;
using ::simdjson::dom::element;
// An element, or the error that came of looking for it.
using Json = simdjson::simdjson_result<element>;

// Its constructor takes only a temporary.
Json AsJson(const element& value) { return {element(value)}; }

constexpr int64_t kNewestVersion = 4;

template <typename T>
std::optional<T> Try(const Json& json) {
  T value{};
  if (json.get(value) != simdjson::SUCCESS) return std::nullopt;
  return value;
}

template <typename T>
absl::StatusOr<T> Member(const Json& object, std::string_view key) {
  if (const std::optional<T> value = Try<T>(object[key])) return *value;
  const bool missing = object[key].error() != simdjson::SUCCESS;
  return Invalid("\"", key, "\" ", missing ? "is missing; it " : "", "must be ",
                 std::is_same_v<T, array>     ? "a list"
                 : std::is_same_v<T, int64_t> ? "an integer"
                                              : "a string");
}

std::string_view Text(const Json& json) { return Try<std::string_view>(json).value_or(""); }

DType ElementType(std::string_view tag) {
  absl::ConsumePrefix(&tag, "0.t_");
  if (tag == "ui8") return DType::kUint8;
  if (tag == "index") return DType::kInt64;
  return phi::ParseDType(tag).value_or(DType::kUndefined);
}

phi::TensorMeta ReadType(const Json& type) {
  const std::optional<array> dims = Try<array>(type["D"].at(1));
  if (Text(type["#"]) != "0.t_dtensor" || !dims) return {};
  phi::TensorMeta meta(ElementType(Text(type["D"].at(0)["#"])), {});
  for (element json : *dims) {
    const std::optional<int64_t> dim = Try<int64_t>(AsJson(json));
    if (!dim) return {};
    meta.dims.push_back(*dim < 0 ? phi::Dim::Unknown() : *dim);
  }
  return meta;
}

std::optional<Scalar> ReadNotFinite(std::string_view name) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (absl::EqualsIgnoreCase(name, "nan")) return std::numeric_limits<double>::quiet_NaN();
  if (absl::EqualsIgnoreCase(name, "inf")) return kInfinity;
  if (absl::EqualsIgnoreCase(name, "-inf")) return -kInfinity;
  return std::nullopt;
}

std::optional<Scalar> ReadPlainNumber(const Json& json) {
  if (const std::optional<bool> flag = Try<bool>(json)) return *flag;
  if (const std::optional<int64_t> whole = Try<int64_t>(json)) return *whole;
  if (const std::optional<double> real = Try<double>(json)) return *real;
  return ReadNotFinite(Text(json));
}

// Sets `float32` if that is how the number was stored.
std::optional<Scalar> ReadTaggedNumber(const Json& json, bool& float32) {
  const std::string_view tag = Text(json["#"]);
  const bool scalar = tag == "1.a_scalar";
  const std::string_view type = scalar ? Text(json["D"].at(0)) : absl::StripPrefix(tag, "0.a_");
  const DType dtype = ElementType(type);
  if (dtype == DType::kUndefined || IsComplex(dtype)) return std::nullopt;
  std::optional<Scalar> number = ReadNotFinite(Text(json["VD"]));
  if (!number) number = ReadPlainNumber(scalar ? json["D"].at(1) : json["D"]);
  if (!number || !IsFloat(dtype)) return number;
  float32 = dtype == DType::kFloat32;
  return float32 ? double{number->as<float>()} : number->as<double>();
}

std::optional<phi::Attribute> ReadAttributeValue(const Json& json, bool& float32) {
  const std::string_view tag = Text(json["#"]);
  if (tag == "0.a_array" || tag == "1.a_intarray") {
    const std::optional<array> elements = Try<array>(json["D"]);
    if (!elements) return std::nullopt;
    std::vector<Scalar> numbers;
    numbers.reserve(elements->size());
    for (element each : *elements) {
      const Json item = AsJson(each);
      const std::optional<Scalar> number =
          item.is_object() ? ReadTaggedNumber(item, float32) : ReadPlainNumber(item);
      if (!number) return std::nullopt;
      numbers.push_back(*number);
    }
    return numbers;
  }
  if (tag == "0.a_str" || tag == "0.a_tensorname" || tag == "1.a_layout") {
    const std::optional<std::string_view> text = Try<std::string_view>(json["D"]);
    return text ? std::optional<phi::Attribute>(std::string(*text)) : std::nullopt;
  }
  if (tag == "1.a_dtype") {
    const std::string_view name = Text(json["D"]);
    return name.starts_with("Undefined") ? DType::kUndefined : phi::ParseDType(name);
  }
  return ReadTaggedNumber(json, float32);
}

absl::Status ReadIds(const Json& owner, std::string_view list, std::string_view key,
                     std::vector<int64_t>& ids) {
  PROA_ASSIGN_OR_RETURN(const array values, Member<array>(owner, list));
  ids.reserve(values.size());
  for (element value : values) {
    PROA_ASSIGN_OR_RETURN(ids.emplace_back(), Member<int64_t>(AsJson(value), key));
  }
  return absl::OkStatus();
}

absl::Status ReadParameter(const Json& json, PirOp& op) {
  const std::string_view name = Text(json["A"].at(3));
  if (name.empty()) return Invalid("a parameter's \"A\" must end in its name");
  PROA_ASSIGN_OR_RETURN(op.results.emplace_back(), Member<int64_t>(json["O"], "%"));
  op.meta = ReadType(json["O"]["TT"]);
  // A file that is not trainable leaves the flags out.
  const Scalar persistable =
      ReadPlainNumber(json["OA"].at(0)).value_or(!name.ends_with("__non_persistable"));
  op.attributes = {{.name = "name", .value = std::string(name)},
                   {.name = "persistable", .value = persistable}};
  return absl::OkStatus();
}

// All but the regions.
absl::Status ReadOp(const Json& json, PirOp& op) {
  PROA_ASSIGN_OR_RETURN(op.name, Member<std::string_view>(json, "#"));
  if (op.name == "p") return ReadParameter(json, op);
  PROA_RETURN_IF_ERROR(ReadIds(json, "I", "%", op.operands));
  PROA_RETURN_IF_ERROR(ReadIds(json, "O", "%", op.results));
  if (op.name == "1.data" || op.name == "1.feed" || op.name == "1.fetch") {
    op.meta = ReadType(json["O"].at(0)["TT"]);
  }
  if (op.name.starts_with("1.array_") || op.name == "1.slice_array_dense") {
    op.meta = ReadType(json["O"].at(op.name == "1.array_pop" ? 1 : 0)["TT"]);
  }
  PROA_ASSIGN_OR_RETURN(const array attributes, Member<array>(json, "A"));
  op.attributes.reserve(attributes.size());
  for (element each : attributes) {
    const Json item = AsJson(each);
    SavedAttribute& attribute = op.attributes.emplace_back();
    PROA_ASSIGN_OR_RETURN(attribute.name, Member<std::string_view>(item, "N"));
    attribute.value = ReadAttributeValue(item["AT"], attribute.float32);
  }
  return absl::OkStatus();
}

absl::Status ReadRegion(const Json& region, int depth, int64_t& op_count, PirBlock& block) {
  if (depth > ir::kMaxNesting) {
    return Invalid("regions nest deeper than the limit of ", ir::kMaxNesting);
  }
  PROA_ASSIGN_OR_RETURN(const array blocks, Member<array>(region, "blocks"));
  if (blocks.size() == 0) return absl::OkStatus();
  if (blocks.size() > 1) return Invalid("a region must have 1 block, but has ", blocks.size());
  PROA_RETURN_IF_ERROR(ReadIds(blocks.at(0), "args", "#", block.arguments));
  PROA_ASSIGN_OR_RETURN(const array ops, Member<array>(blocks.at(0), "ops"));
  block.ops.reserve(ops.size());
  for (element each : ops) {
    const Json json = AsJson(each);
    PirOp& op = block.ops.emplace_back();
    op.index = op_count++;
    if (const absl::Status status = ReadOp(json, op); !status.ok()) {
      return WithContext(status, absl::StrCat("op ", op.index));
    }
    const std::optional<array> regions = Try<array>(json["regions"]);
    if (!regions) continue;
    for (element inner : *regions) {
      PROA_RETURN_IF_ERROR(
          ReadRegion(AsJson(inner), depth + 1, op_count, op.regions.emplace_back()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PirFile> ParsePirFile(std::string_view json) {
  const auto document = std::make_shared<simdjson::dom::document>();
  simdjson::dom::parser parser;
  const Json root = parser.parse_into_document(*document, json.data(), json.size());
  if (root.error() != simdjson::SUCCESS) {
    return Invalid("the JSON is truncated or damaged (", simdjson::error_message(root.error()),
                   ")");
  }
  if (Text(root["base_code"]["magic"]) != "pir") {
    return Invalid("the file is JSON, but not a Paddle program: base_code.magic must be \"pir\"");
  }
  PirFile file{.strings = document};
  PROA_ASSIGN_OR_RETURN(file.version, Member<int64_t>(root["base_code"], "version"));
  // 0 is a development build.
  if (file.version < 0 || file.version > kNewestVersion) {
    return Unsupported("PIR version ", file.version,
                       " is not supported; the newest that proa reads is ", kNewestVersion);
  }
  PROA_ASSIGN_OR_RETURN(const array regions, Member<array>(root["program"], "regions"));
  if (regions.size() != 1) return Invalid("a program must have 1 region, but has ", regions.size());
  int64_t op_count = 0;
  PROA_RETURN_IF_ERROR(ReadRegion(regions.at(0), 0, op_count, file.body));
  return file;
}

}  // namespace proa::formats
