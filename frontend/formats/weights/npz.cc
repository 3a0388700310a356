#include "proa/frontend/formats/weights/npz.h"

#include <cstdint>
#include <string_view>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "miniz.h"
#include "proa/frontend/formats/io/byte_stream.h"
#include "proa/frontend/formats/io/file_kind.h"
#include "proa/frontend/formats/weights/npy.h"
#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

using ::proa::phi::Tensor;
using Arrays = std::vector<std::pair<std::string, Tensor>>;

// At its best, deflate spends two bits on 258 bytes.
constexpr uint64_t kMaxInflation = 1032;

absl::Status Damaged(mz_zip_archive& zip) {
  const mz_zip_error error = mz_zip_get_last_error(&zip);
  if (error == MZ_ZIP_CRC_CHECK_FAILED) return Invalid("is damaged: its CRC does not match");
  if (error == MZ_ZIP_FAILED_FINDING_CENTRAL_DIR || error == MZ_ZIP_NOT_AN_ARCHIVE) {
    return Invalid("the file is truncated: the index at the end of the zip archive is missing");
  }
  return Invalid("is damaged: ", mz_zip_get_error_string(error));
}

absl::Status CheckIsZip(const std::filesystem::path& path) {
  if (std::error_code ignored; std::filesystem::is_other(path, ignored)) {
    return Invalid("an .npz archive must be a regular file, not a pipe or a device");
  }
  PROA_ASSIGN_OR_RETURN(ByteStream stream, ByteStream::Open(path));
  PROA_ASSIGN_OR_RETURN(const std::string start, stream.ReadUpTo(kIdentifyingBytes));
  // A member, or else the end of an archive that has none.
  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) return absl::OkStatus();
  return Invalid("expected an .npz (zip) archive, but the file is ", Identify(start).description);
}

std::string NameOf(mz_zip_archive& zip, mz_uint index) {
  // The sizes count a final null.
  std::string name(mz_zip_reader_get_filename(&zip, index, nullptr, 0), '\0');
  mz_zip_reader_get_filename(&zip, index, name.data(), name.size());
  return name.substr(0, name.size() - 1);
}

// Takes the member's bytes from `unclaimed`, so that members which share theirs cannot multiply
// what a small file allocates.
absl::StatusOr<Tensor> ReadMember(mz_zip_archive& zip, mz_uint index, uint64_t& unclaimed) {
  mz_zip_archive_file_stat member;
  if (!mz_zip_reader_file_stat(&zip, index, &member)) return Damaged(zip);
  if (member.m_is_directory) return Invalid("is a folder, not an array");
  if (member.m_is_encrypted) return Unsupported("is encrypted");
  if (member.m_method != 0 && member.m_method != MZ_DEFLATED) {
    return Unsupported("expected it stored or deflated, but it has zip method ", member.m_method);
  }
  const uint64_t packed = member.m_comp_size;
  if (packed > unclaimed) {
    return Invalid("claims ", packed, " bytes of the file, but ", unclaimed, " are left");
  }
  unclaimed -= packed;
  if (member.m_uncomp_size > packed * (member.m_method == 0 ? 1 : kMaxInflation)) {
    return Invalid(packed, " bytes cannot unpack to ", member.m_uncomp_size);
  }
  const auto size = static_cast<int64_t>(member.m_uncomp_size);
  // A tensor, because it reports a lack of memory as a status.
  PROA_ASSIGN_OR_RETURN(const Tensor bytes, Tensor::Allocate(phi::DType::kUint8, {size}));
  if (size > 0 && !mz_zip_reader_extract_to_mem(&zip, index, bytes.raw(), size, 0)) {
    return Damaged(zip);
  }
  return ParseNpy({reinterpret_cast<const char*>(bytes.raw()), static_cast<size_t>(size)});
}

absl::StatusOr<Arrays> Read(const std::filesystem::path& path) {
  PROA_RETURN_IF_ERROR(CheckIsZip(path));
  mz_zip_archive zip;
  mz_zip_zero_struct(&zip);
  if (!mz_zip_reader_init_file(&zip, path.c_str(), MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY)) {
    return Damaged(zip);
  }
  const absl::Cleanup close = [&zip] { mz_zip_reader_end(&zip); };

  Arrays arrays;
  absl::flat_hash_set<std::string> names;
  uint64_t unclaimed = mz_zip_get_archive_size(&zip);
  for (mz_uint index = 0; index < mz_zip_reader_get_num_files(&zip); ++index) {
    const std::string member = NameOf(zip, index);
    const std::string_view name = absl::StripSuffix(member, ".npy");
    absl::StatusOr<Tensor> tensor = names.emplace(name).second
                                        ? ReadMember(zip, index, unclaimed)
                                        : Invalid("an earlier array has the same name");
    if (!tensor.ok()) {
      return WithContext(tensor.status(),
                         absl::StrCat("member '", absl::Utf8SafeCHexEscape(member), "'"));
    }
    arrays.emplace_back(name, *std::move(tensor));
  }
  return arrays;
}

}  // namespace

absl::StatusOr<Arrays> ReadNpz(const std::filesystem::path& path) {
  absl::StatusOr<Arrays> arrays = Read(path);
  if (!arrays.ok()) return WithContext(arrays.status(), path.string());
  return arrays;
}

}  // namespace proa::formats
