#include "proa/frontend/formats/weights/npy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proa/frontend/formats/io/byte_stream.h"
#include "proa/frontend/formats/io/file_kind.h"
#include "proa/frontend/formats/io/write_file.h"
#include "proa/phi/core/status.h"
#include "re2/re2.h"

namespace proa::formats {
namespace {

using ::proa::phi::DType;
using ::proa::phi::Tensor;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kMaxHeaderBytes = 1 << 20;

// In the order of DType. NumPy has no bfloat16, and Paddle hands it over as uint16.
constexpr auto kTypeCodes = std::to_array<std::string_view>(
    {"b1", "u1", "i1", "i2", "i4", "i8", "f2", "u2", "f4", "f8", "c8", "c16"});
static_assert(kTypeCodes.size() == static_cast<size_t>(DType::kUndefined));

struct Header {
  DType dtype = DType::kUndefined;
  bool big_endian = false;
  bool fortran_order = false;
  phi::Shape shape;
};

absl::StatusOr<std::string> ReadHeaderText(ByteStream& stream) {
  PROA_ASSIGN_OR_RETURN(const std::string magic, stream.ReadUpTo(kMagic.size()));
  if (magic != kMagic) {
    PROA_ASSIGN_OR_RETURN(const std::string more, stream.ReadUpTo(kIdentifyingBytes));
    return Invalid("expected a .npy array, but the file is ", Identify(magic + more).description);
  }
  std::array<uint8_t, 2> version{};
  PROA_RETURN_IF_ERROR(stream.Read(version.data(), version.size()));
  if (version[0] < 1 || version[0] > 3) {
    return Unsupported("expected .npy version 1 to 3, but it is ", int{version[0]});
  }
  uint32_t length = 0;
  PROA_RETURN_IF_ERROR(stream.Read(&length, version[0] == 1 ? 2 : 4));
  if (length > kMaxHeaderBytes) return Invalid("a header of ", length, " bytes is too long");
  return stream.ReadString(length);
}

absl::StatusOr<std::string> Entry(std::string_view header, std::string_view key,
                                  std::string_view pattern) {
  const RE2 entry(absl::StrCat("['\"]", key, "['\"]\\s*:\\s*", pattern), RE2::Latin1);
  std::string value;
  if (RE2::PartialMatch(header, entry, &value)) return value;
  return Invalid("expected a plain '", key, "' in the header, which is ",
                 absl::CHexEscape(absl::StripAsciiWhitespace(header).substr(0, 200)));
}

absl::StatusOr<Header> ParseHeader(std::string_view text) {
  PROA_ASSIGN_OR_RETURN(const std::string type, Entry(text, "descr", R"(['"]([ -&(-~]+?)['"])"));
  PROA_ASSIGN_OR_RETURN(const std::string order, Entry(text, "fortran_order", "(True|False)"));
  PROA_ASSIGN_OR_RETURN(const std::string dims, Entry(text, "shape", R"(\(([-\d\sL,]*)\))"));

  const bool has_order = type.find_first_of("<>|=") == 0;
  const auto* code = std::ranges::find(kTypeCodes, type.substr(has_order ? 1 : 0));
  if (type == "|O") {
    return Unsupported("NumPy's type '|O' has no Paddle dtype: it holds pickled Python objects");
  }
  if (code == kTypeCodes.end()) {
    return Unsupported("NumPy's type '", type, "' has no Paddle dtype; expected one of ",
                       absl::StrJoin(kTypeCodes, " "));
  }
  Header header{.dtype = static_cast<DType>(code - kTypeCodes.begin()),
                .big_endian = type[0] == '>',
                .fortran_order = order == "True"};
  for (const std::string_view dim : absl::StrSplit(dims, ',', absl::SkipWhitespace())) {
    // Python 2 wrote 3L.
    if (!absl::SimpleAtoi(absl::StripSuffix(dim, "L"), &header.shape.emplace_back())) {
      return Invalid("expected 64-bit integers as the shape, but it is (", dims, ")");
    }
  }
  return header;
}

void SwapBytes(const Tensor& tensor) {
  const size_t width = SizeOf(tensor.dtype()) / (IsComplex(tensor.dtype()) ? 2 : 1);
  const std::byte* end = tensor.raw() + tensor.bytes();
  for (std::byte* at = tensor.raw(); at != end; at += width) std::reverse(at, at + width);
}

// `stored` holds its elements with the first axis varying fastest.
absl::StatusOr<Tensor> ToRowMajor(const Tensor& stored) {
  PROA_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(stored.dtype(), stored.shape()));
  const absl::Span<const int64_t> shape = stored.shape();
  const auto width = static_cast<int64_t>(SizeOf(stored.dtype()));
  phi::Shape strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(phi::Product(shape.subspan(axis + 1)) * width);
  }
  phi::Shape index(shape.size());
  int64_t offset = 0;
  for (int64_t i = 0, count = stored.numel(); i < count; ++i) {
    std::memcpy(result.raw() + offset, stored.raw() + i * width, width);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return result;
}

absl::StatusOr<Tensor> Read(ByteStream stream) {
  PROA_ASSIGN_OR_RETURN(const std::string text, ReadHeaderText(stream));
  PROA_ASSIGN_OR_RETURN(const Header header, ParseHeader(text));
  PROA_ASSIGN_OR_RETURN(Tensor tensor, stream.ReadTensor(header.dtype, header.shape));
  if (const uint64_t extra = stream.remaining().value_or(0); extra > 0) {
    return Invalid(extra, " bytes follow the array of ", header.dtype, " ",
                   phi::ToString(tensor.shape()));
  }
  if (header.big_endian) SwapBytes(tensor);
  if (header.fortran_order) return ToRowMajor(tensor);
  return tensor;
}

// Version 1, padded as NumPy pads it, so that the data can be mapped.
std::string HeaderOf(const Tensor& tensor) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPrefixBytes = kMagic.size() + 4;
  std::string text = absl::StrCat(
      "{'descr': '", SizeOf(tensor.dtype()) == 1 ? "|" : "<",
      kTypeCodes[static_cast<size_t>(tensor.dtype())], "', 'fortran_order': False, 'shape': (",
      absl::StrJoin(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "", "), }");
  text.append(kAlignment - 1 - (kPrefixBytes + text.size()) % kAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  return absl::StrCat(kMagic, version_and_length, text);
}

std::string_view DataOf(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.raw()), static_cast<size_t>(tensor.bytes())};
}

}  // namespace

absl::StatusOr<Tensor> ReadNpy(const std::filesystem::path& path) {
  absl::StatusOr<ByteStream> stream = ByteStream::Open(path);
  absl::StatusOr<Tensor> tensor = stream.ok() ? Read(*std::move(stream)) : stream.status();
  if (!tensor.ok()) return WithContext(tensor.status(), path.string());
  return tensor;
}

absl::StatusOr<Tensor> ParseNpy(std::string_view bytes) { return Read(ByteStream(bytes)); }

absl::Status WriteNpy(const std::filesystem::path& path, const Tensor& tensor) {
  if (!tensor.defined()) return Invalid(path.string(), ": cannot write an undefined tensor");
  return WithContext(WriteFile(path, {HeaderOf(tensor), DataOf(tensor)}), path.string());
}

absl::Status WriteNpyFiles(absl::Span<const std::filesystem::path> paths,
                           absl::Span<const Tensor> tensors) {
  std::vector<std::string> headers(paths.size());
  std::vector<std::array<std::string_view, 2>> pieces(paths.size());
  std::vector<FileContents> files;
  for (size_t i = 0; i < paths.size(); ++i) {
    const Tensor& tensor = tensors.at(i);
    if (!tensor.defined()) return Invalid(paths[i].string(), ": cannot write an undefined tensor");
    headers[i] = HeaderOf(tensor);
    pieces[i] = {headers[i], DataOf(tensor)};
    files.push_back({paths[i], pieces[i]});
  }
  return WriteFiles(files);
}

}  // namespace proa::formats
