#include "proa/ir/text/literals.h"

#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

using ::proa::phi::Scalar;

absl::Status AppendDim(Lexer& lexer, VariableOfName variables, phi::Dims& dims) {
  if (dims.size() == phi::kMaxRank) return Invalid("a rank is past the limit of ", phi::kMaxRank);
  PROA_ASSIGN_OR_RETURN(dims.emplace_back(), ParseDim(lexer, variables));
  return absl::OkStatus();
}

absl::StatusOr<phi::TensorMeta> ParseMeta(Lexer& lexer, VariableOfName variables) {
  const std::optional<phi::DType> dtype = phi::ParseDType(lexer.peek());
  if (!dtype || dtype == phi::DType::kUndefined) return lexer.Unexpected("a dtype");
  lexer.Take();
  PROA_RETURN_IF_ERROR(lexer.Expect("["));
  if (lexer.TakeIf("*")) {
    PROA_RETURN_IF_ERROR(lexer.Expect("]"));
    return phi::TensorMeta::Unranked(*dtype);
  }
  phi::TensorMeta meta(*dtype, {});
  PROA_RETURN_IF_ERROR(
      ParseList(lexer, "]", [&] { return AppendDim(lexer, variables, meta.dims); }));
  if (lexer.peek() == "@" && lexer.PeekSecond() == "nhwc") {
    if (meta.rank() != 4) return Invalid("only a tensor of rank 4 has a layout");
    lexer.Take();
    lexer.Take();
    meta.layout = phi::Layout::kNhwc;
  }
  return meta;
}

absl::StatusOr<std::vector<Scalar>> ParseScalars(Lexer& lexer, std::string_view close) {
  std::vector<Scalar> scalars;
  PROA_RETURN_IF_ERROR(ParseList(lexer, close, [&]() -> absl::Status {
    PROA_ASSIGN_OR_RETURN(scalars.emplace_back(), ParseScalar(lexer));
    return absl::OkStatus();
  }));
  return scalars;
}

absl::StatusOr<phi::Attribute> ParseTensor(Lexer& lexer) {
  PROA_ASSIGN_OR_RETURN(const phi::TensorMeta meta,
                        ParseMeta(lexer, [](std::string_view) { return phi::Dim::Unknown(); }));
  const std::optional<phi::Shape> shape = meta.shape();
  if (!shape) return Invalid("a constant's shape must be known");
  PROA_RETURN_IF_ERROR(CheckedBytes(meta.dtype, *shape).status());
  PROA_RETURN_IF_ERROR(lexer.Expect("{"));
  if (lexer.peek() == "...") return Invalid("this constant was printed without its elements");
  PROA_ASSIGN_OR_RETURN(const std::vector<Scalar> numbers, ParseScalars(lexer, "}"));
  const int64_t wanted = phi::Product(*shape) * (IsComplex(meta.dtype) ? 2 : 1);
  if (std::ssize(numbers) != wanted) {
    return Invalid("a constant of shape ", meta.ShapeString(), " needs ", wanted,
                   " numbers, but has ", numbers.size());
  }
  PROA_ASSIGN_OR_RETURN(const phi::Tensor tensor, phi::Tensor::Allocate(meta.dtype, *shape));
  VisitDType(meta.dtype, [&]<typename T>() {
    const Scalar* number = numbers.data();
    for (T& element : tensor.values<T>()) {
      element = (number++)->as<T>();
      if constexpr (IsComplex(phi::kDTypeOf<T>))
        element.imag((number++)->as<typename T::value_type>());
    }
  });
  return tensor.Reshaped(*shape, meta.layout);
}

absl::StatusOr<phi::Record> ParseRecord(Lexer& lexer, int depth) {
  constexpr int kMaxDepth = 8;
  if (depth == kMaxDepth) return Invalid("records nest deeper than the limit of ", kMaxDepth);
  std::vector<phi::Record::Field> fields;
  PROA_RETURN_IF_ERROR(lexer.Expect("{"));
  PROA_RETURN_IF_ERROR(ParseList(lexer, "}", [&]() -> absl::Status {
    if (lexer.PeekSecond() != "=") return lexer.Unexpected("a field such as axis=1");
    phi::Record::Field& field = fields.emplace_back();
    field.name = lexer.Take();
    lexer.Take();
    PROA_ASSIGN_OR_RETURN(field.value, ParseAttribute(lexer, depth + 1));
    return absl::OkStatus();
  }));
  return phi::Record(std::move(fields));
}

absl::StatusOr<std::vector<phi::Record>> ParseRecords(Lexer& lexer, int depth) {
  std::vector<phi::Record> records;
  PROA_RETURN_IF_ERROR(ParseList(lexer, "]", [&]() -> absl::Status {
    PROA_ASSIGN_OR_RETURN(records.emplace_back(), ParseRecord(lexer, depth));
    return absl::OkStatus();
  }));
  return records;
}

}  // namespace

absl::Status ParseList(Lexer& lexer, std::string_view close,
                       absl::FunctionRef<absl::Status()> item) {
  if (lexer.TakeIf(close)) return absl::OkStatus();
  do {
    PROA_RETURN_IF_ERROR(item());
  } while (lexer.TakeIf(","));
  return lexer.Expect(close);
}

absl::StatusOr<Scalar> ParseScalar(Lexer& lexer) {
  if (lexer.peek() == "true" || lexer.peek() == "false") return Scalar(lexer.Take() == "true");
  int64_t integer = 0;
  double real = 0;
  const bool is_integer = absl::SimpleAtoi(lexer.peek(), &integer);
  if (!is_integer && !absl::SimpleAtod(lexer.peek(), &real)) return lexer.Unexpected("a number");
  lexer.Take();
  return is_integer ? Scalar(integer) : Scalar(real);
}

absl::StatusOr<Type> ParseType(Lexer& lexer, VariableOfName variables) {
  if (!lexer.TakeIf("[")) return ParseMeta(lexer, variables);
  std::vector<phi::TensorInfo> members;
  PROA_RETURN_IF_ERROR(ParseList(lexer, "]", [&]() -> absl::Status {
    PROA_ASSIGN_OR_RETURN(members.emplace_back().meta, ParseMeta(lexer, variables));
    return absl::OkStatus();
  }));
  return Type::Vector(members);
}

absl::StatusOr<phi::Attribute> ParseAttribute(Lexer& lexer, int depth) {
  if (lexer.peek().starts_with('"')) return lexer.TakeString();
  if (lexer.peek() == "{") return ParseRecord(lexer, depth);
  if (lexer.TakeIf("[")) {
    if (lexer.peek() == "{") return ParseRecords(lexer, depth);
    return ParseScalars(lexer, "]");
  }
  const std::optional<phi::DType> dtype = phi::ParseDType(lexer.peek());
  if (!dtype) return ParseScalar(lexer);
  if (lexer.PeekSecond() == "[") return ParseTensor(lexer);
  lexer.Take();
  return *dtype;
}

}  // namespace proa::ir
