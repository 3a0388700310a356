#ifndef PROA_FRONTEND_FORMATS_WRITE_FILE_H_
#define PROA_FRONTEND_FORMATS_WRITE_FILE_H_

#include <filesystem>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace proa::formats {

// Writes the pieces to a new file that then takes the place of `path`, so no reader sees a part of
// them. A pipe or a device is written directly. Errors do not name the file.
absl::Status WriteFile(const std::filesystem::path& path,
                       absl::Span<const std::string_view> pieces);

struct FileContents {
  std::filesystem::path path;
  absl::Span<const std::string_view> pieces;
};

// As WriteFile, but none replaces an old file until all are written. Errors name the file.
absl::Status WriteFiles(absl::Span<const FileContents> files);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_WRITE_FILE_H_
