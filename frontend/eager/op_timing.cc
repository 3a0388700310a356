#include "proa/frontend/eager/op_timing.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"

namespace proa::eager {
namespace {

std::atomic<bool>& IsOn() {
  static std::atomic<bool> is_on = false;
  return is_on;
}

struct Record {
  std::mutex mutex;
  std::vector<TimedOp> ops;
};

Record& TheRecord() {
  static absl::NoDestructor<Record> record;
  return *record;
}

int64_t Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<TimedOp> Switch(bool on) {
  const std::scoped_lock lock(TheRecord().mutex);
  IsOn() = on;
  return std::exchange(TheRecord().ops, {});
}

}  // namespace

void StartOpTiming() {
  // A forked child, such as a loader's worker, has no one to read its record, and may have been
  // forked while another thread held the lock.
  static std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork([] { TheRecord().mutex.lock(); }, [] { TheRecord().mutex.unlock(); },
                   [] {
                     IsOn() = false;
                     TheRecord().mutex.unlock();
                   });
  });
  Switch(true);
}

std::vector<TimedOp> StopOpTiming() { return Switch(false); }

OpTimer::OpTimer(std::string_view dialect, std::string_view name)
    : op_{.dialect = dialect, .name = name} {
  if (IsOn().load(std::memory_order_relaxed)) op_.start = Now();
}

OpTimer::~OpTimer() {
  if (op_.start == 0) return;
  op_.end = Now();
  op_.thread = syscall(SYS_gettid);
  const std::scoped_lock lock(TheRecord().mutex);
  if (IsOn()) TheRecord().ops.push_back(op_);
}

}  // namespace proa::eager
