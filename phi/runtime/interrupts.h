// Lets an embedding language stop a long run, as Python does on Ctrl-C.

#ifndef PROA_PHI_RUNTIME_INTERRUPTS_H_
#define PROA_PHI_RUNTIME_INTERRUPTS_H_

#include <chrono>

namespace proa::phi {

// It is called on a run's own thread, between kernels, and may itself run plans. To stop the run it
// throws: the exception reaches the Executor's caller, and the Executor works as before.
using InterruptCheck = void (*)();

// For every run in the process. Null, the default, is none.
void SetInterruptCheck(InterruptCheck check);

// Paces the checks of one run. A check may have to wait for a lock, so a short run makes none and
// a long one about ten a second.
class InterruptPoller {
 public:
  InterruptPoller();

  void Poll();

 private:
  InterruptCheck check_;
  std::chrono::nanoseconds due_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_INTERRUPTS_H_
