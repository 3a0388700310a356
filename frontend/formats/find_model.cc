#include <array>
#include <map>
#include <optional>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/formats/io/byte_stream.h"
#include "proa/frontend/formats/io/file_kind.h"
#include "proa/frontend/formats/model.h"
#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

namespace fs = std::filesystem;

// In order of preference, where one model is saved in several forms.
constexpr auto kExtensions = std::to_array<std::string_view>({".json", ".pdmodel", ".pir"});

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// Models come with other JSON files, such as a tokenizer's.
bool IsPirJson(const fs::path& path) {
  absl::StatusOr<ByteStream> stream = ByteStream::Open(path);
  return stream.ok() &&
         absl::StrContains(stream->ReadUpTo(kIdentifyingBytes).value_or(""), "\"base_code\"");
}

std::optional<fs::path> ProgramWithPrefix(const fs::path& prefix) {
  for (const std::string_view extension : kExtensions) {
    fs::path program = fs::path(prefix).concat(extension);
    if (IsFile(program) && (extension != ".json" || IsPirJson(program))) return program;
  }
  // Beside parameters it is meant as the program, and loading it will tell what is wrong with it.
  fs::path json = fs::path(prefix).concat(".json");
  if (IsFile(json) && IsFile(WithParameters(json).parameters)) return json;
  return std::nullopt;
}

absl::StatusOr<ModelFiles> FindInFolder(const fs::path& folder) {
  std::map<std::string, fs::path> programs;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    // Archives made on macOS hold a "._" twin of each file.
    if (path.filename().string().starts_with(".")) continue;
    if (const std::optional<fs::path> program = ProgramWithPrefix(folder / path.stem())) {
      programs.emplace(program->filename(), *program);
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  for (const char* name : {"__model__", "model"}) {
    if (programs.empty() && IsFile(folder / name)) programs.emplace(name, folder / name);
  }
  if (programs.size() == 1) return WithParameters(programs.begin()->second);
  if (programs.empty()) {
    return absl::NotFoundError(absl::StrCat(
        folder.string(), ": the folder holds no model (a .json, .pdmodel or .pir file)"));
  }
  const auto name = [](std::string* out, const auto& program) { *out += program.first; };
  return Invalid(folder.string(), ": the folder holds several models; name one of ",
                 absl::StrJoin(programs, ", ", name));
}

}  // namespace

ModelFiles WithParameters(const fs::path& program) {
  const fs::path name = program.filename();
  if (name == "__model__") return {program, program.parent_path() / "__params__"};
  if (name == "model") return {program, program.parent_path() / "params"};
  return {program, fs::path(program).replace_extension(".pdiparams")};
}

absl::StatusOr<ModelFiles> FindModel(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) return FindInFolder(path);
  if (fs::exists(status)) return WithParameters(path);
  if (const std::optional<fs::path> program = ProgramWithPrefix(path)) {
    return WithParameters(*program);
  }
  return absl::ErrnoToStatus(error.value(), path.string());
}

}  // namespace proa::formats
