// Reads the numbers, types and attributes of text IR.

#ifndef PROA_IR_TEXT_LITERALS_H_
#define PROA_IR_TEXT_LITERALS_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proa/ir/core/type.h"
#include "proa/ir/text/dims.h"
#include "proa/ir/text/lexer.h"
#include "proa/phi/core/attribute.h"

namespace proa::ir {

// Items parted by commas, up to and including `close`.
absl::Status ParseList(Lexer& lexer, std::string_view close,
                       absl::FunctionRef<absl::Status()> item);

absl::StatusOr<phi::Scalar> ParseScalar(Lexer& lexer);
absl::StatusOr<Type> ParseType(Lexer& lexer, VariableOfName variables);
// `depth` counts the records that the attribute is inside.
absl::StatusOr<phi::Attribute> ParseAttribute(Lexer& lexer, int depth = 0);

}  // namespace proa::ir

#endif  // PROA_IR_TEXT_LITERALS_H_
