// Keeps a forked child from inheriting a lock that another thread held: an allocator's, a cache's
// or one of oneDNN's.
//
// Python forks with the GIL, so the only threads that can be inside proa then are those that gave
// the GIL up. A fork waits for them to finish, and meanwhile no other thread gives it up. That
// covers every lock without naming one, and costs nothing to an op that keeps the GIL.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_FORK_GATE_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_FORK_GATE_H_

#include <atomic>
#include <chrono>
#include <thread>

#include "nanobind/nanobind.h"

namespace proa::python {

// All but `Leave` need the GIL.
class ForkGate {
 public:
  // Whether this thread may work without the GIL. If so, it must `Leave` when it has done.
  static bool Enter() {
    if (forks_ > 0) return false;
    ++inside_;
    ++own_;
    return true;
  }
  static void Leave() {
    --own_;
    --inside_;
  }

  // Covers `os.fork` and `multiprocessing`. Unlike pthread_atfork, it lets Python run during the
  // wait, and does not delay `subprocess`, whose child never calls proa.
  static void Install() {
    namespace nb = ::nanobind;
    nb::module_::import_("os").attr("register_at_fork")(
        nb::arg("before") = nb::cpp_function(Close),
        nb::arg("after_in_parent") = nb::cpp_function([] { --forks_; }),
        nb::arg("after_in_child") = nb::cpp_function([] { forks_ = 0; }));
  }

 private:
  static void Close() {
    ++forks_;
    if (inside_ == own_) return;
    // Those inside may need the GIL to finish, as to drop a Python object.
    PyThreadState* state = PyEval_SaveThread();
    while (inside_ > own_) std::this_thread::sleep_for(std::chrono::microseconds(100));
    PyEval_RestoreThread(state);
  }

  static inline int forks_ = 0;
  static inline std::atomic<int> inside_ = 0;
  // This thread's share of `inside_`: a signal handler may fork in the middle of a run.
  static inline thread_local int own_ = 0;
};

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_FORK_GATE_H_
