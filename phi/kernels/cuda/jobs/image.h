// Jobs over images. Either layout is [images, height, width, depth]: with channels first, there is
// an image of depth 1 for each channel.

#ifndef PROA_PHI_KERNELS_CUDA_JOBS_IMAGE_H_
#define PROA_PHI_KERNELS_CUDA_JOBS_IMAGE_H_

#include "proa/phi/kernels/cuda/jobs/elementwise.h"
#include "proa/phi/kernels/cuda/jobs/job.h"

namespace proa::phi::cuda {

struct Pixel {
  int64_t image, y, x, lane;
};

struct Images {
  PROA_DEVICE Pixel At(int64_t index) const {
    const int64_t pixel = index / depth;
    const int64_t row = pixel / width;
    return {row / height, row % height, pixel % width, index % depth};
  }
  // Of the same image and lane as `like`.
  PROA_DEVICE int64_t Offset(const Pixel& like, int64_t y, int64_t x) const {
    return ((like.image * height + y) * width + x) * depth + like.lane;
  }

  int64_t height, width, depth;
};

struct Range {
  PROA_DEVICE int64_t size() const { return end - begin; }

  int64_t begin, end;
};

// As PoolGeometry.
struct PoolAxis {
  PROA_DEVICE static int64_t Within(int64_t i, int64_t limit) {
    return i < 0 ? 0 : i > limit ? limit : i;
  }

  PROA_DEVICE Range Window(int64_t step) const {
    if (uneven) return {step * input / output, ((step + 1) * input + output - 1) / output};
    return {Within(step * stride - pad, input), Within(step * stride - pad + size, input)};
  }

  PROA_DEVICE int64_t Divisor(int64_t step) const {
    if (uneven) return Window(step).size();
    const int64_t start = step * stride - pad;
    const int64_t limit = exclusive ? input : input + pad;
    return (start + size < limit ? start + size : limit) - (exclusive && start < 0 ? 0 : start);
  }

  // The steps whose windows hold `position`.
  PROA_DEVICE Range Readers(int64_t position) const {
    if (uneven) return {position * output / input, ((position + 1) * output + input - 1) / input};
    const int64_t last = position + pad;
    return {Within(last < size ? 0 : (last - size) / stride + 1, output),
            Within(last / stride + 1, output)};
  }

  int64_t input, output, size, stride, pad;
  bool uneven, exclusive;
};

struct Pooling {
  PROA_DEVICE float Divisor(int64_t y, int64_t x) const {
    return static_cast<float>(height.Divisor(y)) * static_cast<float>(width.Divisor(x));
  }

  PoolAxis height, width;
  Images from, to;
  bool max;
};

struct PoolJob {
  PROA_DEVICE void operator()(int64_t i) const {
    const Pixel at = pool.to.At(i);
    const Range rows = pool.height.Window(at.y);
    const Range columns = pool.width.Window(at.x);
    float result = pool.max ? -0x1.fffffep127F : 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t column = columns.begin; column < columns.end; ++column) {
        const float value = x[pool.from.Offset(at, row, column)];
        result = pool.max ? Max(result, value) : result + value;
      }
    }
    out[i] = pool.max ? result : result / pool.Divisor(at.y, at.x);
  }

  int64_t count;
  Pooling pool;
  Floats x, out;
};

// The average of a window that is too large for one thread.
struct WideAverageJob {
  template <typename Group>
  PROA_DEVICE void operator()(int64_t i, const Group& group) const {
    const Pixel at = pool.to.At(i);
    const Range rows = pool.height.Window(at.y);
    const Range columns = pool.width.Window(at.x);
    const float sum = Sum(group, rows.size() * columns.size(), [&](int64_t j) {
      return x[pool.from.Offset(at, rows.begin + j / columns.size(),
                                columns.begin + j % columns.size())];
    });
    group.Once([&] { out[i] = sum / pool.Divisor(at.y, at.x); });
  }

  int64_t groups, width;
  Pooling pool;
  Floats x, out;
};

// Each input gathers from the outputs that read it, so the order of the sum is fixed.
struct PoolGradJob {
  // The first greatest, or the last NaN.
  PROA_DEVICE int64_t Winner(const Pixel& like, int64_t y, int64_t x) const {
    const Range rows = pool.height.Window(y);
    const Range columns = pool.width.Window(x);
    int64_t best = -1;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t column = columns.begin; column < columns.end; ++column) {
        const int64_t at = pool.from.Offset(like, row, column);
        if (best < 0 || input[at] > input[best] || std::isnan(input[at])) best = at;
      }
    }
    return best;
  }

  PROA_DEVICE void operator()(int64_t i) const {
    const Pixel at = pool.from.At(i);
    const Range rows = pool.height.Readers(at.y);
    const Range columns = pool.width.Readers(at.x);
    float sum = 0;
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t x = columns.begin; x < columns.end; ++x) {
        const float gradient = out_grad[pool.to.Offset(at, y, x)];
        if (!pool.max) {
          sum += gradient / pool.Divisor(y, x);
        } else if (Winner(at, y, x) == i) {
          sum += gradient;
        }
      }
    }
    input_grad[i] = sum;
  }

  int64_t count;
  Pooling pool;
  Floats input, out_grad, input_grad;
};

// Backward, it adds `large` to zeros in `small`, in no fixed order.
struct NearestJob {
  // As NearestAxis.
  struct Axis {
    PROA_DEVICE int64_t Source(int64_t index, int64_t size) const {
      const double position = static_cast<double>(ratio * static_cast<float>(index)) + offset;
      return position < static_cast<double>(size) ? static_cast<int64_t>(position) : size - 1;
    }

    float ratio;
    double offset;
  };

  PROA_DEVICE void operator()(int64_t i) const {
    const Pixel at = to.At(i);
    float& source =
        small[from.Offset(at, height.Source(at.y, from.height), width.Source(at.x, from.width))];
    if (backward) return AtomicAdd(source, large[i]);
    large[i] = source;
  }

  int64_t count;
  Axis height, width;
  Images from, to;
  bool backward;
  Floats small, large;
};

struct DepthwiseJob {
  struct Axis {
    int64_t size, stride, dilation, pad;
  };

  PROA_DEVICE void operator()(int64_t i) const {
    const Pixel at = to.At(i);
    const int64_t first = (at.image * to.depth + at.lane) % channels * height.size * width.size;
    float sum = 0;
    for (int64_t row = 0; row < height.size; ++row) {
      const int64_t y = at.y * height.stride - height.pad + row * height.dilation;
      for (int64_t column = 0; column < width.size && y >= 0 && y < from.height; ++column) {
        const int64_t x = at.x * width.stride - width.pad + column * width.dilation;
        if (x < 0 || x >= from.width) continue;
        sum = fmaf(input[from.Offset(at, y, x)], filter[first + row * width.size + column], sum);
      }
    }
    out[i] = epilogue.At(i, &sum);
  }

  int64_t count;
  Axis height, width;
  Images from, to;
  int64_t channels;
  Floats input, filter, out;
  BoundChain epilogue;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_JOBS_IMAGE_H_
