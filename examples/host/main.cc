// Runs a model that uses an op of the host's beside proa's, through a pass of the host's.
//
// It puts the layers together itself, so as to link only the kernels that it needs. With
// @proa//frontend/inference, the same three go to Config::AddOps, AddKernels and AddPass.

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <string_view>
#include <utility>
#include <vector>

#include "fuse_rises.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/text/parser.h"
#include "proa/passes/pipeline.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/runtime/executor.h"
#include "signal_ops.h"

namespace host {
namespace {

namespace phi = ::proa::phi;

// How much a price rose at each step. One below zero counts as zero.
constexpr std::string_view kModel = R"(
  %prices = data(name="prices") : f32[?]
  %floored = relu(%prices)
  %changes = host.difference(%floored, lag=1)
  %gains = relu(%changes)
  fetch(%gains, name="gains"))";

// The shape rule has checked the shapes, and the runtime has allocated the output.
absl::Status Difference(const DifferenceAttrs& attrs, const phi::KernelArgs& args) {
  const phi::TensorView& x = args.inputs[DifferenceAttrs::kX];
  const phi::TensorView& out = args.outputs[DifferenceAttrs::kOut];
  const int64_t length = out.dim(-1);
  for (int64_t i = 0; i < out.numel(); ++i) {
    const float* from = x.as<float>() + (i / length * x.dim(-1)) + (i % length);
    const float change = from[attrs.lag] - from[0];
    out.as<float>()[i] = attrs.rises_only ? std::max(change, 0.0F) : change;
  }
  return absl::OkStatus();
}

absl::StatusOr<phi::Tensor> Gains(const phi::Tensor& prices) {
  phi::OpRegistry ops = proa::ir::StandardOps();
  RegisterSignalOps(ops);
  phi::KernelRegistry kernels;
  phi::reference::RegisterActivationKernels(kernels);
  kernels.Add<DifferenceAttrs>({.dtype = phi::DType::kFloat32}, Difference);

  PROA_ASSIGN_OR_RETURN(auto program, proa::ir::Parse(kModel, ops));
  PROA_ASSIGN_OR_RETURN(
      auto plan, proa::passes::CompileForInference(
                     std::move(program), kernels, {.opt_level = 1, .extra_passes = {FuseRises()}}));
  const phi::Executor executor(std::move(plan));
  std::vector<phi::KernelCall> calls;
  PROA_ASSIGN_OR_RETURN(const std::vector<phi::Tensor> outputs, executor.Run({prices}, &calls));
  std::cout << "ran:";
  for (const phi::KernelCall& call : calls) std::cout << " " << call.step->op.name();
  std::cout << "\n";
  return outputs[0];
}

}  // namespace
}  // namespace host

int main() {
  using ::proa::phi::Tensor;
  const absl::StatusOr<Tensor> gains = host::Gains(Tensor::Of<float>({-1, 2, 1, 5, 5}, {5}));
  if (!gains.ok()) {
    std::cerr << gains.status().message() << "\n";
    return 1;
  }
  std::cout << "gains:";
  for (const float gain : gains->values<float>()) std::cout << " " << gain;
  std::cout << "\n";
  return *gains == Tensor::Of<float>({2, 0, 4, 0}, {4}) ? 0 : 1;
}
