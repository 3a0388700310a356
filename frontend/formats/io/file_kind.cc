#include "proa/frontend/formats/io/file_kind.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace proa::formats {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view description;
};

constexpr std::string_view kPickle =
    "a pickle, such as a .pdparams checkpoint; export the model with paddle.jit.save";

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer; fetch its contents with `git lfs pull`"},
    {0, "PK\x03\x04", "a zip archive; unpack it first"},
    {0, "\x1f\x8b", "a gzip archive; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "\x93NUMPY", "a .npy array"},
    {0, "\x80\x02", kPickle},
    {0, "\x80\x03", kPickle},
    {0, "\x80\x04", kPickle},
    {0, "\x80\x05", kPickle},
    {0, "\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {0, "\xfe\xff", "UTF-16 text; save it as UTF-8"},
});

// Field 1, the first block, which starts with its index. The first byte alone is also a newline.
bool IsLegacyProgram(std::string_view bytes) {
  if (!absl::ConsumePrefix(&bytes, "\x0a")) return false;
  while (!bytes.empty() && static_cast<uint8_t>(bytes[0]) >= 0x80) bytes.remove_prefix(1);
  return !bytes.empty() && bytes.substr(1).starts_with("\x08\x00"sv);
}

// A small ir_version, and then the tag of another field of ModelProto.
bool IsOnnx(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == 0x08 && bytes[1] > 0 && bytes[1] < 32 &&
         "\x12\x1a\x22\x28\x32\x3a\x42"sv.find(bytes[2]) != std::string_view::npos;
}

bool IsBinary(unsigned char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); }

}  // namespace

std::string_view WithoutByteOrderMark(std::string_view text) {
  return absl::StripPrefix(text, "\xef\xbb\xbf");
}

FileIdentity Identify(std::string_view bytes) {
  bytes = bytes.substr(0, kIdentifyingBytes);
  if (IsLegacyProgram(bytes)) return {FileKind::kLegacyProgram, "a .pdmodel program"};
  const std::string_view text = absl::StripLeadingAsciiWhitespace(WithoutByteOrderMark(bytes));
  if (text.empty()) return {FileKind::kForeign, "empty"};
  if (text[0] == '{') return {FileKind::kJson, "JSON"};
  for (const auto& [offset, magic, description] : kSignatures) {
    if (bytes.substr(std::min(offset, bytes.size())).starts_with(magic)) {
      return {FileKind::kForeign, description};
    }
  }
  if (bytes.starts_with("\0\0\0\0"sv)) {
    return {FileKind::kParameters,
            "a .pdiparams file of parameters; give the .json or .pdmodel file beside it"};
  }
  if (IsOnnx(bytes)) return {FileKind::kForeign, "an ONNX model, which proa does not read"};
  if (std::ranges::any_of(text, IsBinary)) return {FileKind::kUnknown, "of an unknown format"};
  if (text[0] == '<') return {FileKind::kForeign, "an HTML page, as a failed download leaves"};
  return {FileKind::kText, "text"};
}

}  // namespace proa::formats
