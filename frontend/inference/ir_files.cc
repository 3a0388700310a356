#include "proa/frontend/inference/ir_files.h"

#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "proa/frontend/formats/io/write_file.h"
#include "proa/ir/text/printer.h"
#include "proa/passes/simplify/parameters.h"
#include "proa/phi/core/status.h"

namespace proa::inference {
namespace {

namespace fs = std::filesystem;
using ::proa::passes::Pass;

// The files for debugging are read by people, and there are dozens.
constexpr ir::PrintOptions kWithoutWeights = {.max_elements = 16};

Pass Write(const fs::path& file, ir::PrintOptions options) {
  return {"write-ir", "Writes the program to a file.",
          [file, options](const ir::Program& program) -> absl::StatusOr<bool> {
            std::error_code error;
            fs::create_directories(file.parent_path(), error);
            if (error) {
              return Invalid("cannot make the folder ", file.parent_path().string(), ": ",
                             error.message());
            }
            const std::string text = ir::Print(program, options);
            PROA_RETURN_IF_ERROR(WithContext(formats::WriteFile(file, {text}), file.string()));
            return false;
          }};
}

}  // namespace

std::vector<Pass> WithIrFiles(std::vector<Pass> pipeline, const Config& config) {
  const fs::path folder =
      config.optim_cache_dir().empty() ? "_opt_cache" : config.optim_cache_dir();
  const std::vector<std::string>& watched = config.ir_debug_passes();
  std::vector<Pass> passes;
  const auto write_after = [&](size_t place, const std::string& name) {
    if (!config.ir_debug() || (!watched.empty() && std::ranges::count(watched, name) == 0)) return;
    const std::string stem = absl::StrReplaceAll(name, {{"/", "-"}});
    passes.push_back(Write(folder / absl::StrFormat("%02d_%s.pir", place, stem), kWithoutWeights));
  };
  write_after(0, "original");
  for (size_t i = 0; i < pipeline.size(); ++i) {
    passes.push_back(pipeline[i]);
    write_after(i + 1, pipeline[i].name);
  }
  if (config.save_optim_model()) {
    // The weights go into the text, so that the one file is the whole model.
    passes.push_back(passes::FreezeParameters());
    passes.push_back(Write(folder / "_optimized.pir", {}));
  }
  return passes;
}

}  // namespace proa::inference
