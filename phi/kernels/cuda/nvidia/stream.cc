#include "proa/phi/kernels/cuda/nvidia/stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/gpu_stream.h"
#include "proa/phi/kernels/cuda/nvidia/blas.h"
#include "proa/phi/kernels/cuda/nvidia/dnn.h"
#include "proa/phi/kernels/cuda/nvidia/launch.h"
#include "proa/phi/kernels/cuda/nvidia/library.h"
#include "proa/phi/kernels/cuda/pool.h"

#define PROA_CALL(name, ...) PROA_RETURN_IF_ERROR(Check(name(__VA_ARGS__), #name))

namespace proa::phi::cuda {
namespace {

// Copies go through this much pinned memory.
constexpr size_t kStagingBytes = size_t{32} << 20;
// An upload is queued in pieces, so that the GPU takes one while the host stages the next.
constexpr size_t kPieceBytes = size_t{1} << 20;

class Memory final : public Allocator {
 public:
  explicit Memory(int device) : device_(device) {}

  Device device() const override { return Device::Gpu(device_); }

  void* Allocate(size_t bytes) override {
    void* data = nullptr;
    const bool made = Check(cudaSetDevice(device_), "cudaSetDevice").ok() &&
                      Check(cudaMalloc(&data, bytes), "cudaMalloc").ok();
    return made ? data : nullptr;
  }

  // cudaFree waits for queued work. It fails only once the context is lost, and its memory with it.
  void Free(void* data, size_t) override {
    Check(cudaSetDevice(device_), "cudaSetDevice").IgnoreError();
    Check(cudaFree(data), "cudaFree").IgnoreError();
  }

 private:
  int device_;
};

class Graph final : public Recording {
 public:
  Graph(int device, cudaStream_t stream, cudaGraphExec_t graph)
      : device_(device), stream_(stream), graph_(graph, cudaGraphExecDestroy) {}

  absl::Status Replay() const override {
    PROA_CALL(cudaSetDevice, device_);
    return Check(cudaGraphLaunch(graph_.get(), stream_), "cudaGraphLaunch");
  }

 private:
  int device_;
  cudaStream_t stream_;
  Owned<cudaGraphExec_t> graph_;
};

// Any thread may call it next, and a thread's current device is its own, so each call sets that.
class CudaStream final : public GpuStream {
 public:
  CudaStream(int device, Precision precision)
      : device_(device),
        precision_(precision),
        allocator_(std::make_shared<Pool>(std::make_unique<Memory>(device))) {}

  ~CudaStream() override {
    if (stream_ != nullptr) Wait().IgnoreError();
  }

  absl::Status Open() {
    PROA_CALL(cudaSetDevice, device_);
    cudaStream_t stream = nullptr;
    // So that it does not wait for what other libraries put on the default stream.
    PROA_CALL(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
    stream_.reset(stream, cudaStreamDestroy);
    void* pinned = nullptr;
    PROA_CALL(cudaHostAlloc, &pinned, sizeof(Pinned), cudaHostAllocMapped);
    pinned_.reset(static_cast<Pinned*>(pinned), cudaFreeHost);
    pinned_->fault = {};
    void* words = nullptr;
    PROA_CALL(cudaHostGetDevicePointer, &words, pinned, 0);
    fault_.words = {static_cast<int64_t*>(words), 2};
    return absl::OkStatus();
  }

  const std::shared_ptr<Allocator>& allocator() const override { return allocator_; }

  absl::Status Copy(void* to, const void* from, size_t bytes, Direction direction) override {
    if (bytes == 0) return absl::OkStatus();
    PROA_CALL(cudaSetDevice, device_);
    if (direction == Direction::kUpload)
      return Upload(static_cast<char*>(to), static_cast<const char*>(from), bytes);
    if (direction == Direction::kDownload)
      return Download(static_cast<char*>(to), static_cast<const char*>(from), bytes);
    PROA_CALL(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToDevice, stream_.get());
    return absl::OkStatus();
  }

  absl::Status Synchronize() override {
    PROA_RETURN_IF_ERROR(Wait());
    return TakeFault(pinned_->fault);
  }

  absl::StatusOr<std::unique_ptr<Recording>> Record(
      absl::FunctionRef<absl::Status()> queue) override {
    PROA_CALL(cudaSetDevice, device_);
    // In this mode other threads may go on allocating.
    PROA_CALL(cudaStreamBeginCapture, stream_.get(), cudaStreamCaptureModeThreadLocal);
    absl::Status status = queue();
    cudaGraph_t graph = nullptr;
    // Even after an error, which would otherwise leave the stream capturing.
    status.Update(Check(cudaStreamEndCapture(stream_.get(), &graph), "cudaStreamEndCapture"));
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owned(graph, cudaGraphDestroy);
    PROA_RETURN_IF_ERROR(status);
    cudaGraphExec_t ready = nullptr;
    PROA_CALL(cudaGraphInstantiate, &ready, graph, 0);
    return std::make_unique<Graph>(device_, stream_.get(), ready);
  }

  absl::Status Launch(const Job& job) override {
    PROA_CALL(cudaSetDevice, device_);
    return Check(LaunchOn(stream_.get(), job), "cudaLaunchKernel");
  }

  absl::Status Multiply(const Gemm& gemm) override {
    PROA_RETURN_IF_ERROR(MakeReady(blas_));
    return blas_->Multiply(gemm);
  }

  absl::Status Convolve(const Convolution& convolution) override {
    PROA_RETURN_IF_ERROR(MakeReady(dnn_));
    return dnn_->Convolve(convolution);
  }

  absl::StatusOr<bool> ConvolveAndRectify(const Convolution& convolution, Floats bias,
                                          Floats residual) override {
    PROA_RETURN_IF_ERROR(MakeReady(dnn_));
    return dnn_->ConvolveAndRectify(convolution, bias, residual);
  }

  Fault fault() const override { return fault_; }

 private:
  struct Pinned {
    std::array<int64_t, 2> fault;
    alignas(256) std::array<char, kStagingBytes> staging;
  };

  absl::Status Wait() {
    PROA_CALL(cudaSetDevice, device_);
    PROA_CALL(cudaStreamSynchronize, stream_.get());
    staged_ = 0;
    return absl::OkStatus();
  }

  absl::Status Upload(char* to, const char* from, size_t bytes) {
    for (size_t done = 0; done < bytes; done += kPieceBytes) {
      const size_t piece = std::min(bytes - done, kPieceBytes);
      if (staged_ + piece > kStagingBytes) PROA_RETURN_IF_ERROR(Wait());
      char* stage = pinned_->staging.data() + std::exchange(staged_, staged_ + AlignUp(piece));
      std::memcpy(stage, from + done, piece);
      PROA_CALL(cudaMemcpyAsync, to + done, stage, piece, cudaMemcpyHostToDevice, stream_.get());
    }
    return absl::OkStatus();
  }

  // The stream's order keeps it from writing over an upload that is still waiting.
  absl::Status Download(char* to, const char* from, size_t bytes) {
    for (size_t done = 0; done < bytes; done += kStagingBytes) {
      const size_t piece = std::min(bytes - done, kStagingBytes);
      PROA_CALL(cudaMemcpyAsync, pinned_->staging.data(), from + done, piece,
                cudaMemcpyDeviceToHost, stream_.get());
      PROA_RETURN_IF_ERROR(Synchronize());
      std::memcpy(to + done, pinned_->staging.data(), piece);
    }
    return absl::OkStatus();
  }

  template <typename T>
  absl::Status MakeReady(std::unique_ptr<T>& library) {
    PROA_CALL(cudaSetDevice, device_);
    if (library != nullptr) return absl::OkStatus();
    if (workspace_ == nullptr) {
      PROA_ASSIGN_OR_RETURN(workspace_, Storage::Allocate(allocator_, Workspace::kBytes));
    }
    PROA_ASSIGN_OR_RETURN(library,
                          T::Open({stream_.get(), workspace_->data(), allocator_}, precision_));
    return absl::OkStatus();
  }

  const int device_;
  const Precision precision_;
  const std::shared_ptr<Allocator> allocator_;
  Owned<cudaStream_t> stream_;
  std::shared_ptr<Pinned> pinned_;
  size_t staged_ = 0;  // The bytes that queued uploads may have yet to read.
  Fault fault_;
  std::shared_ptr<Storage> workspace_;
  std::unique_ptr<Blas> blas_;
  std::unique_ptr<Dnn> dnn_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Stream>> NewCudaStream(int device, Precision precision) {
  auto stream = std::make_shared<CudaStream>(device, precision);
  PROA_RETURN_IF_ERROR(stream->Open());
  return stream;
}

}  // namespace proa::phi::cuda
