// A job is one launch of one of our kernels: a plain struct whose code runs on a GPU, or on the
// host in the emulator. It is one of two kinds.
//
//   A map has `count`, and `operator()(index)`, which is called for each index in any order.
//   A job in groups has `groups` and `width`, and `operator()(index, group)`. A block of about
//   `width` threads runs each index together, and they share out work through `group`:
//
//     group.ForEach(n, body)                      body(i) for each i below n
//     group.Reduce(n, identity, term, combine)    gives all threads the combination of term(i)
//     group.Once(body)                            body() on one thread
//
//   All threads have finished one of these before any begins the next.

#ifndef PROA_PHI_KERNELS_CUDA_JOBS_JOB_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_JOB_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#ifdef __CUDACC__
#define PROA_DEVICE __device__
#else
#define PROA_DEVICE
#endif

namespace proa::phi::cuda {

// The emulator's addresses have this bit set, so that neither side can use the other's.
inline constexpr uintptr_t kEmulatedBit = uintptr_t{1} << 62;

// Elements in the GPU's memory. The emulator checks every access.
template <typename T>
struct Array {
  PROA_DEVICE explicit operator bool() const { return data != nullptr; }

  PROA_DEVICE T& operator[](int64_t index) const {
#ifdef __CUDACC__
    return data[index];
#else
    const auto address = reinterpret_cast<uintptr_t>(data);
    if ((address & kEmulatedBit) == 0 || index < 0 || index >= size) std::abort();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(address ^ kEmulatedBit)[index];
#endif
  }

  // On the host.
  Array Part(int64_t first, int64_t count) const { return {data + first, count}; }

  T* data = nullptr;
  int64_t size = 0;
};

using Floats = Array<float>;

PROA_DEVICE inline void AtomicAdd(float& sum, float term) {
#ifdef __CUDACC__
  atomicAdd(&sum, term);
#else
  sum += term;
#endif
}

// Of int32 or int64.
struct Indices {
  PROA_DEVICE explicit operator bool() const { return narrow || wide; }
  PROA_DEVICE int64_t operator[](int64_t i) const { return wide ? wide[i] : narrow[i]; }

  Array<int32_t> narrow;
  Array<int64_t> wide;
};

// Where a job leaves word of an index out of range, for the next wait on its stream.
struct Fault {
  // Whether `index` is from 0 up to `limit`.
  PROA_DEVICE bool Allows(int64_t index, int64_t limit) const {
    if (index >= 0 && index < limit) return true;
    words[0] = 1;
    words[1] = index;
    return false;
  }

  Array<int64_t> words;
};

inline constexpr int kMaxAxes = 8;

// Walks a shape in row-major order, and finds each position in several strided tensors.
template <int kTensors>
struct Walk {
  struct Place {
    int64_t in[kTensors];
  };

  // For the first `tensors`.
  PROA_DEVICE Place At(int64_t index, int tensors = kTensors) const {
    Place place{};
    for (int axis = rank - 1; axis >= 0; --axis) {
      const int64_t outer = axis == 0 ? 0 : index / sizes[axis];
      for (int i = 0; i < kTensors && i < tensors; ++i) {
        place.in[i] += (index - outer * sizes[axis]) * strides[i][axis];
      }
      index = outer;
    }
    return place;
  }

  int rank = 0;
  int64_t sizes[kMaxAxes] = {};
  int64_t strides[kTensors][kMaxAxes] = {};
};

// The lines of a dense tensor along one axis, which are numbered in row-major order.
struct Lines {
  PROA_DEVICE int64_t At(int64_t line, int64_t i) const {
    return (line / stride * length + i) * stride + line % stride;
  }

  int64_t length = 1;
  int64_t stride = 1;
};

template <typename Group, typename Term>
PROA_DEVICE float Sum(const Group& group, int64_t count, const Term& term) {
  // Each thread adds a long run of terms, which would lose digits in a float.
  return static_cast<float>(
      group.Reduce(count, 0.0, term, [](double a, double b) { return a + b; }));
}

// These pass NaN on.
PROA_DEVICE inline float Max(float a, float b) { return a < b || std::isnan(b) ? b : a; }
PROA_DEVICE inline float Min(float a, float b) { return b < a || std::isnan(b) ? b : a; }
PROA_DEVICE inline float Clamp(float x, float low, float high) {
  return x < low ? low : x > high ? high : x;
}
PROA_DEVICE inline float Sigmoid(float x) { return 1 / (1 + expf(-x)); }

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_JOB_H_
