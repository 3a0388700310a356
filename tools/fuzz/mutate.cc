#include "proa/tools/fuzz/mutate.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proa/frontend/formats/io/wire.h"
#include "proa/frontend/formats/testing.h"

namespace proa::fuzz {
namespace {

using Pieces = std::vector<std::string_view>;

int64_t Integer(Dice& dice) { return dice.OneIn(3) ? dice.Extreme() : dice.Below(10) - 3; }

template <typename Belongs>
Pieces Runs(std::string_view text, Belongs belongs) {
  Pieces runs;
  for (const char* at = text.begin(); at != text.end();) {
    const char* start = std::find_if(at, text.end(), belongs);
    at = std::find_if_not(start, text.end(), belongs);
    if (start != at) runs.emplace_back(start, at);
  }
  return runs;
}

Pieces Tokens(std::string_view text) {
  return Runs(text,
              [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.'; });
}

bool IsNumber(std::string_view token) {
  return token.find_first_not_of("0123456789.-e") == std::string_view::npos;
}

Pieces Numbers(std::string_view text) {
  Pieces tokens = Tokens(text);
  std::erase_if(tokens, [](std::string_view token) { return !IsNumber(token); });
  return tokens;
}

Pieces Words(std::string_view text) {
  Pieces tokens = Tokens(text);
  std::erase_if(tokens, IsNumber);
  return tokens;
}

Pieces Lines(std::string_view text) {
  return Runs(text, [](char c) { return c != '\n'; });
}

Pieces Groups(std::string_view text) {
  Pieces groups;
  std::vector<size_t> open;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '[' || text[i] == '{' || text[i] == '(') open.push_back(i);
    if (open.empty() || (text[i] != ']' && text[i] != '}' && text[i] != ')')) continue;
    groups.push_back(text.substr(open.back(), i + 1 - open.back()));
    open.pop_back();
  }
  return groups;
}

// One that begins as `piece` does, if a few tries find one.
std::string Like(Dice& dice, std::string_view piece, const Pieces& choices) {
  if (choices.empty()) return "";
  std::string_view choice = dice.From(choices);
  for (int i = 0; i < 20 && choice.substr(0, 4) != piece.substr(0, 4); ++i)
    choice = dice.From(choices);
  return std::string(choice);
}

struct Field {
  enum Kind : uint8_t { kInt, kBytes, kFloat, kDouble };

  std::string Written() const {
    if (kind == kInt) return formats::IntField(number, integer);
    if (kind == kBytes) return formats::BytesField(number, bytes);
    return kind == kFloat ? formats::FloatField(number, static_cast<float>(real))
                          : formats::DoubleField(number, real);
  }

  int number;
  Kind kind = kInt;
  int64_t integer = 0;
  double real = 0;
  std::string bytes;
};

// Empty if it is not a message.
std::vector<Field> Fields(std::string_view message) {
  std::vector<Field> fields;
  formats::WireReader reader(message);
  while (reader.Next()) {
    Field& field = fields.emplace_back(Field{static_cast<int>(reader.field() & 0xffff)});
    formats::WireReader as_int = reader;
    formats::WireReader as_bytes = reader;
    field.integer = as_int.Int();
    if (as_int.status().ok()) continue;
    field.bytes = as_bytes.Bytes();
    field.kind = Field::kBytes;
    if (as_bytes.status().ok()) continue;
    std::vector<double> reals;
    formats::WireReader as_float = reader;
    as_float.AppendFloats(reals);
    field.kind = as_float.status().ok() ? Field::kFloat : Field::kDouble;
    field.real = field.kind == Field::kFloat ? reals[0] : reader.Double();
  }
  return reader.status().ok() ? fields : std::vector<Field>();
}

}  // namespace

void MutateBytes(Dice& dice, std::string& bytes, std::string_view donor) {
  const size_t at = dice.Below(dice.OneIn(2) ? bytes.size() : std::min<size_t>(bytes.size(), 48));
  const size_t count = 1 + dice.Below(8);
  const int64_t number = Integer(dice);
  switch (dice.Below(6)) {
    case 0:
      return bytes.resize(at);
    case 1:
      bytes.erase(at, count);
      return;
    case 2:
      bytes.insert(at, donor.substr(dice.Below(donor.size()), 4 * count));
      return;
    case 3:
      bytes.replace(at, count, reinterpret_cast<const char*>(&number), count);
      return;
    default:
      bytes.replace(at, 1, 1, static_cast<char>(dice.Below(256)));
  }
}

void MutateText(Dice& dice, std::string& text, std::string_view donor) {
  const auto split =
      dice.From({Numbers, Numbers, Numbers, Numbers, Words, Words, Groups, Groups, Lines});
  const Pieces pieces = split(text);
  if (pieces.empty() || dice.OneIn(20)) return MutateBytes(dice, text, donor);
  const std::string_view piece = dice.From(pieces);
  size_t length = piece.size();
  const size_t at = piece.data() - text.data();
  std::string changed;
  if (dice.OneIn(10)) {
    length += text.compare(at + length, 1, ",") == 0 ? 1 : 0;
  } else if (dice.OneIn(10)) {
    changed = absl::StrCat(piece, split == Lines ? "\n" : ",", piece);
  } else if (split == Numbers) {
    changed = dice.OneIn(8) ? dice.From({"0.5", "1e-40", "1e30", "-1e300", "nan", "inf", "?"})
                            : absl::StrCat(Integer(dice));
  } else if (piece == "true" || piece == "false") {
    changed = piece == "true" ? "false" : "true";
  } else {
    changed = Like(dice, dice.OneIn(2) ? piece : "", dice.OneIn(2) ? pieces : split(donor));
  }
  text.replace(at, length, changed);
}

void MutateProtobuf(Dice& dice, std::string& message, std::string_view donor) {
  std::vector<Field> fields = Fields(message);
  if (fields.empty() || dice.OneIn(200)) {
    if (dice.OneIn(2)) return MutateBytes(dice, message, donor);
    message = donor;
    return;
  }
  const int64_t at = dice.Below(fields.size());
  Field field = fields[at];
  std::vector<Field> others = dice.OneIn(2) ? fields : Fields(donor);
  std::erase_if(others, [&](const Field& other) { return other.number != field.number; });
  const Field other = others.empty() ? field : dice.From(others);
  if (dice.OneIn(30)) {
    fields.erase(fields.begin() + at);
  } else if (dice.OneIn(30)) {
    fields.insert(fields.begin() + at, other);
  } else {
    field.integer = Integer(dice);
    field.real = dice.From<double>({0, -1, 0.5, 1e-40, 1e30, NAN, INFINITY, 3});
    if (field.kind == Field::kBytes) MutateProtobuf(dice, field.bytes, other.bytes);
    fields[at] = field;
  }
  message.clear();
  for (const Field& each : fields) message += each.Written();
}

}  // namespace proa::fuzz
