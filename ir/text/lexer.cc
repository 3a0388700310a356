#include "proa/ir/text/lexer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

bool InWord(char c) { return absl::ascii_isalnum(c) || absl::StrContains("%?_.+-", c); }

size_t TokenLength(std::string_view text) {
  if (text.empty()) return 0;
  if (InWord(text[0])) return std::ranges::find_if_not(text, InWord) - text.begin();
  if (text[0] != '"') return 1;
  for (size_t at = 1; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  return 1;
}

}  // namespace

Lexer::Lexer(std::string_view text) : rest_(absl::StripPrefix(text, "\xEF\xBB\xBF")) { Take(); }

std::string_view Lexer::PeekSecond() const {
  Lexer ahead = *this;
  ahead.Take();
  return ahead.peek();
}

std::string_view Lexer::Take() {
  for (bool comment = false; !rest_.empty(); rest_.remove_prefix(1)) {
    comment = rest_[0] == '#' || (comment && rest_[0] != '\n');
    if (!comment && !absl::ascii_isspace(rest_[0])) break;
    line_ += rest_[0] == '\n' ? 1 : 0;
  }
  const std::string_view taken = token_;
  token_ = rest_.substr(0, TokenLength(rest_));
  rest_.remove_prefix(token_.size());
  return taken;
}

bool Lexer::TakeIf(std::string_view token) {
  if (token_ != token) return false;
  Take();
  return true;
}

absl::Status Lexer::Expect(std::string_view token) {
  return TakeIf(token) ? absl::OkStatus() : Unexpected(absl::StrCat("'", token, "'"));
}

absl::StatusOr<std::string> Lexer::TakeString() {
  std::string text;
  if (token_.size() < 2 || token_[0] != '"' ||
      !absl::CUnescape(token_.substr(1, token_.size() - 2), &text)) {
    return Unexpected("a string");
  }
  Take();
  return text;
}

absl::Status Lexer::Unexpected(std::string_view what) const {
  if (token_.empty()) return Invalid("expected ", what, ", but the text ends");
  return Invalid("expected ", what, ", but found '", absl::CEscape(token_.substr(0, 40)), "'");
}

}  // namespace proa::ir
