// oneDNN on our terms: our threads, our scratch space, and a Status for each exception.

#ifndef PROA_PHI_KERNELS_CPU_ONEDNN_PRIMITIVE_H_
#define PROA_PHI_KERNELS_CPU_ONEDNN_PRIMITIVE_H_

#include <cstddef>
#include <exception>
#include <initializer_list>
#include <new>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "proa/phi/core/status.h"
#include "proa/phi/core/thread_pool.h"

namespace proa::phi::cpu::onednn {

// Every call into oneDNN, and into what this header declares, is made from such a `body`, which
// returns a Status or a StatusOr. A primitive must run on a Team of the size that it was made for.
template <typename Body>
std::invoke_result_t<Body> Guarded(Team& team, Body body);

const dnnl::engine& Engine();
// Attributes that ask for a scratchpad of ours, without which a primitive is not thread-safe.
dnnl::primitive_attr Attributes();

inline dnnl::memory::desc Floats(const dnnl::memory::dims& dims, dnnl::memory::format_tag format) {
  return {dims, dnnl::memory::data_type::f32, format};
}
inline dnnl::memory::desc StridedFloats(const dnnl::memory::dims& dims,
                                        const dnnl::memory::dims& strides) {
  return {dims, dnnl::memory::data_type::f32, strides};
}

// Whether oneDNN has only its reference code for this, which is about a thousand times slower.
inline bool IsReference(const dnnl::primitive_desc_base& description) {
  const std::string_view name = description.impl_info_str();
  return name.starts_with("ref") || name.find("+ref") != std::string_view::npos;
}

// Immutable, so any number of threads may run one.
class Primitive {
 public:
  // oneDNN does not tell how much code it has generated. This is about what it takes for one.
  static constexpr size_t kRetainedBytes = size_t{128} << 10;

  struct Argument {
    int name;          // A DNNL_ARG_... constant.
    const void* data;  // Left out if null.
  };

  explicit Primitive(const dnnl::primitive_desc_base& description);
  // From DNNL_ARG_FROM to DNNL_ARG_TO.
  static Primitive Reorder(const dnnl::memory::desc& from, const dnnl::memory::desc& to);

  void Run(std::initializer_list<Argument> arguments, std::byte* scratch, Team& team) const;

  size_t scratch_bytes() const { return scratch_bytes_; }
  // Such as "brg_conv_fwd:avx512_core".
  const char* implementation() const { return description_.impl_info_str(); }

 private:
  dnnl::primitive_desc_base description_;
  dnnl::primitive primitive_;
  size_t scratch_bytes_;
};

// Sets the number of threads that oneDNN plans for on this thread, while it lives.
class ThreadCount {
 public:
  explicit ThreadCount(int threads);
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount();

 private:
  int saved_ = 1;
};

template <typename Body>
std::invoke_result_t<Body> Guarded(Team& team, Body body) {
  const ThreadCount count(team.size());
  const FlushDenormals flush;
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("oneDNN ran out of memory");
  } catch (const dnnl::error& error) {
    if (error.status != dnnl_out_of_memory) return Unsupported("oneDNN failed: ", error.what());
    return absl::ResourceExhaustedError("oneDNN ran out of memory");
  } catch (const std::exception& error) {
    return Unsupported("oneDNN failed: ", error.what());
  }
}

}  // namespace proa::phi::cpu::onednn

#endif  // PROA_PHI_KERNELS_CPU_ONEDNN_PRIMITIVE_H_
