// Writes a program as Paddle saves one for inference: PIR JSON version 3, and a .pdiparams file.

#ifndef PROA_FRONTEND_FORMATS_EXPORT_H_
#define PROA_FRONTEND_FORMATS_EXPORT_H_

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "proa/frontend/formats/model.h"
#include "proa/ir/core/program.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::formats {

// Decomposes the ops that Paddle lacks by `rules`, in place. An error lists any that remain.
absl::Status KeepToPaddlesOps(ir::Program& program, const phi::RuleRegistry& rules);

// Saves `program`, whose inputs and outputs are its data and fetch ops, and which has the value of
// each parameter. It first calls KeepToPaddlesOps. Both files are written in full before either
// replaces an old one. A model with no parameters has no parameters file. The folders must exist.
absl::Status SaveModel(ir::Program& program, const ModelFiles& files,
                       const phi::RuleRegistry& rules,
                       const absl::flat_hash_set<std::string>& trainable = {});

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_EXPORT_H_
