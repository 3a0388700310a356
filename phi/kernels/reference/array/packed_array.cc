#include "proa/phi/kernels/reference/array/packed_array.h"

#include <algorithm>
#include <cstddef>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/array/element_type.h"

namespace proa::phi::reference {
namespace {

constexpr int64_t kWordBytes = sizeof(int64_t);
// The dtype and the rank.
constexpr int64_t kRecordHeaderWords = 2;

absl::Status NotAnArray() { return Invalid("input 'array' is not a tensor array"); }

}  // namespace

absl::StatusOr<PackedArray> PackedArray::Open(const TensorView& tensor) {
  const int64_t room = tensor.numel() - kArrayHeaderWords;
  if (room < 0) return NotAnArray();
  auto* words = static_cast<int64_t*>(tensor.data);
  if (words[0] < 0 || words[1] < 0 || words[0] > room || words[1] > room - words[0]) {
    return NotAnArray();
  }
  return PackedArray(words, tensor.numel());
}

PackedArray PackedArray::Clear(const TensorView& tensor) {
  auto* words = static_cast<int64_t*>(tensor.data);
  std::fill_n(words, tensor.numel(), 0);
  return {words, tensor.numel()};
}

int64_t PackedArray::RecordWords(const TensorView& x) {
  return kRecordHeaderWords + x.rank() +
         ((static_cast<int64_t>(x.bytes()) + kWordBytes - 1) / kWordBytes);
}

int64_t PackedArray::records_end() const { return kArrayHeaderWords + words_[1]; }

absl::StatusOr<TensorView> PackedArray::Element(int64_t index) const {
  if (!IsWritten(index)) return Invalid("element ", index, " of the array has not been written");
  const int64_t start = offset(index);
  if (start < kArrayHeaderWords || start > records_end() - kRecordHeaderWords) return NotAnArray();
  const int64_t room = records_end() - start;
  const int64_t dtype = words_[start];
  const int64_t rank = words_[start + 1];
  if (dtype < 0 || dtype >= static_cast<int64_t>(DType::kUndefined) || rank < 0 ||
      rank > room - kRecordHeaderWords) {
    return NotAnArray();
  }
  int64_t* dims = words_ + start + kRecordHeaderWords;
  const TensorView element{
      dims + rank, {dims, static_cast<size_t>(rank)}, static_cast<DType>(dtype)};
  if (!CheckedBytes(element.dtype, element.shape).ok() || RecordWords(element) > room) {
    return NotAnArray();
  }
  return element;
}

void PackedArray::Erase(int64_t index) {
  for (int64_t i = index; i + 1 < length(); ++i) offset(i) = offset(i + 1);
  --words_[0];
}

bool PackedArray::HasRoom(const TensorView& x, int64_t index) const {
  return std::max(length() - 1, index) < capacity_ - records_end() - RecordWords(x);
}

void PackedArray::Store(const TensorView& x, int64_t index) {
  Lengthen(index + 1);
  offset(index) = records_end();
  int64_t* record = words_ + records_end();
  record[0] = static_cast<int64_t>(x.dtype);
  record[1] = x.rank();
  int64_t* data = std::ranges::copy(x.shape, record + kRecordHeaderWords).out;
  std::copy_n(static_cast<const std::byte*>(x.data), x.bytes(), reinterpret_cast<std::byte*>(data));
  words_[1] += RecordWords(x);
}

void PackedArray::Lengthen(int64_t length) {
  for (; words_[0] < length; ++words_[0]) offset(words_[0]) = 0;
}

}  // namespace proa::phi::reference
