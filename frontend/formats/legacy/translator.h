#ifndef PROA_FRONTEND_FORMATS_LEGACY_TRANSLATOR_H_
#define PROA_FRONTEND_FORMATS_LEGACY_TRANSLATOR_H_

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "proa/frontend/formats/legacy/file.h"
#include "proa/frontend/formats/scope.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/ops/arguments.h"

namespace proa::formats {

using LegacyScope = Scope<std::string_view>;

// Translates one legacy op: reads its variables, builds operations, and writes its outputs.
//
// The first error sticks, so that a translation reads as a formula. After one, nothing more is
// built and values are null. Finish reports it.
class LegacyTranslator {
 public:
  LegacyTranslator(const LegacyFile& file, const LegacyOp& op, ir::Builder& builder,
                   LegacyScope& scope)
      : file_(file), op_(op), builder_(builder), scope_(scope) {}

  const LegacyFile& file() const { return file_; }
  const LegacyOp& op() const { return op_; }
  const LegacyScope& scope() const { return scope_; }
  bool ok() const { return status_.ok(); }
  // Adds the op and its location to an error.
  void Fail(const absl::Status& status);
  // It is also an error if the op has an input that nothing asked for.
  absl::Status Finish();

  std::vector<ir::Value> Inputs(std::string_view slot);
  ir::Value OptionalInput(std::string_view slot);
  ir::Value Input(std::string_view slot);
  // The value that an output's variable has so far.
  ir::Value Overwritten(std::string_view slot);
  // From the first of its places that is filled. A list of integers that has none is empty.
  ir::Argument Operand(const phi::OperandDef& def);
  ir::IntArrayArg IntArray(const phi::LegacyOperand& places);

  template <typename T>
  T Attribute(std::string_view name, const T& fallback) {
    const SavedAttribute* saved = op_.Find(name);
    return saved == nullptr ? fallback : Take(saved->As<T>(), fallback);
  }
  phi::DType DTypeAttribute(std::string_view name, phi::DType fallback);

  // An error if it is unknown.
  int Rank(ir::Value value);

  // The first result.
  ir::Value Apply(phi::Op op, absl::Span<const ir::Argument> arguments);
  // All of them.
  std::vector<ir::Value> ApplyAll(phi::Op op, absl::Span<const ir::Argument> arguments);
  // Takes a tensor, or a list with a member for each of the slot's variables.
  void SetOutput(std::string_view slot, ir::Value value);

  // The steps of a translation by table. Emit builds the op and writes all of its outputs.
  std::vector<ir::Argument> Operands(const phi::OpDef& def);
  void Emit(const phi::OpDef& def, std::vector<ir::Argument> arguments);
  void Emit(phi::Op op, std::vector<ir::Argument> arguments);

  // For what takes more than Apply. Take gives the result, or else fails and gives the fallback.
  ir::Builder& builder() const { return builder_; }
  template <typename T>
  T Take(absl::StatusOr<T> result, T fallback) {
    if (result.ok()) return *std::move(result);
    Fail(result.status());
    return fallback;
  }

 private:
  std::vector<ir::Value> Read(absl::Span<const std::string_view> variables);
  const ir::Operation* Build(phi::Op op, absl::Span<const ir::Argument> arguments);
  void Write(std::string_view variable, ir::Value value);

  const LegacyFile& file_;
  const LegacyOp& op_;
  ir::Builder& builder_;
  LegacyScope& scope_;
  std::vector<std::string_view> asked_for_;
  absl::Status status_;
};

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_TRANSLATOR_H_
