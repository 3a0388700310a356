#include "proa/tools/proa/report.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace proa::cli {

std::string Describe(const phi::TensorMeta& meta) {
  return absl::StrCat(meta.dtype, " ", meta.ShapeString());
}

std::string ByteSize(double bytes) {
  if (bytes < 0x1p10) return absl::StrFormat("%.0f B", bytes);
  if (bytes < 0x1p20) return absl::StrFormat("%.1f KiB", bytes / 0x1p10);
  return absl::StrFormat("%.1f MiB", bytes / 0x1p20);
}

std::string Milliseconds(std::chrono::duration<double, std::milli> duration) {
  return absl::StrFormat("%.3f ms", duration.count());
}

void PrintTable(const Table& rows, std::string_view alignment, std::ostream& out,
                std::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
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
