#ifndef PROA_IR_TEXT_PARSER_H_
#define PROA_IR_TEXT_PARSER_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/op_registry.h"

namespace proa::ir {

// Reads text IR (docs/text-ir.md) and verifies it. An error begins with its line. Types that are
// written are checked against the shape rules and kept; the others are inferred. An op with no
// location of its own gets its line as one, if `locate_by_line`.
absl::StatusOr<std::unique_ptr<Program>> Parse(std::string_view text, const phi::OpRegistry& ops,
                                               bool locate_by_line = false);

}  // namespace proa::ir

#endif  // PROA_IR_TEXT_PARSER_H_
