#ifndef PROA_TOOLS_PROA_JSON_H_
#define PROA_TOOLS_PROA_JSON_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"

namespace proa::cli {

// A JSON value, held as its text.
class Json {
 public:
  using Fields = std::vector<std::pair<std::string_view, Json>>;

  // NOLINTBEGIN(google-explicit-constructor)
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(double number);  // Null unless it is finite.
  template <std::integral T>
  Json(T number) : text_(std::to_string(number)) {}
  Json(bool value) : text_(value ? "true" : "false") {}
  // NOLINTEND(google-explicit-constructor)
  static Json Array(absl::Span<const Json> elements);
  static Json Object(const Fields& fields);

  const std::string& text() const { return text_; }

 private:
  Json() = default;

  std::string text_;
};

}  // namespace proa::cli

#endif  // PROA_TOOLS_PROA_JSON_H_
