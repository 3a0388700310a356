#ifndef PROA_FRONTEND_PYTHON_BINDINGS_GIL_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_GIL_H_

#include <unistd.h>

#include "nanobind/nanobind.h"
#include "proa/frontend/python/bindings/fork_gate.h"

namespace proa::python {

// Lets other Python threads run while it lives, unless one of them is about to fork.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    if (state_ == nullptr) return;
    ForkGate::Leave();
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // The interpreter is exiting, and ends a daemon thread by unwinding it. That would abort the
      // process in the first noexcept frame, so the thread waits for the exit instead.
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = ForkGate::Enter() ? PyEval_SaveThread() : nullptr;
};

// The result of `work()`, which must not touch Python objects.
template <typename Work>
auto WithoutGil(const Work& work) {
  const ReleasedGil released;
  return work();
}

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_GIL_H_
