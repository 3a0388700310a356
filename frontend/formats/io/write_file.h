// Writes files whole or not at all. Every save goes through here, from C++ and from Python.

#ifndef PROA_FRONTEND_FORMATS_IO_WRITE_FILE_H_
#define PROA_FRONTEND_FORMATS_IO_WRITE_FILE_H_

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace proa::formats {

// The next contents of a file, which no reader sees until Commit. Not thread-safe, but any number
// of drafts of one file may be open, in any processes.
//
// Links are followed, and the new file gets the old one's owner and permissions. What cannot be
// replaced is written directly: a pipe, a device, an open descriptor such as /dev/stdout, or a file
// in a folder that may not be written.
class Draft {
 public:
  // A draft has no name if the file system allows that, so a killed process leaves nothing.
  // Otherwise it is a hidden file, which the next draft of the same file removes.
  enum class Naming : bool { kOnlyIfNeeded, kAlways };

  // Waits for a pipe's reader, and fails with EINTR if a signal is handled meanwhile.
  static absl::StatusOr<std::unique_ptr<Draft>> Open(const std::filesystem::path& path,
                                                     Naming naming = Naming::kOnlyIfNeeded);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { Discard(); }

  // For those who write by other means than Write. The draft owns it.
  int descriptor() const { return descriptor_; }
  absl::Status Write(absl::Span<const std::string_view> pieces);
  // Ends the writing, and does all that can fail for lack of space.
  absl::Status Finish();
  // After Finish: takes the file's place.
  absl::Status Commit();
  // Does nothing after Commit.
  void Discard();

 private:
  explicit Draft(std::filesystem::path path) : path_(std::move(path)) {}

  absl::Status Start(Naming naming);
  absl::Status StartDirectly();
  // These three leave the cause of a failure in errno.
  bool Create(Naming naming, int mode);
  bool Link();
  bool CopyOverTarget() const;
  // Reports errno.
  absl::Status Failure() const;

  std::filesystem::path path_;    // As the caller gave it.
  std::filesystem::path target_;  // With links followed. Empty if the file is written directly.
  std::filesystem::path name_;    // The draft's own, while it has one.
  int descriptor_ = -1;
};

// Writes the pieces through a Draft. The message of an error does not name the file.
absl::Status WriteFile(const std::filesystem::path& path,
                       absl::Span<const std::string_view> pieces);

struct FileContents {
  std::filesystem::path path;
  absl::Span<const std::string_view> pieces;
};

// As WriteFile, but none replaces an old file until all are written, and then they do so in order.
// Each holds a descriptor until then, so more than 256 go in batches. Errors name the file.
absl::Status WriteFiles(absl::Span<const FileContents> files);

struct WriteFailure {
  int number = 0;  // The errno.
  std::string path;
};

// What the system refused, if `status` came from this file. Status codes are too coarse for that:
// a full disk has the code of a lack of memory.
std::optional<WriteFailure> WriteFailureOf(const absl::Status& status);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_IO_WRITE_FILE_H_
