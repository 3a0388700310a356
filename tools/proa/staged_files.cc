#include "proa/tools/proa/staged_files.h"

#include <unistd.h>

#include <system_error>

#include "absl/strings/str_cat.h"
#include "proa/phi/core/status.h"

namespace proa::cli {

namespace fs = std::filesystem;

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  for (const File& file : files_) fs::remove(file.staged, ignored);
}

absl::StatusOr<fs::path> StagedFiles::Add(const fs::path& destination) {
  std::error_code error;
  if (fs::exists(destination, error) && !fs::is_regular_file(destination, error)) {
    return Invalid("cannot write ", destination.string(), ": it is not a regular file");
  }
  // A link is written through, and not replaced.
  const fs::path target = fs::weakly_canonical(destination, error);
  if (error) return Invalid("cannot write ", destination.string(), ": ", error.message());
  files_.push_back({absl::StrCat(target.string(), ".part", getpid()), target});
  return files_.back().staged;
}

absl::Status StagedFiles::Commit() {
  for (const File& file : files_) {
    std::error_code error;
    fs::rename(file.staged, file.destination, error);
    if (error) return Invalid("cannot write ", file.destination.string(), ": ", error.message());
  }
  files_.clear();
  return absl::OkStatus();
}

}  // namespace proa::cli
