#ifndef PROA_FRONTEND_INFERENCE_HOOKS_H_
#define PROA_FRONTEND_INFERENCE_HOOKS_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "proa/phi/core/tensor.h"
#include "proa/phi/runtime/observer.h"

namespace proa::inference {

// Is given an op's name, such as "pd_op.conv2d"; the name of one of its tensors, which is the
// model's own for an input or output, and otherwise such as "%12"; and that tensor, which is good
// only during the call and must not be written.
using TensorHook =
    std::function<void(const std::string& op, const std::string& name, const phi::TensorView&)>;

// The hooks of one Predictor. Thread-safe.
class Hooks {
 public:
  void Add(phi::Observer::Side side, TensorHook hook);

  // Calls those that have been added so far, in order. Null if there are none.
  phi::Observer::Callback AsCallback() const;

 private:
  struct Entry {
    phi::Observer::Side side;
    TensorHook hook;
  };

  mutable std::mutex mutex_;
  // Shared, so that no hook is copied or destroyed under the mutex.
  std::vector<std::shared_ptr<const Entry>> entries_;
};

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_HOOKS_H_
