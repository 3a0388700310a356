// One run of a plan.

#ifndef PROA_PHI_RUNTIME_INTERPRETER_H_
#define PROA_PHI_RUNTIME_INTERPRETER_H_

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "proa/phi/core/accelerator.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/runtime/binding_cache.h"
#include "proa/phi/runtime/interrupts.h"
#include "proa/phi/runtime/kernel_call.h"
#include "proa/phi/runtime/observer.h"
#include "proa/phi/runtime/plan.h"
#include "proa/phi/runtime/replays.h"
#include "proa/phi/runtime/schedule.h"

namespace proa::phi {

// A run's own memory, which the next run reuses. Nothing in the arena outlives a segment, so all
// segments share it.
struct Workspace {
  std::shared_ptr<Stream> stream;                  // Null unless the plan uses a GPU.
  std::shared_ptr<Allocator> arena_source;         // On the host.
  std::array<std::shared_ptr<Storage>, 2> arenas;  // By DeviceKind.
  std::array<size_t, 2> needed{};                  // Of each arena, by the last run.
  std::vector<Tensor> tensors;                     // By ValueId: what passes between instructions.
  std::string key;
  std::vector<std::byte*> addresses;           // By buffer.
  std::vector<std::shared_ptr<Storage>> heap;  // By buffer.
  std::vector<TensorView> views;
  std::vector<std::byte*> gpu_addresses;
  Replays replays;
};

class Interpreter {
 public:
  Interpreter(const Plan& plan, BindingCache& bindings, const std::shared_ptr<Allocator>& allocator,
              Workspace& workspace, Team& team, std::vector<KernelCall>* profile)
      : plan_(plan),
        bindings_(bindings),
        allocator_(allocator),
        workspace_(workspace),
        team_(team),
        profile_(profile) {}

  // Takes the routine's arguments from `values`, and leaves its results there. After an error the
  // workspace may still hold tensors.
  absl::Status Run(const Schedule& schedule, std::vector<Tensor>& values);

 private:
  absl::Status RunBranch(const Branch& branch, const ScheduledInstruction& scheduled);
  absl::Status RunLoop(const Loop& loop, const ScheduledInstruction& scheduled);
  absl::Status RunDataDependent(const Step& step, const SegmentBuffers& buffers);
  absl::Status RunSegment(const Segment& segment, const SegmentBuffers& buffers);

  absl::StatusOr<std::shared_ptr<const Binding>> FindBinding(const Segment& segment,
                                                             const SegmentBuffers& buffers);
  absl::Status PlaceBuffers(const SegmentBuffers& buffers, const Binding& binding);
  absl::Status CallAll(const SegmentBuffers& buffers,
                       const std::shared_ptr<const Binding>& binding);
  absl::Status Call(const Binding::Call& call, const SegmentBuffers& buffers,
                    const Binding& binding);
  const std::shared_ptr<Storage>& StorageOf(int buffer, const SegmentBuffers& buffers,
                                            const Binding& binding) const;

  std::byte* ArenaOn(DeviceKind device) const;
  const Tensor& Get(ValueId id) const;
  void Set(absl::Span<const ValueId> ids, std::vector<Tensor>& values);
  void Release(absl::Span<const ValueId> ids);

  const Plan& plan_;
  BindingCache& bindings_;
  const std::shared_ptr<Allocator>& allocator_;
  Workspace& workspace_;
  Team& team_;
  std::vector<KernelCall>* profile_;
  InterruptPoller interrupts_;
  Observer::Claim observer_;
  absl::flat_hash_map<const Segment*, std::shared_ptr<const Binding>> last_bound_;  // By this run.
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_INTERPRETER_H_
