// The process's one pool of worker threads, which serves our kernels and oneDNN alike.

#ifndef PROA_PHI_CORE_THREAD_POOL_H_
#define PROA_PHI_CORE_THREAD_POOL_H_

#include <array>
#include <cstdint>

#include "absl/functional/function_ref.h"

namespace proa::phi {

inline constexpr int kMaxThreads = 256;

// The cores that this process may use, by its affinity mask and its container's quota.
int DefaultThreadCount();

class ThreadPool;

// The threads of one run: the caller and, from the first parallel call until the Team goes, some of
// the pool's workers. Teams that run at once share the cores evenly, and one with fewer threads
// than tasks does several on each. The tasks are the same, so results do not depend on who else is
// running. Only the thread that made a Team calls it.
class Team {
 public:
  explicit Team(int size = 1);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  int size() const { return size_; }

  // Calls task(i) for each i below `count` <= size(), and waits for them. The tasks may run one
  // after another, so they must not wait for each other; nor may they throw or call the Team. They
  // run in the caller's floating-point mode.
  void Run(int count, absl::FunctionRef<void(int)> task);

  // Divides [0, count) evenly among as many tasks as get at least `grain` items each, and calls
  // body(begin, end, task). `task` is below size(), for indexing scratch space.
  void ParallelFor(int64_t count, int64_t grain,
                   absl::FunctionRef<void(int64_t, int64_t, int)> body);

 private:
  friend class ThreadPool;

  int size_;
  ThreadPool* pool_ = nullptr;
  int worker_count_ = 0;
  bool is_short_ = false;                     // Of its even share.
  std::array<uint8_t, kMaxThreads> workers_;  // Only the first worker_count_ are initialized.
};

// Treats denormal floats as zero on this thread while it lives; some CPUs take a hundred times
// longer over them.
class FlushDenormals {
 public:
  FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals();

 private:
  uint32_t saved_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_THREAD_POOL_H_
