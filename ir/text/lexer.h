#ifndef PROA_IR_TEXT_LEXER_H_
#define PROA_IR_TEXT_LEXER_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace proa::ir {

// Cuts text IR into tokens: words (names and numbers), quoted strings, and single marks.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  // Empty at the end of the text.
  std::string_view peek() const { return token_; }
  std::string_view PeekSecond() const;
  int line() const { return line_; }

  std::string_view Take();
  bool TakeIf(std::string_view token);
  absl::Status Expect(std::string_view token);
  absl::StatusOr<std::string> TakeString();

  // "expected <what>, but found <the next token>".
  absl::Status Unexpected(std::string_view what) const;

 private:
  std::string_view rest_;
  std::string_view token_;
  int line_ = 1;
};

}  // namespace proa::ir

#endif  // PROA_IR_TEXT_LEXER_H_
