#include "proa/phi/core/thread_pool.h"

#include <immintrin.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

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

// A Team keeps its workers from call to call, and each gets the same tasks, so that the same part
// of a tensor stays on the same core from one kernel to the next. The caller takes back the tasks
// of any worker that has not begun.
class ThreadPool {
 public:
  static ThreadPool* Join() {
    ThreadPool* pool = Instance();
    ++pool->teams_;
    ++pool->threads_;
    return pool;
  }

  void Leave(Team& team) {
    while (team.worker_count_ > 0) ReleaseWorker(team);
    SetShort(team, false);
    --threads_;
    --teams_;
  }

  void Run(Team& team, int count, absl::FunctionRef<void(int)> task) {
    Rebalance(team, count);
    const Job job{task, count, std::min(count, team.worker_count_ + 1), _mm_getcsr()};
    const auto worker = [&](int thread) -> Worker& { return workers_[team.workers_[thread - 1]]; };
    for (int i = 1; i < job.threads; ++i) Offer(worker(i), job, i);
    job.Do(0);
    for (int i = 1; i < job.threads; ++i) {
      if (Change(worker(i), kOffered, kIdle)) job.Do(i);
    }
    for (int i = 1; i < job.threads; ++i) {
      const auto done = [&] { return worker(i).state.load(std::memory_order_acquire) != kBusy; };
      while (!done() && !SpinUntil(done)) std::this_thread::yield();
    }
  }

 private:
  struct Job {
    void Do(int thread) const {
      for (int i = thread; i < count; i += threads) task(i);
    }

    absl::FunctionRef<void(int)> task;
    int count;
    int threads;
    uint32_t float_mode;
  };

  // NOLINTNEXTLINE(performance-enum-size): a futex waits on an int.
  enum State : int { kIdle, kAsleep, kOffered, kBusy };

  struct alignas(64) Worker {
    std::atomic<int> state = kIdle;
    std::atomic<bool> is_claimed = false;
    ThreadPool* pool = nullptr;  // Set once its thread has started.
    const Job* job = nullptr;
    int thread = 0;  // Of the job.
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

  // Takes workers while there are idle cores, and gives them up while there are too many threads,
  // or while the team has more than its even share and another has less. The counts are read
  // without a lock, so two teams may both take the last core, until their next calls.
  void Rebalance(Team& team, int tasks) {
    // A team may ask for more threads than there are cores.
    const int cores = std::max(cores_, team.size_);
    const auto share = [&] { return std::max(cores / teams_, 1); };
    const auto held = [&] { return team.worker_count_ + 1; };
    while ((threads_ > cores || short_teams_ > 0) && held() > share()) ReleaseWorker(team);
    while (held() < tasks && threads_ < cores && (held() < share() || short_teams_ == 0) &&
           ClaimWorker(team)) {
    }
    SetShort(team, held() < tasks && held() < share());
  }

  bool ClaimWorker(Team& team) {
    for (int i = 0; i < std::ssize(workers_); ++i) {
      if (workers_[i].is_claimed || workers_[i].is_claimed.exchange(true)) continue;
      team.workers_[team.worker_count_++] = static_cast<uint8_t>(i);
      ++threads_;
      return true;
    }
    return false;
  }

  void ReleaseWorker(Team& team) {
    workers_[team.workers_[--team.worker_count_]].is_claimed = false;
    --threads_;
  }

  void SetShort(Team& team, bool is_short) {
    if (std::exchange(team.is_short_, is_short) != is_short) short_teams_ += is_short ? 1 : -1;
  }

  void Offer(Worker& worker, const Job& job, int thread) {
    worker.job = &job;
    worker.thread = thread;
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
    // Its spinning would take a core from a thread that has work.
    const auto is_in_the_way = [&] {
      return !worker.is_claimed && teams_ > 1 && threads_ >= cores_;
    };
    while (true) {
      const bool stays =
          SpinUntil([&] { return offered() || is_in_the_way(); }) && !is_in_the_way();
      if (!stays && Change(worker, kIdle, kAsleep)) worker.state.wait(kAsleep);
      if (!Change(worker, kOffered, kBusy)) continue;
      _mm_setcsr(worker.job->float_mode);
      worker.job->Do(worker.thread);
      worker.state.store(kIdle, std::memory_order_release);
    }
  }

  std::array<Worker, kMaxThreads - 1> workers_;
  const int cores_ = DefaultThreadCount();
  std::atomic<int> teams_ = 0;
  std::atomic<int> threads_ = 0;  // Their callers and their workers.
  std::atomic<int> short_teams_ = 0;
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
  if (pool_ != nullptr) pool_->Leave(*this);
}

void Team::Run(int count, absl::FunctionRef<void(int)> task) {
  ABSL_CHECK(count <= size_);
  if (count == 1) task(0);
  if (count <= 1) return;
  if (pool_ == nullptr) pool_ = ThreadPool::Join();
  pool_->Run(*this, count, task);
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
