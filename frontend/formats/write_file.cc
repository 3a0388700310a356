#include "proa/frontend/formats/write_file.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

namespace fs = std::filesystem;

absl::Status Failure() { return absl::ErrnoToStatus(errno, "cannot write"); }

absl::Status WriteAndClose(std::FILE* file, absl::Span<const std::string_view> pieces) {
  if (file == nullptr) return Failure();
  absl::Status status;
  for (const std::string_view piece : pieces) {
    if (!piece.empty() && std::fwrite(piece.data(), piece.size(), 1, file) != 1) {
      status.Update(Failure());
    }
  }
  if (std::fclose(file) != 0) status.Update(Failure());
  return status;
}

// A link is written through, and not replaced.
absl::StatusOr<fs::path> Target(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot write");
  return target;
}

}  // namespace

absl::Status WriteFile(const fs::path& path, absl::Span<const std::string_view> pieces) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return WriteAndClose(std::fopen(path.c_str(), "wbe"), pieces);

  PROA_ASSIGN_OR_RETURN(const fs::path target, Target(path));
  for (int attempt = 0;; ++attempt) {
    const fs::path draft = target.parent_path() / absl::StrCat(".proa-", getpid(), "-", attempt);
    std::FILE* file = std::fopen(draft.c_str(), "wbxe");
    if (file == nullptr && errno == EEXIST) continue;
    absl::Status status = WriteAndClose(file, pieces);
    if (status.ok() && std::rename(draft.c_str(), target.c_str()) != 0) status = Failure();
    if (!status.ok() && file != nullptr) fs::remove(draft, ignored);
    return status;
  }
}

absl::Status WriteFiles(absl::Span<const FileContents> files) {
  static std::atomic<int64_t> count = 0;
  std::vector<fs::path> drafts;
  std::vector<fs::path> targets;
  const absl::Cleanup remove_drafts = [&] {
    std::error_code ignored;
    for (const fs::path& draft : drafts) fs::remove(draft, ignored);
  };
  for (const auto& [path, pieces] : files) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return Invalid(path.string(), ": is a folder");
    if (fs::is_other(path, ignored)) return Invalid(path.string(), ": is not a regular file");
    const absl::StatusOr<fs::path> target = Target(path);
    PROA_RETURN_IF_ERROR(WithContext(target.status(), path.string()));
    targets.push_back(*target);
    drafts.push_back(target->parent_path() / absl::StrCat(".proa-", getpid(), "-set-", count++));
    PROA_RETURN_IF_ERROR(WithContext(WriteFile(drafts.back(), pieces), path.string()));
  }
  for (size_t i = 0; i < files.size(); ++i) {
    if (std::rename(drafts[i].c_str(), targets[i].c_str()) != 0)
      return WithContext(Failure(), files[i].path.string());
  }
  return absl::OkStatus();
}

}  // namespace proa::formats
