#ifndef PROA_IR_CORE_VERIFIER_H_
#define PROA_IR_CORE_VERIFIER_H_

#include "absl/status/status.h"
#include "proa/ir/core/program.h"

namespace proa::ir {

// Checks that each value is defined before its uses and in scope there, that regions end in a
// terminator and nest within the limit, and that each operation's types fit its rule.
absl::Status Verify(const Program& program);

}  // namespace proa::ir

#endif  // PROA_IR_CORE_VERIFIER_H_
