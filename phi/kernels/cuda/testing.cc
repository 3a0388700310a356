#include "proa/phi/kernels/cuda/testing.h"

#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/emulator/emulator.h"
#include "proa/phi/kernels/cuda/kernels.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/kernels/cuda/open.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/support/evaluator.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cuda {

void KernelTest::SetUp() {
  absl::StatusOr<std::shared_ptr<const Accelerator>> gpu = std::make_shared<Emulator>();
  if (std::string_view(GetParam()) == "gpu") gpu = OpenGpu(0, Precision::kFloat32);
  if (!gpu.ok()) GTEST_SKIP() << gpu.status().message();
  stream_ = Ok((*gpu)->NewStream());
  reference::RegisterKernels(kernels_);
  RegisterKernels(kernels_);
}

TensorLists KernelTest::Reference(const Op& op, const std::vector<TestOperand>& inputs) const {
  return Ok(EvaluateOrDecompose(kernels_, op, ToLists(inputs)));
}

absl::StatusOr<TensorLists> KernelTest::OnGpu(const Op& op, const std::vector<TestOperand>& inputs,
                                              const TensorLists& like, bool as_in_a_model) const {
  const Stream::Scope scope(stream_.get());
  TensorLists given = ToLists(inputs);
  given.resize(op.def().inputs.size());
  std::array<Arity, 2> arity;
  std::vector<StaticOperand> known;
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < given.size(); ++i) {
    arity[0].Append(given[i].size());
    for (const Tensor& x : given[i]) {
      known.push_back({x.meta(), as_in_a_model ? x : Tensor()});
      tensors.push_back(
          IsReadOnHost(op.def().inputs[i]) ? x : Ok(stream_->CopyTo(DeviceKind::kGpu, x)));
    }
  }
  for (const std::vector<Tensor>& list : like) {
    arity[1].Append(list.size());
    for (const Tensor& x : list) {
      known.push_back({x.meta()});
      tensors.push_back(Ok(Tensor::Allocate(x.dtype(), x.shape(), stream_->allocator()))
                            .Reshaped(x.shape(), x.layout()));
    }
  }
  std::vector<TensorView> views;
  for (const Tensor& x : tensors) views.push_back(x.view());
  const int first = arity[0].total();
  Team team;
  const PrepareArgs prepare{op, {arity[0], known.data()}, {arity[1], known.data() + first}, team};
  const BindArgs bind{{arity[0], views.data()}, {arity[1], views.data() + first}, team};
  PROA_ASSIGN_OR_RETURN(const KernelDef* chosen, kernels_.Select(prepare, {Backend::kCuda}));
  const std::unique_ptr<Kernel> kernel = Ok(chosen->prepare(prepare));
  const auto bound = Ok(kernel->Bind(bind));
  const auto scratch = Ok(Storage::Allocate(stream_->allocator(), bound->scratch_bytes()));
  const auto run = [&] { return bound->Run({bind, scratch->data()}); };
  if (std::ranges::any_of(bind.outputs.flat(), [](const TensorView& x) { return x.numel() > 0; })) {
    PROA_RETURN_IF_ERROR(run());
    if (as_in_a_model) {
      PROA_ASSIGN_OR_RETURN(const auto recording, stream_->Record(run));
      for (const TensorView& output : bind.outputs.flat()) PROA_RETURN_IF_ERROR(Zero(output));
      PROA_RETURN_IF_ERROR(recording->Replay());
    }
  }
  PROA_RETURN_IF_ERROR(stream_->Synchronize());
  TensorLists results = like;
  auto next = tensors.begin() + first;
  for (std::vector<Tensor>& list : results) {
    for (Tensor& x : list) x = Ok(stream_->CopyTo(DeviceKind::kCpu, *next++));
  }
  return results;
}

void KernelTest::Check(const Op& op, const std::vector<TestOperand>& inputs,
                       double tolerance) const {
  std::string description(op.name());
  for (const TestOperand& input : inputs) {
    for (const Tensor& x : input.tensors) description += " " + ToString(x.shape());
  }
  SCOPED_TRACE(description);
  const TensorLists wanted = Reference(op, inputs);
  for (const bool as_in_a_model : {false, true}) {
    const TensorLists got = Ok(OnGpu(op, inputs, wanted, as_in_a_model));
    for (size_t i = 0; i < wanted.size(); ++i) {
      for (size_t j = 0; j < wanted[i].size(); ++j)
        EXPECT_THAT(got[i][j], TensorNear(wanted[i][j], tolerance)) << "output " << i << "." << j;
    }
  }
}

}  // namespace proa::phi::cuda
