#include "proa/tools/proa/json.h"

#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "simdjson.h"

namespace proa::cli {
namespace {

template <typename T>
std::string Encode(const T& value) {
  simdjson::builder::string_builder json;
  json.append(value);
  return std::string(json.view().value());
}

}  // namespace

// A legacy model's names can be any bytes, and JSON cannot.
Json::Json(std::string_view text)
    : text_(Encode(simdjson::validate_utf8(text) ? std::string(text) : absl::CHexEscape(text))) {}

Json::Json(double number) : text_(std::isfinite(number) ? Encode(number) : "null") {}

Json Json::Array(absl::Span<const Json> elements) {
  const auto append = [](std::string* out, const Json& element) { *out += element.text_; };
  Json array;
  array.text_ = absl::StrCat("[", absl::StrJoin(elements, ",", append), "]");
  return array;
}

Json Json::Object(const Fields& fields) {
  const auto append = [](std::string* out, const auto& field) {
    absl::StrAppend(out, Json(field.first).text_, ":", field.second.text_);
  };
  Json object;
  object.text_ = absl::StrCat("{", absl::StrJoin(fields, ",", append), "}");
  return object;
}

}  // namespace proa::cli
