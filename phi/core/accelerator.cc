#include "proa/phi/core/accelerator.h"

#include <utility>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

thread_local Stream* current = nullptr;

}  // namespace

Stream::Scope::Scope(Stream* stream) : stream_(stream), previous_(current) {
  if (stream == nullptr) return;
  stream->mutex_.lock();
  current = stream;
}

Stream::Scope::~Scope() {
  current = previous_;
  if (stream_ != nullptr) stream_->mutex_.unlock();
}

Stream& Stream::Current() {
  ABSL_CHECK(current != nullptr);
  return *current;
}

absl::StatusOr<Tensor> Stream::CopyTo(DeviceKind kind, const Tensor& tensor,
                                      std::shared_ptr<Allocator> host) {
  const bool from_host = !tensor.device().is_gpu();
  const bool to_host = kind == DeviceKind::kCpu;
  if (!from_host && tensor.device() != device()) {
    return Invalid("a tensor on ", tensor.device(), " cannot be used on ", device());
  }
  if (from_host && to_host) return Tensor::CopyOf(tensor.view(), std::move(host));
  if (!to_host) host = allocator();
  PROA_ASSIGN_OR_RETURN(const Tensor copy,
                        Tensor::Allocate(tensor.dtype(), tensor.shape(), std::move(host)));
  const Direction direction = from_host ? Direction::kUpload
                              : to_host ? Direction::kDownload
                                        : Direction::kWithin;
  PROA_RETURN_IF_ERROR(Copy(copy.raw(), tensor.raw(), tensor.bytes(), direction));
  return copy.Reshaped(tensor.shape(), tensor.layout());
}

}  // namespace proa::phi
