// Tells what a file is from its first bytes.

#ifndef PROA_FRONTEND_FORMATS_IO_FILE_KIND_H_
#define PROA_FRONTEND_FORMATS_IO_FILE_KIND_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace proa::formats {

enum class FileKind : uint8_t {
  kJson,
  kLegacyProgram,
  kText,
  kParameters,
  kForeign,  // Something that is often mistaken for a model's file.
  kUnknown,
};

struct FileIdentity {
  FileKind kind;
  std::string_view description;  // Completes "the file is ...".
};

// Identify looks no further than this.
inline constexpr size_t kIdentifyingBytes = 4096;

FileIdentity Identify(std::string_view bytes);

std::string_view WithoutByteOrderMark(std::string_view text);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_IO_FILE_KIND_H_
