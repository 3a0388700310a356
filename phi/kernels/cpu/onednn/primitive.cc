#include "proa/phi/kernels/cpu/onednn/primitive.h"

#include <algorithm>
#include <functional>

#include "absl/base/no_destructor.h"
#include "absl/container/inlined_vector.h"
#include "oneapi/dnnl/dnnl_threadpool.hpp"
#include "proa/phi/core/allocator.h"

namespace proa::phi::cpu::onednn {
namespace {

// oneDNN's cache counts primitives whatever their size, and holds 1,024 by default. Bound kernels
// keep their own, so it only has to let the equal layers of one model share theirs.
constexpr int kCachedPrimitives = 64;

// A thread's stream, which runs on whichever Team that thread has at the time.
class TeamStream final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  static dnnl_stream_t For(Team& team) {
    thread_local TeamStream self;
    self.team_ = &team;
    if (!self.stream_) self.stream_ = dnnl::threadpool_interop::make_stream(Engine(), &self);
    return self.stream_.get();
  }

  int get_num_threads() const override { return team_->size(); }
  bool get_in_parallel() const override { return in_parallel_; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count, const std::function<void(int, int)>& task) override {
    const auto run = [&](int64_t begin, int64_t end, int) {
      for (int64_t i = begin; i < end; ++i) task(static_cast<int>(i), count);
    };
    if (in_parallel_) return run(0, count, 0);
    in_parallel_ = true;
    team_->ParallelFor(count, 1, run);
    in_parallel_ = false;
  }

 private:
  Team* team_ = nullptr;
  bool in_parallel_ = false;
  dnnl::stream stream_;
};

}  // namespace

const dnnl::engine& Engine() {
  static const absl::NoDestructor<dnnl::engine> engine([] {
    dnnl::set_primitive_cache_capacity(
        std::min(dnnl::get_primitive_cache_capacity(), kCachedPrimitives));
    return dnnl::engine(dnnl::engine::kind::cpu, 0);
  }());
  return *engine;
}

dnnl::primitive_attr Attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

Primitive::Primitive(const dnnl::primitive_desc_base& description)
    : description_(description),
      primitive_(description.get()),
      scratch_bytes_(AlignUp(description.scratchpad_desc().get_size())) {}

Primitive Primitive::Reorder(const dnnl::memory::desc& from, const dnnl::memory::desc& to) {
  return Primitive(dnnl::reorder::primitive_desc(Engine(), from, Engine(), to, Attributes()));
}

void Primitive::Run(std::initializer_list<Argument> arguments, std::byte* scratch,
                    Team& team) const {
  absl::InlinedVector<dnnl::memory, 5> memories;
  absl::InlinedVector<dnnl_exec_arg_t, 5> bound;
  const auto bind = [&](int name, const void* data) {
    // Through the C API, since the C++ one clones the descriptor, which small products notice.
    const auto* layout =
        dnnl_primitive_desc_query_md(description_.get(), dnnl_query_exec_arg_md, name);
    dnnl_memory_t memory = nullptr;
    dnnl::error::wrap_c_api(
        dnnl_memory_create(&memory, layout, Engine().get(), const_cast<void*>(data)),
        "could not wrap an argument");
    memories.emplace_back(memory);
    bound.push_back({name, memory});
  };
  for (const auto [name, data] : arguments) {
    if (data != nullptr) bind(name, data);
  }
  if (scratch_bytes_ > 0) bind(DNNL_ARG_SCRATCHPAD, scratch);
  dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive_.get(), TeamStream::For(team),
                                                 static_cast<int>(bound.size()), bound.data()),
                          "could not run a primitive");
}

ThreadCount::ThreadCount(int threads) {
  dnnl_threadpool_interop_get_max_concurrency(&saved_);
  dnnl_threadpool_interop_set_max_concurrency(threads);
}

ThreadCount::~ThreadCount() { dnnl_threadpool_interop_set_max_concurrency(saved_); }

}  // namespace proa::phi::cpu::onednn
