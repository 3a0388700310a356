#include "proa/frontend/formats/legacy/file.h"

#include <algorithm>
#include <string>
#include <utility>

#include "proa/frontend/formats/io/wire.h"
#include "proa/frontend/formats/weights/tensor_desc.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

using ::proa::phi::Scalar;
using Names = absl::Span<const std::string_view>;

// The numbers below are those of the fields and enums in Paddle's framework.proto.
enum AttributeType : uint8_t {
  kInt = 0,
  kFloat = 1,
  kString = 2,
  kInts = 3,
  kFloats = 4,
  kBool = 6,
  kBools = 7,
  kBlock = 8,
  kLong = 9,
  kLongs = 11,
  kDoubles = 12,
  kDouble = 15,
  kScalar = 16,
  kScalars = 17,
};

Names VariablesIn(const std::vector<LegacySlot>& slots, std::string_view name) {
  const auto found = std::ranges::find(slots, name, &LegacySlot::name);
  return found == slots.end() ? Names() : found->variables;
}

std::string_view Only(Names names) { return names.size() == 1 ? names[0] : ""; }

// An attribute's fields, of which its type picks one.
struct Payload {
  int64_t type = -1;
  int64_t block = -1;
  std::string_view text;
  std::vector<int64_t> ints;
  std::vector<double> reals;
  std::vector<Scalar> scalars;
  bool complex = false;
};

absl::Status ReadScalar(std::string_view message, Payload& payload) {
  Scalar& scalar = payload.scalars.emplace_back();
  WireReader reader(message);
  while (reader.Next()) {
    if (reader.field() == 2) scalar = reader.Int() != 0;
    if (reader.field() == 3) scalar = reader.Int();
    if (reader.field() == 4) scalar = reader.Double();
    if (reader.field() == 5) payload.complex = true;
  }
  return reader.status();
}

std::optional<phi::Attribute> ValueOf(Payload payload) {
  std::vector<Scalar>& numbers = payload.scalars;
  const bool bools = payload.type == kBool || payload.type == kBools;
  for (const int64_t each : payload.ints)
    numbers.push_back(bools ? Scalar(each != 0) : Scalar(each));
  numbers.insert(numbers.end(), payload.reals.begin(), payload.reals.end());
  if (payload.complex) return std::nullopt;
  switch (payload.type) {
    case kString:
      return std::string(payload.text);
    case kInt:
    case kFloat:
    case kBool:
    case kLong:
    case kDouble:
    case kScalar:
      return numbers.empty() ? Scalar() : numbers.back();
    case kInts:
    case kFloats:
    case kBools:
    case kLongs:
    case kDoubles:
    case kScalars:
      return std::move(numbers);
    default:
      return std::nullopt;
  }
}

absl::Status ReadPayloadField(WireReader& reader, Payload& payload) {
  switch (reader.field()) {
    case 2:
      payload.type = reader.Int();
      break;
    case 3:
    case 6:
    case 10:
    case 11:
    case 13:
    case 15:
      reader.AppendInts(payload.ints);
      break;
    case 4:
    case 7:
      reader.AppendFloats(payload.reals);
      break;
    case 5:
      payload.text = reader.Bytes();
      break;
    case 12:
      payload.block = reader.Int();
      break;
    case 16:
    case 19:
      reader.AppendDoubles(payload.reals);
      break;
    case 20:
    case 21:
      return ReadScalar(reader.Bytes(), payload);
    default:
      break;
  }
  return absl::OkStatus();
}

absl::Status ReadAttribute(std::string_view message, LegacyOp& op) {
  SavedAttribute attribute;
  Payload payload;
  WireReader reader(message);
  while (reader.Next()) {
    if (reader.field() == 1) attribute.name = reader.Bytes();
    // Notes for the trainer, such as a Python stack, are most of a file.
    if (attribute.name == "op_callstack" || attribute.name.starts_with("op_role")) break;
    if (reader.field() == 17 || reader.field() == 18) attribute.variables.push_back(reader.Bytes());
    PROA_RETURN_IF_ERROR(ReadPayloadField(reader, payload));
  }
  if (payload.type == kBlock && attribute.name == "sub_block") op.sub_block = payload.block;
  if (payload.type >= 0) {
    attribute.float32 = payload.type == kFloat || payload.type == kFloats;
    attribute.value = ValueOf(std::move(payload));
    op.attributes.push_back(std::move(attribute));
  }
  return reader.status();
}

absl::Status ReadSlot(std::string_view message, std::vector<LegacySlot>& slots) {
  LegacySlot slot;
  WireReader reader(message);
  while (reader.Next()) {
    if (reader.field() == 1) slot.name = reader.Bytes();
    if (reader.field() == 2) slot.variables.push_back(reader.Bytes());
  }
  if (!slot.variables.empty()) slots.push_back(std::move(slot));
  return reader.status();
}

// Drops the outputs that only write a variable's value back to it, so that it stays one value: a
// parameter in a loop, above all.
void DropIdleWrites(LegacyOp& op) {
  const auto drop_if_same = [&](std::string_view output, std::string_view input) {
    if (op.Output(output) != op.Input(input)) return;
    std::erase_if(op.outputs, [&](const LegacySlot& slot) { return slot.name == output; });
  };
  if (op.name == "assign") drop_if_same("Out", "X");
  if (op.name == "batch_norm" && KeepsStatistics(op)) {
    drop_if_same("MeanOut", "Mean");
    drop_if_same("VarianceOut", "Variance");
  }
}

absl::Status ReadOp(std::string_view message, LegacyOp& op) {
  WireReader reader(message);
  while (reader.Next()) {
    if (reader.field() == 1) PROA_RETURN_IF_ERROR(ReadSlot(reader.Bytes(), op.inputs));
    if (reader.field() == 2) PROA_RETURN_IF_ERROR(ReadSlot(reader.Bytes(), op.outputs));
    if (reader.field() == 3) op.name = reader.Bytes();
    if (reader.field() == 4) PROA_RETURN_IF_ERROR(ReadAttribute(reader.Bytes(), op));
  }
  PROA_RETURN_IF_ERROR(reader.status());
  if (op.name.empty()) return Invalid("the file is damaged: the op has no type");
  DropIdleWrites(op);
  return absl::OkStatus();
}

absl::Status ReadTensorType(std::string_view message, LegacyVariable& variable) {
  WireReader reader(message);
  while (reader.Next()) {
    if (reader.field() == 2) variable.lod_level = reader.Int();
    if (reader.field() != 1) continue;
    PROA_ASSIGN_OR_RETURN(variable.meta, ParseTensorDesc(reader.Bytes()));
  }
  return reader.status();
}

absl::Status ReadVariable(std::string_view message, LegacyVariable& variable) {
  std::string_view type;
  bool persistable = false;
  WireReader reader(message);
  while (reader.Next()) {
    if (reader.field() == 1) variable.name = reader.Bytes();
    if (reader.field() == 2) type = reader.Bytes();
    if (reader.field() == 3) persistable = reader.Int() != 0;
  }
  PROA_RETURN_IF_ERROR(reader.status());

  constexpr int64_t kFeed = 9;
  constexpr int64_t kFetch = 10;
  constexpr int64_t kArray = 13;
  constexpr int64_t kRaw = 17;
  int64_t kind = 0;
  for (reader = WireReader(type); reader.Next();) {
    if (reader.field() == 1) kind = reader.Int();
    if (reader.field() == 3) PROA_RETURN_IF_ERROR(ReadTensorType(reader.Bytes(), variable));
  }
  variable.parameter = persistable && kind != kFeed && kind != kFetch && kind != kRaw;
  variable.array = kind == kArray;
  return reader.status();
}

class BlockReader {
 public:
  BlockReader(std::vector<std::string_view> messages, LegacyFile& file)
      : messages_(std::move(messages)), used_(messages_.size()), file_(file) {
    file.blocks.resize(messages_.size());
  }

  // The block, and those under it.
  absl::Status Read(int64_t index, int depth) {
    if (index < 0 || index >= std::ssize(messages_)) {
      return Invalid("block ", index, " is needed, but the file has ", messages_.size(),
                     " blocks; it may be truncated");
    }
    if (used_[index]) return Invalid("block ", index, " is used twice, or within itself");
    if (depth > ir::kMaxNesting) {
      return Invalid("blocks nest deeper than the limit of ", ir::kMaxNesting);
    }
    used_[index] = true;
    LegacyBlock& block = file_.blocks[index];
    PROA_RETURN_IF_ERROR(
        WithContext(ReadFields(messages_[index], block), absl::StrCat("block ", index)));
    for (const LegacyVariable& variable : block.variables) {
      file_.variables.try_emplace(variable.name, &variable);
    }
    for (LegacyOp& op : block.ops) {
      if (op.sub_block != -1) PROA_RETURN_IF_ERROR(Read(op.sub_block, depth + 1));
      op.position = op_count_++;
    }
    return absl::OkStatus();
  }

 private:
  static absl::Status ReadFields(std::string_view message, LegacyBlock& block) {
    WireReader reader(message);
    while (reader.Next()) {
      if (reader.field() == 3) {
        PROA_RETURN_IF_ERROR(ReadVariable(reader.Bytes(), block.variables.emplace_back()));
      }
      if (reader.field() != 4) continue;
      if (const absl::Status status = ReadOp(reader.Bytes(), block.ops.emplace_back());
          !status.ok()) {
        return WithContext(status, absl::StrCat("op ", block.ops.size() - 1));
      }
    }
    return reader.status();
  }

  std::vector<std::string_view> messages_;
  std::vector<bool> used_;
  LegacyFile& file_;
  int64_t op_count_ = 0;
};

}  // namespace

Names LegacyOp::Inputs(std::string_view slot) const { return VariablesIn(inputs, slot); }
Names LegacyOp::Outputs(std::string_view slot) const { return VariablesIn(outputs, slot); }
std::string_view LegacyOp::Input(std::string_view slot) const { return Only(Inputs(slot)); }
std::string_view LegacyOp::Output(std::string_view slot) const { return Only(Outputs(slot)); }

phi::TensorMeta LegacyFile::MetaOf(std::string_view variable) const {
  const auto found = variables.find(variable);
  return found == variables.end() ? phi::TensorMeta() : found->second->meta;
}

bool LegacyFile::IsArray(std::string_view variable) const {
  const auto found = variables.find(variable);
  return found != variables.end() && found->second->array;
}

absl::StatusOr<LegacyFile> ParseLegacyFile(std::string_view bytes) {
  std::vector<std::string_view> blocks;
  std::string_view version;
  WireReader reader(bytes);
  while (reader.Next()) {
    if (reader.field() == 1) blocks.push_back(reader.Bytes());
    if (reader.field() == 4) version = reader.Bytes();
  }
  PROA_RETURN_IF_ERROR(reader.status());

  LegacyFile file;
  for (reader = WireReader(version); reader.Next();) {
    if (reader.field() == 1) file.version = reader.Int();
  }
  PROA_RETURN_IF_ERROR(reader.status());
  PROA_RETURN_IF_ERROR(BlockReader(std::move(blocks), file).Read(0, 0));
  return file;
}

}  // namespace proa::formats
