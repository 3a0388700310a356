#include "proa/frontend/formats/io/wire.h"

#include <bit>

#include "proa/phi/core/status.h"

namespace proa::formats {

uint64_t WireReader::TakeVarint(std::string_view& from) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !from.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(from[0]);
    from.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  status_.Update(Invalid("the file is truncated or damaged: a number does not end"));
  return 0;
}

std::string_view WireReader::Take(std::string_view& from, uint64_t count) {
  if (count > from.size()) {
    status_.Update(Invalid("the file is truncated or damaged: field ", field_, " needs ", count,
                           " bytes, but ", from.size(), " are left"));
    return {};
  }
  const std::string_view taken = from.substr(0, count);
  from.remove_prefix(count);
  return taken;
}

uint64_t WireReader::TakeNumber(std::string_view& from, WireType type) {
  if (type == kVarint) return TakeVarint(from);
  uint64_t bits = 0;
  Take(from, type == kFixed32 ? 4 : 8).copy(reinterpret_cast<char*>(&bits), sizeof(bits));
  return bits;
}

bool WireReader::Next() {
  if (rest_.empty() || !status_.ok()) return false;
  const uint64_t tag = TakeVarint(rest_);
  field_ = tag >> 3;
  type_ = tag & 7;
  if (field_ != 0 && type_ == kBytes) {
    bytes_ = Take(rest_, TakeVarint(rest_));
  } else if (field_ != 0 && (type_ == kVarint || type_ == kFixed32 || type_ == kFixed64)) {
    bits_ = TakeNumber(rest_, static_cast<WireType>(type_));
  } else {
    status_.Update(Invalid("the file is damaged: ", tag, " is not the tag of a field"));
  }
  return status_.ok();
}

bool WireReader::Expect(WireType type) {
  if (type_ != type) {
    status_.Update(Invalid("the file is damaged: field ", field_, " must have wire type ",
                           int{type}, ", but has ", type_));
  }
  return status_.ok();
}

double WireReader::Double() { return Expect(kFixed64) ? std::bit_cast<double>(bits_) : 0; }

template <typename Visit>
void WireReader::ForEachNumber(WireType type, Visit visit) {
  if (type_ != kBytes) {
    if (Expect(type)) visit(bits_);
    return;
  }
  for (std::string_view packed = bytes_; !packed.empty() && status_.ok();) {
    visit(TakeNumber(packed, type));
  }
}

void WireReader::AppendInts(std::vector<int64_t>& values) {
  ForEachNumber(kVarint, [&](uint64_t bits) { values.push_back(static_cast<int64_t>(bits)); });
}

void WireReader::AppendFloats(std::vector<double>& values) {
  ForEachNumber(kFixed32, [&](uint64_t bits) {
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  });
}

void WireReader::AppendDoubles(std::vector<double>& values) {
  ForEachNumber(kFixed64, [&](uint64_t bits) { values.push_back(std::bit_cast<double>(bits)); });
}

}  // namespace proa::formats
