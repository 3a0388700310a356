#ifndef PROA_FRONTEND_FORMATS_IO_WIRE_H_
#define PROA_FRONTEND_FORMATS_IO_WIRE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace proa::formats {

// Steps through the fields of one protobuf message, whose bytes must outlive it. The first error
// sticks: accessors then give zero, and Next gives false.
//
//   WireReader reader(message);
//   while (reader.Next()) {
//     if (reader.field() == 1) name = reader.Bytes();
//   }
//   return reader.status();
class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  bool Next();
  uint64_t field() const { return field_; }
  const absl::Status& status() const { return status_; }

  // The current field. It is an error if that has another wire type.
  int64_t Int() { return Expect(kVarint) ? static_cast<int64_t>(bits_) : 0; }
  double Double();
  std::string_view Bytes() { return Expect(kBytes) ? bytes_ : std::string_view(); }

  // The current field's share of a repeated one, whether packed or not.
  void AppendInts(std::vector<int64_t>& values);
  void AppendFloats(std::vector<double>& values);
  void AppendDoubles(std::vector<double>& values);

 private:
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  uint64_t TakeVarint(std::string_view& from);
  std::string_view Take(std::string_view& from, uint64_t count);
  uint64_t TakeNumber(std::string_view& from, WireType type);
  bool Expect(WireType type);
  template <typename Visit>
  void ForEachNumber(WireType type, Visit visit);

  std::string_view rest_;
  uint64_t field_ = 0;
  uint64_t type_ = kVarint;
  uint64_t bits_ = 0;
  std::string_view bytes_;
  absl::Status status_;
};

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_IO_WIRE_H_
