// Reads a saved model, in any of its forms. Files are untrusted; an error names the file, and says
// what is wrong and where.

#ifndef PROA_FRONTEND_FORMATS_MODEL_H_
#define PROA_FRONTEND_FORMATS_MODEL_H_

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/frontend/formats/model_summary.h"  // IWYU pragma: export
#include "proa/ir/core/program.h"
#include "proa/phi/core/op_registry.h"

namespace proa::formats {

class HeldFiles;

struct ModelFiles {
  std::filesystem::path program;
  // Need not exist if the model has no parameters. Nor if it is the usual name for that program's,
  // and the program's folder has a file for each parameter instead.
  std::filesystem::path parameters;
};

struct LoadOptions {
  // Turns on every is_test of a .pdmodel, as Paddle's predictor does.
  bool force_is_test = false;
  // If not empty, the dims of each input in place of the declared ones, from which all other types
  // are inferred anew. An error for text IR, which may have the declared ones folded into it.
  absl::Span<const phi::Dims> input_dims;
  // Only finds out whether the ops allow `input_dims`, and reads no parameters. A program with
  // control flow passes, since the op that objects may never run.
  bool check_only = false;
  // If set, files are opened through it.
  HeldFiles* held = nullptr;
};

// The program with the file that its parameters usually have.
ModelFiles WithParameters(const std::filesystem::path& program);

// From a .json, .pdmodel or .pir file with its .pdiparams beside it, a prefix of both, or a folder
// that holds one model.
absl::StatusOr<ModelFiles> FindModel(const std::filesystem::path& path);

// A verified program with its parameters loaded. The form is told from the bytes, not the name. An
// unsupported model's error lists all of its missing ops.
absl::StatusOr<std::unique_ptr<ir::Program>> LoadModel(const ModelFiles& files,
                                                       const phi::OpRegistry& ops,
                                                       const LoadOptions& options = {});
absl::StatusOr<std::unique_ptr<ir::Program>> LoadModelFromMemory(std::string_view program,
                                                                 std::string_view parameters,
                                                                 const phi::OpRegistry& ops,
                                                                 const LoadOptions& options = {});

// Needs no parameters. The outputs' types are inferred if proa can import the model, and are the
// stored ones otherwise.
absl::StatusOr<ModelSummary> SummarizeModel(const std::filesystem::path& program,
                                            const phi::OpRegistry& ops);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_MODEL_H_
