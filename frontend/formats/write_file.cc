#include "proa/frontend/formats/write_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/strings/str_cat.h"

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

}  // namespace

absl::Status WriteFile(const fs::path& path, absl::Span<const std::string_view> pieces) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return WriteAndClose(std::fopen(path.c_str(), "wbe"), pieces);

  for (int attempt = 0;; ++attempt) {
    const fs::path draft = path.parent_path() / absl::StrCat(".proa-", getpid(), "-", attempt);
    std::FILE* file = std::fopen(draft.c_str(), "wbxe");
    if (file == nullptr && errno == EEXIST) continue;
    absl::Status status = WriteAndClose(file, pieces);
    if (status.ok() && std::rename(draft.c_str(), path.c_str()) != 0) status = Failure();
    if (!status.ok() && file != nullptr) fs::remove(draft, ignored);
    return status;
  }
}

}  // namespace proa::formats
