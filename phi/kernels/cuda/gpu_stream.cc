#include "proa/phi/kernels/cuda/gpu_stream.h"

#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/walk.h"

namespace proa::phi::cuda {
namespace {

// Copies each element as `words` integers of type Word.
template <typename Word>
absl::Status CopyAsWords(GpuStream& stream, int64_t words, absl::Span<const int64_t> shape,
                         const StridedElements& to, const StridedElements& from) {
  constexpr auto kSize = static_cast<int64_t>(sizeof(Word));
  // A job walks only so many axes, one of them for the words, so the outer ones are looped over.
  if (std::ssize(shape) >= kMaxAxes) {
    for (int64_t i = 0; i < shape[0]; ++i) {
      const auto slice = [&](const StridedElements& side) {
        return StridedElements{side.block, side.offset + (i * side.strides[0] * words * kSize),
                               side.strides.subspan(1)};
      };
      PROA_RETURN_IF_ERROR(
          CopyAsWords<Word>(stream, words, shape.subspan(1), slice(to), slice(from)));
    }
    return absl::OkStatus();
  }
  const auto strides = [&](const StridedElements& side) {
    Shape in_words;
    for (const int64_t stride : side.strides) in_words.push_back(stride * words);
    in_words.push_back(1);
    return in_words;
  };
  const auto array = [](const StridedElements& side) {
    return Array<Word>{reinterpret_cast<Word*>(side.block.data()),
                       static_cast<int64_t>(side.block.bytes() / sizeof(Word))};
  };
  Shape sizes(shape.begin(), shape.end());
  sizes.push_back(words);
  return stream.Launch(CopyJob<Word>{Product(sizes), WalkOf<2>(sizes, {strides(from), strides(to)}),
                                     array(from), array(to), from.offset / kSize,
                                     to.offset / kSize});
}

}  // namespace

absl::Status GpuStream::CopyStrided(DType dtype, absl::Span<const int64_t> shape,
                                    const StridedElements& to, const StridedElements& from) {
  if (Product(shape) == 0) return absl::OkStatus();
  const auto size = static_cast<int64_t>(SizeOf(dtype));
  // A complex element may be aligned to only half of its size.
  const int64_t alignment = size | to.offset | from.offset;
  if (alignment % 8 == 0) return CopyAsWords<uint64_t>(*this, size / 8, shape, to, from);
  if (alignment % 4 == 0) return CopyAsWords<uint32_t>(*this, size / 4, shape, to, from);
  return CopyAsWords<uint8_t>(*this, size, shape, to, from);
}

absl::Status GpuStream::TakeFault(std::array<int64_t, 2>& words) {
  if (std::exchange(words[0], 0) == 0) return absl::OkStatus();
  return Invalid("an index, label or length of ", words[1],
                 " was out of range on the GPU; a run on the CPU names the op");
}

}  // namespace proa::phi::cuda
