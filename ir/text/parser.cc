#include "proa/ir/text/parser.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/verifier.h"
#include "proa/ir/ops/arguments.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/text/lexer.h"
#include "proa/ir/text/literals.h"
#include "proa/ir/text/printer.h"
#include "proa/ir/text/upgrade.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

// One operation, as written.
struct Statement {
  int line = 0;
  std::vector<std::string_view> results;
  const phi::OpDef* def = nullptr;
  std::vector<Argument> arguments;
  std::vector<std::pair<std::string_view, phi::Attribute>> attributes;
  std::vector<Type> types;
  std::string location;
  std::vector<std::unique_ptr<Block>> regions;
};

// Gives a value its written type. Elements are never written, so those stay as inferred.
Type Adopt(Value value, Type written) {
  for (size_t i = 0; i < written.tensors().size(); ++i) {
    written.mutable_tensors()[i].contents = value.type().tensors()[i].contents;
  }
  value.set_type(std::move(written));
  return value.type();
}

class Parser {
 public:
  Parser(std::string_view text, const phi::OpRegistry& ops, bool locate_by_line, Program& program)
      : lexer_(text), ops_(ops), locate_by_line_(locate_by_line), program_(program) {}

  absl::Status Run() {
    const absl::Status status = ParseProgram();
    if (!status.ok())
      return WithContext(status, absl::StrCat("line ", line_ > 0 ? line_ : lexer_.line()));
    // Again, since inferring a loop's types renews those in its body.
    for (auto& [value, type] : written_) {
      if (!Compatible(type, value.type())) return Invalid("a written type is not the loop's");
      Adopt(value, std::move(type));
    }
    return Verify(program_);
  }

 private:
  absl::Status ParseProgram() {
    if (lexer_.TakeIf("proa")) {
      int version = 0;
      if (!absl::SimpleAtoi(lexer_.peek(), &version) || version < 1)
        return lexer_.Unexpected("a version");
      if (version > kTextVersion) {
        return Unsupported("this is version ", version, " of text IR, and this proa reads up to ",
                           kTextVersion);
      }
      lexer_.Take();
    }
    std::vector<std::string_view> scope;
    while (!lexer_.peek().empty()) PROA_RETURN_IF_ERROR(ParseOperation(program_.body(), 0, scope));
    return absl::OkStatus();
  }

  absl::Status ParseOperation(Block& block, int depth, std::vector<std::string_view>& scope) {
    Statement statement{.line = lexer_.line()};
    PROA_RETURN_IF_ERROR(ParseHead(statement));
    while (lexer_.TakeIf("{")) {
      PROA_ASSIGN_OR_RETURN(statement.regions.emplace_back(), ParseRegion(depth + 1));
    }
    line_ = statement.line;
    const auto missing = MissingOperandOf(*statement.def, statement.arguments.size());
    if (missing)
      statement.arguments.emplace(statement.arguments.begin() + missing->operand, Value());
    PROA_ASSIGN_OR_RETURN(const Operation* operation, Build(block, statement));
    const auto result = [&](int written) {
      return operation->result(missing && written >= missing->result ? written + 1 : written);
    };
    // Results may be left unnamed from the end, as hidden ones usually are.
    const size_t count = operation->result_count() - (missing ? 1 : 0);
    if (statement.results.size() > count || statement.types.size() > count) {
      return Invalid(operation->name(), " has ", count, " results");
    }
    for (int i = 0; i < std::ssize(statement.results); ++i) {
      PROA_RETURN_IF_ERROR(Define(statement.results[i], result(i), scope));
    }
    for (int i = 0; i < std::ssize(statement.types); ++i) {
      PROA_RETURN_IF_ERROR(Keep(result(i), std::move(statement.types[i])));
    }
    line_ = 0;
    return absl::OkStatus();
  }

  absl::Status ParseHead(Statement& statement) {
    if (lexer_.peek().starts_with('%')) {
      PROA_RETURN_IF_ERROR(ParseList(lexer_, "=", [&]() -> absl::Status {
        PROA_ASSIGN_OR_RETURN(statement.results.emplace_back(), ParseName());
        return absl::OkStatus();
      }));
    }
    if (lexer_.PeekSecond() != "(") return lexer_.Unexpected("an op");
    statement.def = FindWrittenOp(ops_, lexer_.peek());
    if (statement.def == nullptr) {
      return Unsupported("unknown op '", lexer_.peek(), "'",
                         lexer_.peek().starts_with("proa.fused_")
                             ? ": fused ops change between releases, so optimize the model again"
                             : "");
    }
    lexer_.Take();
    lexer_.Take();
    PROA_RETURN_IF_ERROR(ParseList(lexer_, ")", [&] { return ParseArgument(statement); }));
    for (bool more = lexer_.TakeIf(":"); more; more = lexer_.TakeIf(",")) {
      PROA_ASSIGN_OR_RETURN(Type type, ParseWrittenType());
      statement.types.push_back(std::move(type));
    }
    if (lexer_.TakeIf("@")) {
      PROA_ASSIGN_OR_RETURN(statement.location, lexer_.TakeString());
    } else if (locate_by_line_) {
      statement.location = absl::StrCat("line ", statement.line);
    }
    return absl::OkStatus();
  }

  absl::Status ParseArgument(Statement& statement) {
    if (lexer_.PeekSecond() == "=") {
      const std::string_view name = lexer_.Take();
      lexer_.Take();
      PROA_ASSIGN_OR_RETURN(phi::Attribute value, ParseAttribute(lexer_));
      statement.attributes.emplace_back(name, std::move(value));
      return absl::OkStatus();
    }
    const size_t index = statement.arguments.size();
    const auto& inputs = statement.def->inputs;
    PROA_ASSIGN_OR_RETURN(
        Argument argument,
        ParseOperand(index < inputs.size() ? inputs[index].kind : phi::OperandKind::kTensor));
    statement.arguments.push_back(std::move(argument));
    return absl::OkStatus();
  }

  absl::StatusOr<Argument> ParseOperand(phi::OperandKind kind) {
    if (lexer_.TakeIf("_")) return Argument(Value());
    if (kind == phi::OperandKind::kScalar) return ParseValueOrNumber();
    if (kind == phi::OperandKind::kTensor || !lexer_.TakeIf("[")) return ParseValue();
    std::vector<Value> members;
    std::vector<ScalarArg> elements;
    PROA_RETURN_IF_ERROR(ParseList(lexer_, "]", [&]() -> absl::Status {
      if (kind == phi::OperandKind::kTensorList) {
        PROA_ASSIGN_OR_RETURN(members.emplace_back(), ParseValue());
      } else {
        PROA_ASSIGN_OR_RETURN(elements.emplace_back(0), ParseValueOrNumber());
      }
      return absl::OkStatus();
    }));
    if (kind == phi::OperandKind::kTensorList) return Argument(ListArg(std::move(members)));
    return Argument(IntArrayArg(std::move(elements)));
  }

  absl::StatusOr<ScalarArg> ParseValueOrNumber() {
    if (lexer_.peek().starts_with('%')) return ParseValue();
    return ParseScalar(lexer_);
  }

  absl::StatusOr<std::string_view> ParseName() {
    if (!lexer_.peek().starts_with('%')) return lexer_.Unexpected("a value such as %x");
    return lexer_.Take();
  }

  absl::StatusOr<Value> ParseValue() {
    const auto found = values_.find(lexer_.peek());
    if (found == values_.end() && lexer_.peek().starts_with('%'))
      return Invalid(lexer_.peek(), " is not defined here");
    PROA_RETURN_IF_ERROR(ParseName().status());
    return found->second;
  }

  absl::StatusOr<Type> ParseWrittenType() {
    return ParseType(lexer_, [&](std::string_view name) {
      return symbols_.try_emplace(name, program_.NewSymbol()).first->second;
    });
  }

  absl::StatusOr<std::unique_ptr<Block>> ParseRegion(int depth) {
    if (depth > kMaxNesting) return Invalid("regions nest deeper than the limit of ", kMaxNesting);
    auto block = std::make_unique<Block>(program_);
    std::vector<std::string_view> scope;
    if (lexer_.TakeIf("(")) {
      PROA_RETURN_IF_ERROR(ParseList(lexer_, ")", [&]() -> absl::Status {
        PROA_ASSIGN_OR_RETURN(const std::string_view name, ParseName());
        PROA_RETURN_IF_ERROR(lexer_.Expect(":"));
        PROA_ASSIGN_OR_RETURN(const Type type, ParseWrittenType());
        const Value argument = block->AddArgument(type);
        PROA_RETURN_IF_ERROR(Keep(argument, type));
        return Define(name, argument, scope);
      }));
    }
    while (!lexer_.TakeIf("}")) PROA_RETURN_IF_ERROR(ParseOperation(*block, depth, scope));
    for (const std::string_view name : scope) values_.erase(name);
    return block;
  }

  static absl::StatusOr<Operation*> Build(Block& block, Statement& statement) {
    absl::StatusOr<phi::Op> op = phi::Op::Create(*statement.def, statement.attributes);
    if (!op.ok()) return WithContext(op.status(), statement.def->name);
    Builder builder(block);
    builder.set_location(statement.location);
    const bool declared = op->is<DataAttrs>() || op->is<ParameterAttrs>();
    if (declared && statement.types.size() == 1 && statement.arguments.empty() &&
        statement.regions.empty()) {
      return builder.Declare(*std::move(op), statement.types[0]);
    }
    return BuildFromArgs(builder, *std::move(op), statement.arguments,
                         std::move(statement.regions));
  }

  absl::Status Define(std::string_view name, Value value, std::vector<std::string_view>& scope) {
    if (!values_.try_emplace(name, value).second) return Invalid(name, " is defined twice");
    scope.push_back(name);
    return absl::OkStatus();
  }

  absl::Status Keep(Value value, Type type) {
    if (!Compatible(type, value.type())) {
      return Invalid("a result is written as ", ToString(type), ", but is ",
                     ToString(value.type()));
    }
    written_.emplace_back(value, Adopt(value, std::move(type)));
    return absl::OkStatus();
  }

  Lexer lexer_;
  const phi::OpRegistry& ops_;
  bool locate_by_line_;
  Program& program_;
  int line_ = 0;  // Of the statement being built; otherwise errors are at the lexer's.
  absl::flat_hash_map<std::string_view, Value> values_;
  absl::flat_hash_map<std::string_view, phi::Dim> symbols_;
  std::vector<std::pair<Value, Type>> written_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Program>> Parse(std::string_view text, const phi::OpRegistry& ops,
                                               bool locate_by_line) {
  auto program = std::make_unique<Program>();
  PROA_RETURN_IF_ERROR(Parser(text, ops, locate_by_line, *program).Run());
  return program;
}

}  // namespace proa::ir
