#include "proa/phi/core/thread_pool.h"

#include <immintrin.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "absl/log/absl_check.h"
#include "proa/phi/core/cpu_quota.h"

namespace proa::phi {
namespace {

// Waking a sleeping thread takes tens of microseconds, which is more than many kernels do. So a
// worker spins across the gaps within a run, and between runs that follow each other closely.
constexpr auto kSpinTime = std::chrono::microseconds(300);

// Spins until `ready`, or for kSpinTime. Returns whether it is ready.
template <typename Ready>
bool SpinUntil(Ready ready) {
  const auto start = std::chrono::steady_clock::now();
  do {
    for (int i = 0; i < 128; ++i) {
      if (ready()) return true;
      _mm_pause();
    }
  } while (std::chrono::steady_clock::now() - start < kSpinTime);
  return false;
}

}  // namespace

// Task i is offered to worker i, so that the same part of a tensor stays on the same core from one
// kernel to the next. The caller takes back any task that its worker has not begun.
class ThreadPool {
 public:
  // Null while another Team has it.
  static ThreadPool* Acquire() {
    ThreadPool* pool = Instance();
    return pool->held_.exchange(true, std::memory_order_acquire) ? nullptr : pool;
  }
  void Release() { held_.store(false, std::memory_order_release); }

  void Run(int count, absl::FunctionRef<void(int)> task) {
    task_ = &task;
    float_mode_ = _mm_getcsr();
    for (int i = 1; i < count; ++i) Offer(workers_[i]);
    task(0);
    for (int i = 1; i < count; ++i) {
      if (Change(workers_[i], kOffered, kIdle)) task(i);
    }
    for (int i = 1; i < count; ++i) {
      const auto done = [&] { return workers_[i].state.load(std::memory_order_acquire) != kBusy; };
      while (!done() && !SpinUntil(done)) std::this_thread::yield();
    }
  }

 private:
  // NOLINTNEXTLINE(performance-enum-size): a futex waits on an int.
  enum State : int { kIdle, kAsleep, kOffered, kBusy };

  struct alignas(64) Worker {
    std::atomic<int> state = kIdle;
    ThreadPool* pool = nullptr;  // Set once its thread has started.
  };

  // Never destroyed, since its threads run until the process ends. A forked child has none of them,
  // so it starts another pool.
  static ThreadPool* Instance() {
    static ThreadPool* instance = [] {
      pthread_atfork(nullptr, nullptr, [] { instance = new ThreadPool; });
      return new ThreadPool;
    }();
    return instance;
  }

  static bool Change(Worker& worker, int from, State to) {
    return worker.state.compare_exchange_strong(from, to, std::memory_order_acq_rel);
  }

  void Offer(Worker& worker) {
    if (worker.pool == nullptr) Start(worker);
    if (worker.state.exchange(kOffered, std::memory_order_acq_rel) == kAsleep) {
      worker.state.notify_one();
    }
  }

  // If the system refuses a thread, the caller simply takes its tasks back.
  void Start(Worker& worker) {
    worker.pool = this;
    const auto main = [](void* argument) -> void* {
      auto& self = *static_cast<Worker*>(argument);
      self.pool->Serve(self);
    };
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, main, &worker) == 0) pthread_detach(thread);
  }

  [[noreturn]] void Serve(Worker& worker) {
    const auto offered = [&] { return worker.state.load(std::memory_order_relaxed) == kOffered; };
    while (true) {
      if (!SpinUntil(offered) && Change(worker, kIdle, kAsleep)) worker.state.wait(kAsleep);
      if (!Change(worker, kOffered, kBusy)) continue;
      _mm_setcsr(float_mode_);
      (*task_)(static_cast<int>(&worker - workers_.data()));
      worker.state.store(kIdle, std::memory_order_release);
    }
  }

  std::array<Worker, kMaxThreads> workers_;  // The caller stands for the first.
  const absl::FunctionRef<void(int)>* task_ = nullptr;
  uint32_t float_mode_ = 0;
  std::atomic<bool> held_ = false;
};

int DefaultThreadCount() {
  cpu_set_t cores;
  const bool known = sched_getaffinity(0, sizeof(cores), &cores) == 0;
  const int count =
      known ? CPU_COUNT(&cores) : static_cast<int>(std::thread::hardware_concurrency());
  const int64_t paid_for = std::min<int64_t>(QuotaCores().value_or(kMaxThreads), kMaxThreads);
  return std::clamp(count, 1, static_cast<int>(paid_for));
}

Team::Team(int size) : size_(std::clamp(size, 1, kMaxThreads)) {}

Team::~Team() {
  if (pool_ != nullptr) pool_->Release();
}

void Team::Run(int count, absl::FunctionRef<void(int)> task) {
  ABSL_CHECK(count <= size_);
  if (count > 1 && pool_ == nullptr) pool_ = ThreadPool::Acquire();
  if (count > 1 && pool_ != nullptr) return pool_->Run(count, task);
  for (int i = 0; i < count; ++i) task(i);
}

void Team::ParallelFor(int64_t count, int64_t grain,
                       absl::FunctionRef<void(int64_t, int64_t, int)> body) {
  if (count <= 0) return;
  const int64_t tasks = std::clamp<int64_t>(count / std::max<int64_t>(grain, 1), 1, size_);
  Run(static_cast<int>(tasks),
      [&](int task) { body(count * task / tasks, count * (task + 1) / tasks, task); });
}

FlushDenormals::FlushDenormals() : saved_(_mm_getcsr()) {
  _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}

FlushDenormals::~FlushDenormals() { _mm_setcsr(saved_); }

}  // namespace proa::phi
