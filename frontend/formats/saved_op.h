// What an op has in common in PIR and in legacy files, and how it becomes an operation.

#ifndef PROA_FRONTEND_FORMATS_SAVED_OP_H_
#define PROA_FRONTEND_FORMATS_SAVED_OP_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/ir/ops/arguments.h"
#include "proa/phi/core/attribute.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/status.h"

namespace proa::formats {

// Its strings point into the file.
struct SavedAttribute {
  std::string_view name;
  // Nothing for a kind that no op takes, which matters only if one asks for it.
  std::optional<phi::Attribute> value;
  bool float32 = false;                     // Its numbers were stored as float32.
  std::vector<std::string_view> variables;  // That stand for it, in a legacy file.

  template <typename T>
  absl::StatusOr<T> As() const {
    if (!value) return Unsupported("attribute '", name, "' is of a kind that is not supported");
    T result{};
    const absl::Status status = phi::FromAttribute(*value, result);
    if (!status.ok()) return Invalid("attribute '", name, "' ", status.message());
    return result;
  }
};

struct SavedOp {
  // Null if there is none.
  const SavedAttribute* Find(std::string_view attribute) const;
  // Whether it is there as a nonzero number.
  bool Flag(std::string_view attribute) const;

  template <typename T>
  absl::StatusOr<T> Get(std::string_view attribute) const {
    const SavedAttribute* found = Find(attribute);
    if (found == nullptr) return Invalid("attribute '", attribute, "' is missing");
    return found->As<T>();
  }

  std::string_view name;
  std::vector<SavedAttribute> attributes;
};

enum class Naming : uint8_t { kPir, kLegacy };

// `def` with the attributes that `saved` has for it, and defaults for the rest.
absl::StatusOr<phi::Op> MakeOp(const phi::OpDef& def, const SavedOp& saved, Naming naming);

// The literal for a mutable attribute that was saved as an attribute.
absl::StatusOr<ir::Argument> MakeLiteral(const phi::OperandDef& def, const SavedAttribute& saved);

// Turns a resizing op's constant scale_tensor into its attribute. Leaves other ops alone.
absl::Status FoldScaleTensor(phi::Op& op, absl::Span<ir::Argument> arguments);

// Whether a batch norm leaves its running statistics as they are.
bool KeepsStatistics(const SavedOp& batch_norm);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_SAVED_OP_H_
