// How a tensor array lies in the words of one tensor:
//
//   length, words used by records | records ... | free | ... offset of element 1, of element 0
//
// A record is a dtype, a rank, the dims, and the elements' bytes. Records and offsets grow toward
// each other, so an append moves nothing. The offset of an unwritten element is 0. A record that is
// replaced or erased stays until the array is next copied into a larger one.

#ifndef PROA_PHI_KERNELS_REFERENCE_ARRAY_PACKED_ARRAY_H_
#define PROA_PHI_KERNELS_REFERENCE_ARRAY_PACKED_ARRAY_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi::reference {

// A view of a tensor's memory. A program can pass any tensor for an array, so each word is checked
// before it is trusted.
class PackedArray {
 public:
  static absl::StatusOr<PackedArray> Open(const TensorView& tensor);
  // Makes an array with no elements of a tensor that has at least kArrayHeaderWords.
  static PackedArray Clear(const TensorView& tensor);

  // The words of x's record.
  static int64_t RecordWords(const TensorView& x);

  int64_t length() const { return words_[0]; }
  // These take an index from 0 up to the length.
  bool IsWritten(int64_t index) const { return offset(index) != 0; }
  // Points into the array.
  absl::StatusOr<TensorView> Element(int64_t index) const;
  void Erase(int64_t index);

  // These take any index from 0 up.
  bool HasRoom(const TensorView& x, int64_t index) const;
  // Only if it has the room.
  void Store(const TensorView& x, int64_t index);
  // Adds unwritten elements, if it is shorter. Only if there is a free word for each.
  void Lengthen(int64_t length);

 private:
  PackedArray(int64_t* words, int64_t capacity) : words_(words), capacity_(capacity) {}

  int64_t& offset(int64_t index) const { return words_[capacity_ - 1 - index]; }
  int64_t records_end() const;

  int64_t* words_;
  int64_t capacity_;
};

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_ARRAY_PACKED_ARRAY_H_
