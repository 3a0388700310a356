#ifndef PROA_FRONTEND_FORMATS_PIR_WRITER_H_
#define PROA_FRONTEND_FORMATS_PIR_WRITER_H_

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"

namespace proa::formats {

// PIR JSON version 3, for a program of ops that Paddle has. `trainable` names parameters.
absl::StatusOr<std::string> ToPirJson(const ir::Program& program,
                                      const absl::flat_hash_set<std::string>& trainable);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_PIR_WRITER_H_
