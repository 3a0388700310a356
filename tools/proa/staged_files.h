#ifndef PROA_TOOLS_PROA_STAGED_FILES_H_
#define PROA_TOOLS_PROA_STAGED_FILES_H_

#include <filesystem>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace proa::cli {

// Files that are written under other names, and take their own only once all are complete. Without
// a Commit they are removed, and whatever had those names is untouched.
class StagedFiles {
 public:
  StagedFiles() = default;
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  // Where to write what is to become `destination`.
  absl::StatusOr<std::filesystem::path> Add(const std::filesystem::path& destination);
  absl::Status Commit();

 private:
  struct File {
    std::filesystem::path staged;
    std::filesystem::path destination;
  };

  std::vector<File> files_;
};

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_STAGED_FILES_H_
