#include "proa/phi/kernels/cuda/emulator/emulator.h"

#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/emulator/products.h"
#include "proa/phi/kernels/cuda/gpu_stream.h"
#include "proa/phi/kernels/cuda/pool.h"

namespace proa::phi::cuda {
namespace {

using Counters = Emulator::Counters;
using Work = std::vector<std::function<void()>>;

// From an address on one side to that on the other.
template <typename T>
T* Across(T* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) ^ kEmulatedBit);
}

bool IsOnGpu(const void* address) {
  return (reinterpret_cast<uintptr_t>(address) & kEmulatedBit) != 0;
}

class Queue {
 public:
  void Add(std::function<void()> work) {
    constexpr size_t kMaxWaiting = 256;
    const std::scoped_lock lock(mutex_);
    if (waiting_.size() == kMaxWaiting) Drain();
    waiting_.push_back(std::move(work));
  }
  void Drain() {
    const std::scoped_lock lock(mutex_);
    for (const auto& work : std::exchange(waiting_, {})) work();
  }

 private:
  std::recursive_mutex mutex_;
  Work waiting_;
};

class Memory final : public Allocator {
 public:
  Memory(int index, std::shared_ptr<Counters> counters, std::shared_ptr<Queue> queue)
      : index_(index), counters_(std::move(counters)), queue_(std::move(queue)) {}

  Device device() const override { return Device::Gpu(index_); }

  void* Allocate(size_t bytes) override {
    if (std::cmp_greater(bytes, counters_->free_bytes.load())) return nullptr;
    void* data = std::aligned_alloc(kAlignment, bytes);
    if (data == nullptr) return nullptr;
    counters_->free_bytes -= static_cast<int64_t>(bytes);
    return Across(std::memset(data, 0xFF, bytes));  // As a float, that is NaN.
  }

  void Free(void* data, size_t bytes) override {
    queue_->Drain();
    counters_->free_bytes += static_cast<int64_t>(bytes);
    std::free(Across(data));
  }

 private:
  int index_;
  std::shared_ptr<Counters> counters_;
  std::shared_ptr<Queue> queue_;
};

// Three threads, which take their turns backward.
struct Group {
  static constexpr int kThreads = 3;

  template <typename Body>
  void ForEach(int64_t count, const Body& body) const {
    while (count-- > 0) body(count);
  }

  template <typename T, typename Term, typename Combine>
  T Reduce(int64_t count, T identity, const Term& term, const Combine& combine) const {
    T total = identity;
    for (int thread = kThreads; thread-- > 0;) {
      T own = identity;
      for (int64_t i = thread; i < count; i += kThreads) own = combine(own, term(i));
      total = combine(total, own);
    }
    return total;
  }

  template <typename Body>
  void Once(const Body& body) const {
    body();
  }
};

template <typename T>
void Run(const T& job) {
  if constexpr (InGroups<T>) {
    for (int64_t i = job.groups; i-- > 0;) job(i, Group());
  } else {
    Group().ForEach(job.count, job);
  }
}

class EmulatedRecording final : public Recording {
 public:
  EmulatedRecording(Counters& counters, Queue& queue, Work work)
      : counters_(counters), queue_(queue), work_(std::move(work)) {}

  absl::Status Replay() const override {
    ++counters_.replays;
    for (const auto& work : work_) queue_.Add(work);
    return absl::OkStatus();
  }

 private:
  Counters& counters_;
  Queue& queue_;
  Work work_;
};

class EmulatedStream final : public GpuStream {
 public:
  EmulatedStream(int index, const std::shared_ptr<Counters>& counters)
      : counters_(counters),
        allocator_(std::make_shared<Pool>(std::make_unique<Memory>(index, counters, queue_))) {}
  ~EmulatedStream() override { queue_->Drain(); }

  const std::shared_ptr<Allocator>& allocator() const override {
    ABSL_CHECK(recorded_ == nullptr);
    return allocator_;
  }

  absl::Status Copy(void* to, const void* from, size_t bytes, Direction direction) override {
    if (bytes == 0) return absl::OkStatus();
    ABSL_CHECK(IsOnGpu(to) == (direction != Direction::kDownload));
    ABSL_CHECK(IsOnGpu(from) == (direction != Direction::kUpload));
    if (direction == Direction::kWithin)
      return Add([=] { std::memcpy(Across(to), Across(from), bytes); });
    ABSL_CHECK(recorded_ == nullptr);
    if (direction == Direction::kUpload) {
      ++counters_->uploads;
      const auto* first = static_cast<const char*>(from);
      queue_->Add([to, staged = std::string(first, bytes)] {
        staged.copy(static_cast<char*>(Across(to)), staged.size());
      });
      return absl::OkStatus();
    }
    ++counters_->downloads;
    PROA_RETURN_IF_ERROR(Synchronize());
    std::memcpy(to, Across(from), bytes);
    return absl::OkStatus();
  }

  absl::Status Synchronize() override {
    ABSL_CHECK(recorded_ == nullptr);
    queue_->Drain();
    return TakeFault(fault_);
  }

  absl::StatusOr<std::unique_ptr<Recording>> Record(
      absl::FunctionRef<absl::Status()> queue) override {
    Work work;
    recorded_ = &work;
    const absl::Status status = queue();
    recorded_ = nullptr;
    PROA_RETURN_IF_ERROR(status);
    return std::make_unique<EmulatedRecording>(*counters_, *queue_, std::move(work));
  }

  absl::Status Launch(const Job& job) override {
    return Add([job] { std::visit([](const auto& each) { Run(each); }, job); });
  }
  absl::Status Multiply(const Gemm& gemm) override {
    return Add([gemm] { Emulate(gemm); });
  }
  absl::Status Convolve(const Convolution& convolution) override {
    return Add([convolution] { Emulate(convolution); });
  }

  absl::StatusOr<bool> ConvolveAndRectify(const Convolution& convolution, Floats bias,
                                          Floats residual) override {
    const Convolution::Sizes& sizes = convolution.sizes;
    if (sizes.groups > 1) return false;
    const Channels channels{sizes.out_channels,
                            sizes.channels_last ? 1 : sizes.output[0] * sizes.output[1]};
    PROA_RETURN_IF_ERROR(Add([=] {
      Emulate(convolution);
      for (int64_t i = 0; i < convolution.output.size; ++i) {
        float& sum = convolution.output[i];
        sum = Max(sum + bias[channels.Of(i)] + (residual ? residual[i] : 0), 0);
      }
    }));
    return true;
  }

  Fault fault() const override { return {{Across(fault_.data()), 2}}; }

 private:
  absl::Status Add(std::function<void()> work) {
    if (recorded_ != nullptr) {
      recorded_->push_back(std::move(work));
    } else {
      ++counters_->launches;
      queue_->Add(std::move(work));
    }
    return absl::OkStatus();
  }

  std::shared_ptr<Counters> counters_;
  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  std::shared_ptr<Allocator> allocator_;
  Work* recorded_ = nullptr;
  mutable std::array<int64_t, 2> fault_{};
};

}  // namespace

absl::StatusOr<std::shared_ptr<Stream>> Emulator::NewStream() const {
  return std::make_shared<EmulatedStream>(index_, counters_);
}

}  // namespace proa::phi::cuda
