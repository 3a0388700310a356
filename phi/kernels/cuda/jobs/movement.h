// Jobs that move elements without reading them. `T` is an integer of their size.

#ifndef PROA_PHI_KERNELS_CUDA_JOBS_MOVEMENT_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_MOVEMENT_H_

#include "proa/phi/kernels/cuda/jobs/job.h"

namespace proa::phi::cuda {

template <typename T>
struct CopyJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const auto place = walk.At(i);
    to[to_offset + place.in[1]] = from[from_offset + place.in[0]];
  }

  int64_t count;
  Walk<2> walk;
  Array<T> from, to;
  int64_t from_offset = 0;
  int64_t to_offset = 0;
};

template <typename T>
struct FillJob {
  PROA_DEVICE void operator()(int64_t i) const { out[offset + walk.At(i).in[0]] = value; }

  int64_t count;
  Walk<1> walk;
  Array<T> out;
  int64_t offset;
  T value;
};

// Keeps the elements whose column less their row is from `least` to `most`.
template <typename T>
struct BandJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const int64_t diagonal = i % columns - i / columns % rows;
    out[i] = diagonal >= least && diagonal <= most ? x[i] : T{0};
  }

  int64_t count;
  int64_t rows, columns, least, most;
  Array<T> x, out;
};

struct OneHotJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const int64_t index = x[i / classes];
    out[i] = fault.Allows(index, classes) && index == i % classes ? 1 : 0;
  }

  int64_t count;
  int64_t classes;
  Indices x;
  Floats out;
  Fault fault;
};

// Backward, it adds `rows` to a table of zeros, in no fixed order.
struct EmbeddingJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const int64_t index = x[i / width];
    const bool found = (padding == -1 || index != padding) && fault.Allows(index, entries);
    if (!backward) {
      rows[i] = found ? table[index * width + i % width] : 0;
    } else if (found) {
      AtomicAdd(table[index * width + i % width], rows[i]);
    }
  }

  int64_t count;
  int64_t entries, width, padding;
  bool backward;
  Indices x;
  Floats table, rows;
  Fault fault;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_MOVEMENT_H_
