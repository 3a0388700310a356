#include "proa/phi/kernels/reference/array/print.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/ops/array_ops.h"

namespace proa::phi::reference {
namespace {

std::string Describe(const PrintAttrs& attrs, const TensorView& x) {
  std::string text = "Variable:\n";
  if (!attrs.message.empty()) absl::StrAppend(&text, "  - message: ", attrs.message, "\n");
  if (attrs.print_tensor_shape)
    absl::StrAppend(&text, "  - shape: [", absl::StrJoin(x.shape, ", "), "]\n");
  if (attrs.print_tensor_layout)
    absl::StrAppend(&text, "  - layout: ", x.layout == Layout::kNhwc ? "NHWC" : "NCHW", "\n");
  if (attrs.print_tensor_type) absl::StrAppend(&text, "  - dtype: ", Name(x.dtype), "\n");
  const int64_t count =
      attrs.summarize < 0 ? x.numel() : std::min<int64_t>(attrs.summarize, x.numel());
  absl::StrAppend(&text, "  - data: [");
  for (int64_t i = 0; i < count; ++i) {
    const Scalar element = x.ScalarAt(i);
    absl::StrAppend(&text, i == 0 ? "" : " ",
                    IsFloat(x.dtype) ? absl::StrCat(element.as<double>())
                                     : absl::StrCat(element.as<int64_t>()));
  }
  return text + "]\n";
}

class Print final : public UnshapedKernel {
 public:
  explicit Print(const Op& op) : attrs_(op.as<PrintAttrs>()) {}

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& x = args.inputs[PrintAttrs::kX];
    std::copy_n(static_cast<const std::byte*>(x.data), x.bytes(),
                static_cast<std::byte*>(args.outputs[PrintAttrs::kOut].data));
    const bool is_silent = attrs_.print_phase == (attrs_.is_forward ? "BACKWARD" : "FORWARD");
    if (is_silent || (attrs_.first_n > 0 && runs_++ >= attrs_.first_n)) return absl::OkStatus();
    const std::string text = Describe(attrs_, x);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
    return absl::OkStatus();
  }

 private:
  PrintAttrs attrs_;
  mutable std::atomic<int64_t> runs_ = 0;
};

}  // namespace

void RegisterPrintKernel(KernelRegistry& registry) {
  const auto prepare = [](const PrepareArgs& args) { return std::make_unique<Print>(args.op); };
  registry.Add(PrintAttrs::Def(), {.prepare = prepare});
}

}  // namespace proa::phi::reference
