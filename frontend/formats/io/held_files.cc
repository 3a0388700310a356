#include "proa/frontend/formats/io/held_files.h"

#include <cstdint>
#include <utility>

#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

constexpr uint64_t kLargestCopied = 256 << 10;

}  // namespace

absl::StatusOr<ByteStream> HeldFiles::Open(const std::filesystem::path& path) {
  if (const auto held = files_.find(path); held != files_.end()) {
    if (const auto* bytes = std::get_if<std::string>(&held->second)) return ByteStream(*bytes);
    if (const auto* stream = std::get_if<ByteStream>(&held->second)) return stream->FromStart();
    return std::get<absl::Status>(held->second);
  }
  absl::StatusOr<ByteStream> stream = ByteStream::Open(path);
  if (!stream.ok()) {
    files_[path] = stream.status();
  } else if (!stream->remaining()) {
    files_[path] = absl::FailedPreconditionError("is a pipe, which cannot be read again");
  } else if (stream->remaining() > kLargestCopied) {
    files_[path] = stream->FromStart();
  } else {
    PROA_ASSIGN_OR_RETURN(std::string bytes, stream->ReadUpTo(kLargestCopied));
    return ByteStream(files_[path].emplace<std::string>(std::move(bytes)));
  }
  return stream;
}

absl::Status HeldFiles::CheckUnchanged() const {
  for (const auto& [path, held] : files_) {
    const auto* stream = std::get_if<ByteStream>(&held);
    if (stream == nullptr || !stream->WasWritten()) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        path.string(), " has been overwritten since the model was loaded; load it again"));
  }
  return absl::OkStatus();
}

}  // namespace proa::formats
