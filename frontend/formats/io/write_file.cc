#include "proa/frontend/formats/io/write_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <functional>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNumberPayload = "proa/errno";
constexpr std::string_view kPathPayload = "proa/path";

absl::Status FailureToWrite(const fs::path& path, int number, std::string_view prefix = "") {
  absl::Status status = absl::ErrnoToStatus(number, absl::StrCat(prefix, "cannot write"));
  status.SetPayload(kNumberPayload, absl::Cord(absl::StrCat(number)));
  status.SetPayload(kPathPayload, absl::Cord(path.native()));
  return status;
}

// The file that `path` leads to, which need not exist. Empty if that is an open descriptor's: the
// links in /proc only look like paths.
fs::path FollowLinks(fs::path path) {
  constexpr int kMostLinks = 40;  // The kernel's own limit.
  std::error_code error;
  path = fs::absolute(path, error);
  for (int count = 0; count < kMostLinks && fs::is_symlink(path, error); ++count) {
    const fs::path folder = fs::canonical(path.parent_path(), error);
    if (folder.native().starts_with("/proc/")) return {};
    path = folder / fs::read_symlink(path, error);
  }
  return path;
}

// A file's drafts take the lowest free numbers, so a later save finds them without listing the
// folder. The file's own name might leave no room for more letters.
fs::path DraftName(const fs::path& target, int number) {
  const size_t hash = std::hash<std::string>()(target.filename().native());
  return target.parent_path() / absl::StrCat(".proa-", absl::Hex(hash), "-", number);
}

std::string PathOfDescriptor(int descriptor) { return absl::StrCat("/proc/self/fd/", descriptor); }

bool IsNamed(int descriptor, const fs::path& name) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && lstat(name.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

// A draft is locked for as long as its writer lives.
void RemoveAbandonedDrafts(const fs::path& target) {
  for (int number = 0;; ++number) {
    const fs::path name = DraftName(target, number);
    const int draft = open(name.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (draft < 0) return;
    if (flock(draft, LOCK_EX | LOCK_NB) == 0 && IsNamed(draft, name)) unlink(name.c_str());
    close(draft);
  }
}

// As far as the caller's rights and the file system allow.
void CopyPermissions(const fs::path& source, const struct stat& old, int descriptor) {
  mode_t mode = old.st_mode & ALLPERMS;
  if (fchown(descriptor, old.st_uid, old.st_gid) != 0 &&
      fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) != 0) {
    // The file goes to another group, which gets no more than everybody has.
    mode &= ~S_IRWXG | ((mode & S_IRWXO) << 3);
  }
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::vector<char> list(XATTR_SIZE_MAX);
  if (const ssize_t size = getxattr(source.c_str(), kAccessList, list.data(), list.size());
      size > 0) {
    fsetxattr(descriptor, kAccessList, list.data(), size, 0);
  } else {
    fremovexattr(descriptor, kAccessList);  // The folder may have handed one down.
  }
  fchmod(descriptor, mode);
}

absl::StatusOr<std::unique_ptr<Draft>> FinishedDraft(const FileContents& file) {
  PROA_ASSIGN_OR_RETURN(std::unique_ptr<Draft> draft, Draft::Open(file.path));
  PROA_RETURN_IF_ERROR(draft->Write(file.pieces));
  PROA_RETURN_IF_ERROR(draft->Finish());
  return draft;
}

absl::Status WriteBatch(absl::Span<const FileContents> files) {
  std::vector<std::unique_ptr<Draft>> drafts;
  for (const FileContents& file : files) {
    PROA_ASSIGN_OR_RETURN(drafts.emplace_back(), FinishedDraft(file));
  }
  for (const std::unique_ptr<Draft>& draft : drafts) PROA_RETURN_IF_ERROR(draft->Commit());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Draft>> Draft::Open(const fs::path& path, Naming naming) {
  std::unique_ptr<Draft> draft(new Draft(path));
  PROA_RETURN_IF_ERROR(draft->Start(naming));
  return draft;
}

absl::Status Draft::Start(Naming naming) {
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return Failure();
  if (exists && !S_ISREG(old.st_mode)) return StartDirectly();
  // A rename would get past the file's own protection.
  if (exists && faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) return Failure();
  target_ = FollowLinks(path_);
  if (target_.empty()) return StartDirectly();
  RemoveAbandonedDrafts(target_);
  if (!Create(naming, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE)) {
    const bool is_closed = errno == EACCES || errno == EPERM || errno == EROFS;
    return exists && is_closed ? StartDirectly() : Failure();
  }
  if (exists) CopyPermissions(target_, old, descriptor_);
  return absl::OkStatus();
}

absl::Status Draft::StartDirectly() {
  target_.clear();
  descriptor_ = open(path_.c_str(), O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
  return descriptor_ < 0 ? Failure() : absl::OkStatus();
}

bool Draft::Create(Naming naming, int mode) {
  if (naming == Naming::kOnlyIfNeeded) {
    descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    // Link needs /proc.
    if (descriptor_ >= 0 && access(PathOfDescriptor(descriptor_).c_str(), F_OK) == 0) {
      flock(descriptor_, LOCK_EX);
      return true;
    }
    Discard();
  }
  for (int number = 0;; ++number) {
    const fs::path name = DraftName(target_, number);
    descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (descriptor_ < 0 && errno != EEXIST) return false;
    if (descriptor_ < 0) continue;
    // Until it is locked, another save may take it for abandoned.
    const bool is_taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && IsNamed(descriptor_, name)) {
      name_ = name;
      return true;
    }
    Discard();
  }
}

absl::Status Draft::Write(absl::Span<const std::string_view> pieces) {
  for (std::string_view rest : pieces) {
    while (!rest.empty()) {
      const ssize_t written = write(descriptor_, rest.data(), rest.size());
      if (written < 0 && errno != EINTR) return Failure();
      if (written > 0) rest.remove_prefix(written);
    }
  }
  return absl::OkStatus();
}

absl::Status Draft::Finish() {
  if (target_.empty()) {
    return close(std::exchange(descriptor_, -1)) == 0 ? absl::OkStatus() : Failure();
  }
  // A network's file system may tell only now that it is full. Some cannot sync at all.
  if (fsync(descriptor_) != 0 && errno != EINVAL && errno != ENOTSUP) return Failure();
  return !name_.empty() || Link() ? absl::OkStatus() : Failure();
}

// No call links over an existing file, so the draft needs a name to be renamed from.
bool Draft::Link() {
  const std::string source = PathOfDescriptor(descriptor_);
  for (int number = 0;; ++number) {
    const fs::path name = DraftName(target_, number);
    if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) {
      name_ = name;
      return true;
    }
    if (errno != EEXIST) return false;
  }
}

absl::Status Draft::Commit() {
  if (target_.empty()) return absl::OkStatus();
  const absl::Cleanup discard = [this] { Discard(); };
  // Where locks do not reach other machines, a save on one of them may have taken the name.
  if (!IsNamed(descriptor_, name_)) return FailureToWrite(path_, ESTALE);
  if (std::rename(name_.c_str(), target_.c_str()) == 0) return absl::OkStatus();
  // A file that is mounted into a container stays put, and so does another user's in /tmp.
  const bool stays = errno == EBUSY || errno == EPERM;
  return stays && CopyOverTarget() ? absl::OkStatus() : Failure();
}

bool Draft::CopyOverTarget() const {
  constexpr size_t kMostBytes = size_t{1} << 30;
  const int file = open(target_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  if (file < 0) return false;
  off_t copied = 0;
  ssize_t count = 1;
  while (count > 0) count = sendfile(file, descriptor_, &copied, kMostBytes);
  return close(file) == 0 && count == 0;
}

void Draft::Discard() {
  if (descriptor_ < 0) return;
  if (!name_.empty() && IsNamed(descriptor_, name_)) unlink(name_.c_str());
  close(std::exchange(descriptor_, -1));
}

absl::Status Draft::Failure() const { return FailureToWrite(path_, errno); }

absl::Status WriteFile(const fs::path& path, absl::Span<const std::string_view> pieces) {
  return WriteBatch({{path, pieces}});
}

absl::Status WriteFiles(absl::Span<const FileContents> files) {
  constexpr size_t kMostOpen = 256;
  for (size_t first = 0; first < files.size(); first += kMostOpen) {
    const absl::Status status = WriteBatch(files.subspan(first, kMostOpen));
    if (const std::optional<WriteFailure> failure = WriteFailureOf(status)) {
      return FailureToWrite(failure->path, failure->number, failure->path + ": ");
    }
    PROA_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

std::optional<WriteFailure> WriteFailureOf(const absl::Status& status) {
  const std::optional<absl::Cord> number = status.GetPayload(kNumberPayload);
  const std::optional<absl::Cord> path = status.GetPayload(kPathPayload);
  WriteFailure failure;
  if (!number || !path || !absl::SimpleAtoi(std::string(*number), &failure.number)) {
    return std::nullopt;
  }
  failure.path = std::string(*path);
  return failure;
}

}  // namespace proa::formats
