#ifndef PROA_FRONTEND_FORMATS_IO_HELD_FILES_H_
#define PROA_FRONTEND_FORMATS_IO_HELD_FILES_H_

#include <filesystem>
#include <map>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "proa/frontend/formats/io/byte_stream.h"

namespace proa::formats {

// Files that can be read again as they were, even once they are deleted, moved or replaced. A large
// one is kept open and takes no memory; a small one is copied and takes no descriptor. Not
// thread-safe.
class HeldFiles {
 public:
  // The first time, as ByteStream::Open. After that it gives the same file from its start, or the
  // same error; a pipe gives an error. This must outlive the stream.
  absl::StatusOr<ByteStream> Open(const std::filesystem::path& path);

  // An error if a file that is kept open has been written since, so that what it gave is not what
  // it first held.
  absl::Status CheckUnchanged() const;

 private:
  std::map<std::filesystem::path, std::variant<absl::Status, std::string, ByteStream>> files_;
};

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_IO_HELD_FILES_H_
