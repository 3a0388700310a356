#include "proa/tools/proa/report.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "simdjson.h"

namespace proa::cli {

std::string Describe(const phi::TensorMeta& meta) {
  return absl::StrCat(meta.dtype, " ", meta.ShapeString());
}

Json::Fields Identify(std::string_view name, const phi::TensorMeta& meta) {
  std::vector<Json> shape;
  shape.reserve(meta.dims.size());
  for (const phi::Dim dim : meta.dims) shape.emplace_back(dim.number());
  return {{"name", name}, {"dtype", absl::StrCat(meta.dtype)}, {"shape", Json::Array(shape)}};
}

std::string Printable(std::string_view text) {
  const bool plain =
      simdjson::validate_utf8(text) && std::ranges::none_of(text, absl::ascii_iscntrl);
  return plain ? std::string(text) : absl::CHexEscape(text);
}

std::string ByteSize(double bytes) {
  if (bytes < 0x1p10) return absl::StrFormat("%.0f B", bytes);
  if (bytes < 0x1p20) return absl::StrFormat("%.1f KiB", bytes / 0x1p10);
  return absl::StrFormat("%.1f MiB", bytes / 0x1p20);
}

std::string Milliseconds(Millis duration) { return absl::StrFormat("%.3f ms", duration.count()); }

void PrintTable(Table rows, std::string_view alignment, std::ostream& out,
                std::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      absl::StrAppend(&line, alignment[i] == 'r' ? padding + row[i] : row[i] + padding, "  ");
    }
    out << absl::StripTrailingAsciiWhitespace(line) << "\n";
  }
}

}  // namespace proa::cli
