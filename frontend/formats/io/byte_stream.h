#ifndef PROA_FRONTEND_FORMATS_IO_BYTE_STREAM_H_
#define PROA_FRONTEND_FORMATS_IO_BYTE_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"

namespace proa::formats {

// Reads a file, a pipe or memory from front to back. Errors do not name the file.
class ByteStream {
 public:
  // `bytes` must outlive the stream.
  explicit ByteStream(std::string_view bytes) : memory_(bytes), remaining_(bytes.size()) {}
  ByteStream(ByteStream&&) = default;
  ByteStream& operator=(ByteStream&&) = default;
  static absl::StatusOr<ByteStream> Open(const std::filesystem::path& path);

  // For a regular file. The new stream shares the open file, and no position: not even with a copy
  // of itself in a forked process.
  ByteStream FromStart() const;
  // For a regular file: whether it has been written since it was opened.
  bool WasWritten() const;

  // Unknown for a pipe.
  std::optional<uint64_t> remaining() const { return remaining_; }

  // Fewer than `count` bytes only at the end.
  absl::StatusOr<std::string> ReadUpTo(uint64_t count);

  // These fail with an out-of-range error if the stream ends first.
  absl::Status Read(void* destination, uint64_t count);
  absl::StatusOr<std::string> ReadString(uint64_t count);
  // Row-major elements, read straight into place. Any nonzero bool becomes 1.
  absl::StatusOr<phi::Tensor> ReadTensor(phi::DType dtype, absl::Span<const int64_t> shape);

 private:
  struct File;

  ByteStream() = default;
  absl::StatusOr<uint64_t> ReadSome(void* destination, uint64_t count);

  std::shared_ptr<const File> file_;
  std::optional<uint64_t> offset_;  // If set, it reads there and not at the file's own position.
  std::string_view memory_;
  std::optional<uint64_t> remaining_;
};

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_IO_BYTE_STREAM_H_
