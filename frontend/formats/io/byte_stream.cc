#include "proa/frontend/formats/io/byte_stream.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

static_assert(std::endian::native == std::endian::little, "the file formats are little-endian");

absl::Status Truncated(uint64_t needed, uint64_t left) {
  return absl::OutOfRangeError(absl::StrCat("the file is truncated: ", needed,
                                            " bytes are needed, but ", left, " are left"));
}

absl::StatusOr<uint64_t> ReadAt(int descriptor, uint64_t offset, char* destination,
                                uint64_t count) {
  uint64_t done = 0;
  while (done < count) {
    const ssize_t read =
        pread(descriptor, destination + done, count - done, static_cast<off_t>(offset + done));
    if (read == 0) break;
    if (read < 0 && errno != EINTR) return absl::ErrnoToStatus(errno, "cannot read");
    if (read > 0) done += read;
  }
  return done;
}

}  // namespace

struct ByteStream::File {
  struct Closer {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  int descriptor() const { return fileno(handle.get()); }

  std::unique_ptr<std::FILE, Closer> handle;
  struct stat status{};  // When it was opened.
};

absl::StatusOr<ByteStream> ByteStream::Open(const std::filesystem::path& path) {
  auto file = std::make_shared<File>();
  file->handle.reset(std::fopen(path.c_str(), "rbe"));
  if (file->handle == nullptr || fstat(file->descriptor(), &file->status) != 0) {
    return absl::ErrnoToStatus(errno, "cannot open");
  }
  if (S_ISDIR(file->status.st_mode)) return Invalid("is a folder, not a file");
  ByteStream stream;
  if (S_ISREG(file->status.st_mode)) stream.remaining_ = file->status.st_size;
  stream.file_ = std::move(file);
  return stream;
}

ByteStream ByteStream::FromStart() const {
  ByteStream stream;
  stream.file_ = file_;
  stream.offset_ = 0;
  stream.remaining_ = file_->status.st_size;
  return stream;
}

bool ByteStream::WasWritten() const {
  const struct stat& then = file_->status;
  struct stat now{};
  return fstat(file_->descriptor(), &now) != 0 || now.st_ino != then.st_ino ||
         now.st_size != then.st_size || now.st_mtim.tv_sec != then.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != then.st_mtim.tv_nsec;
}

absl::StatusOr<uint64_t> ByteStream::ReadSome(void* destination, uint64_t count) {
  count = std::min(count, remaining_.value_or(count));
  if (count == 0) return 0;
  if (file_ == nullptr) {
    memory_.remove_prefix(memory_.copy(static_cast<char*>(destination), count));
  } else if (offset_) {
    PROA_ASSIGN_OR_RETURN(
        count, ReadAt(file_->descriptor(), *offset_, static_cast<char*>(destination), count));
    *offset_ += count;
  } else {
    count = std::fread(destination, 1, count, file_->handle.get());
    if (std::ferror(file_->handle.get()) != 0) return absl::ErrnoToStatus(errno, "cannot read");
  }
  if (remaining_) *remaining_ -= count;
  return count;
}

absl::StatusOr<std::string> ByteStream::ReadUpTo(uint64_t count) {
  constexpr uint64_t kPipeChunk = 1 << 16;
  std::string bytes;
  while (true) {
    const uint64_t start = bytes.size();
    const uint64_t chunk = std::min(count - start, remaining_.value_or(kPipeChunk));
    bytes.resize(start + chunk);
    PROA_ASSIGN_OR_RETURN(const uint64_t read, ReadSome(bytes.data() + start, chunk));
    bytes.resize(start + read);
    if (read == 0) return bytes;
  }
}

absl::Status ByteStream::Read(void* destination, uint64_t count) {
  PROA_ASSIGN_OR_RETURN(const uint64_t read, ReadSome(destination, count));
  return read == count ? absl::OkStatus() : Truncated(count, read);
}

absl::StatusOr<std::string> ByteStream::ReadString(uint64_t count) {
  if (remaining_ && count > *remaining_) return Truncated(count, *remaining_);
  PROA_ASSIGN_OR_RETURN(std::string bytes, ReadUpTo(count));
  if (bytes.size() != count) return Truncated(count, bytes.size());
  return bytes;
}

absl::StatusOr<phi::Tensor> ByteStream::ReadTensor(phi::DType dtype,
                                                   absl::Span<const int64_t> shape) {
  PROA_ASSIGN_OR_RETURN(const uint64_t count, phi::CheckedBytes(dtype, shape));
  if (remaining_ && count > *remaining_) return Truncated(count, *remaining_);
  PROA_ASSIGN_OR_RETURN(phi::Tensor tensor, phi::Tensor::Allocate(dtype, shape));
  PROA_RETURN_IF_ERROR(Read(tensor.raw(), count));
  if (dtype == phi::DType::kBool) {
    for (std::byte& byte : absl::MakeSpan(tensor.raw(), count)) {
      byte = std::min(byte, std::byte{1});
    }
  }
  return tensor;
}

}  // namespace proa::formats
