// Reads a saved model, in any of its forms. Files are untrusted; an error names the file, and says
// what is wrong and where.

#ifndef PROA_FRONTEND_FORMATS_MODEL_H_
#define PROA_FRONTEND_FORMATS_MODEL_H_

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "proa/frontend/formats/model_summary.h"  // IWYU pragma: export
#include "proa/ir/core/program.h"
#include "proa/phi/core/op_registry.h"

namespace proa::formats {

struct ModelFiles {
  std::filesystem::path program;
  std::filesystem::path parameters;  // Need not exist, if the model has no parameters.
};

// From a .json, .pdmodel or .pir file with its .pdiparams beside it, a prefix of both, or a folder
// that holds one model.
absl::StatusOr<ModelFiles> FindModel(const std::filesystem::path& path);

// A verified program with its parameters loaded. The form is told from the bytes, not the name. An
// unsupported model's error lists all of its missing ops.
absl::StatusOr<std::unique_ptr<ir::Program>> LoadModel(const ModelFiles& files,
                                                       const phi::OpRegistry& ops);
absl::StatusOr<std::unique_ptr<ir::Program>> LoadModelFromMemory(std::string_view program,
                                                                 std::string_view parameters,
                                                                 const phi::OpRegistry& ops);

// Needs no parameters. The outputs' types are inferred if proa can import the model, and are the
// stored ones otherwise.
absl::StatusOr<ModelSummary> SummarizeModel(const std::filesystem::path& program,
                                            const phi::OpRegistry& ops);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_MODEL_H_
