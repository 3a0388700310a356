#include "proa/tools/proa/suggest.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace proa::cli {
namespace {

// Nobody types more, and the distance takes quadratic time.
constexpr size_t kMaxLength = 200;

// The fewest insertions, deletions, substitutions and swaps of neighbours that turn a into b.
size_t Distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> edits(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& best = edits[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      best = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                       edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

}  // namespace

std::string Suggestion(std::string_view typed, absl::Span<const std::string> names) {
  std::string suggestion;
  size_t limit = ((typed.size() + 1) / 3) + 1;
  for (const std::string& name : names) {
    if (std::max(name.size(), typed.size()) > kMaxLength) continue;
    const size_t distance = Distance(absl::AsciiStrToLower(typed), absl::AsciiStrToLower(name));
    if (distance >= limit) continue;
    limit = distance;
    suggestion = absl::StrCat(" (did you mean '", name, "'?)");
  }
  return suggestion;
}

}  // namespace proa::cli
