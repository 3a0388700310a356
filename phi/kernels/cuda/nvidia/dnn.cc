#include "proa/phi/kernels/cuda/nvidia/dnn.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "proa/phi/core/status.h"

#define PROA_CALL(name, ...) PROA_RETURN_IF_ERROR(Check(Api().name(__VA_ARGS__), #name))

namespace proa::phi::cuda {
namespace {

using Result = Convolution::Result;

constexpr float kOne = 1;
constexpr float kZero = 0;

struct Functions {
  Library library{absl::StrCat("libcudnn.so.", CUDNN_MAJOR)};
  PROA_FUNCTION(cudnnConvolutionBackwardData);
  PROA_FUNCTION(cudnnConvolutionBackwardFilter);
  PROA_FUNCTION(cudnnConvolutionBiasActivationForward);
  PROA_FUNCTION(cudnnConvolutionForward);
  PROA_FUNCTION(cudnnCreate);
  PROA_FUNCTION(cudnnCreateActivationDescriptor);
  PROA_FUNCTION(cudnnCreateConvolutionDescriptor);
  PROA_FUNCTION(cudnnCreateFilterDescriptor);
  PROA_FUNCTION(cudnnCreateTensorDescriptor);
  PROA_FUNCTION(cudnnDestroy);
  PROA_FUNCTION(cudnnDestroyActivationDescriptor);
  PROA_FUNCTION(cudnnDestroyConvolutionDescriptor);
  PROA_FUNCTION(cudnnDestroyFilterDescriptor);
  PROA_FUNCTION(cudnnDestroyTensorDescriptor);
  PROA_FUNCTION(cudnnGetConvolutionBackwardDataAlgorithm_v7);
  PROA_FUNCTION(cudnnGetConvolutionBackwardDataWorkspaceSize);
  PROA_FUNCTION(cudnnGetConvolutionBackwardFilterAlgorithm_v7);
  PROA_FUNCTION(cudnnGetConvolutionBackwardFilterWorkspaceSize);
  PROA_FUNCTION(cudnnGetConvolutionForwardAlgorithm_v7);
  PROA_FUNCTION(cudnnGetConvolutionForwardWorkspaceSize);
  PROA_FUNCTION(cudnnGetErrorString);
  PROA_FUNCTION(cudnnSetActivationDescriptor);
  PROA_FUNCTION(cudnnSetConvolution2dDescriptor);
  PROA_FUNCTION(cudnnSetConvolutionGroupCount);
  PROA_FUNCTION(cudnnSetConvolutionMathType);
  PROA_FUNCTION(cudnnSetFilter4dDescriptor);
  PROA_FUNCTION(cudnnSetStream);
  PROA_FUNCTION(cudnnSetTensor4dDescriptor);
};

const Functions& Api() {
  static const absl::NoDestructor<Functions> kFunctions;
  return *kFunctions;
}

absl::Status Check(cudnnStatus_t status, std::string_view call) {
  if (status == CUDNN_STATUS_SUCCESS) return absl::OkStatus();
  return {status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED
              ? absl::StatusCode::kResourceExhausted
              : absl::StatusCode::kInternal,
          absl::StrCat(call, ": ", Api().cudnnGetErrorString(status))};
}

// PlanFor has checked that it fits.
int Int(int64_t size) { return static_cast<int>(size); }

absl::StatusOr<Owned<cudnnTensorDescriptor_t>> Describe(cudnnTensorFormat_t format, int64_t batch,
                                                        int64_t channels,
                                                        Convolution::Sizes::Pair plane) {
  cudnnTensorDescriptor_t tensor = nullptr;
  PROA_CALL(cudnnCreateTensorDescriptor, &tensor);
  Owned<cudnnTensorDescriptor_t> owned(tensor, Api().cudnnDestroyTensorDescriptor);
  PROA_CALL(cudnnSetTensor4dDescriptor, tensor, format, CUDNN_DATA_FLOAT, Int(batch), Int(channels),
            Int(plane[0]), Int(plane[1]));
  return owned;
}

absl::StatusOr<Dnn::Plan> Describe(const Convolution::Sizes& s, Precision precision) {
  const cudnnTensorFormat_t format = s.channels_last ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
  Dnn::Plan plan;
  PROA_ASSIGN_OR_RETURN(plan.input, Describe(format, s.batch, s.in_channels, s.input));
  PROA_ASSIGN_OR_RETURN(plan.output, Describe(format, s.batch, s.out_channels, s.output));
  PROA_ASSIGN_OR_RETURN(plan.bias, Describe(format, 1, s.out_channels, {1, 1}));
  cudnnFilterDescriptor_t filter = nullptr;
  PROA_CALL(cudnnCreateFilterDescriptor, &filter);
  plan.filter.reset(filter, Api().cudnnDestroyFilterDescriptor);
  PROA_CALL(cudnnSetFilter4dDescriptor, filter, CUDNN_DATA_FLOAT, format, Int(s.out_channels),
            Int(s.in_channels / s.groups), Int(s.window[0]), Int(s.window[1]));
  cudnnConvolutionDescriptor_t window = nullptr;
  PROA_CALL(cudnnCreateConvolutionDescriptor, &window);
  plan.window.reset(window, Api().cudnnDestroyConvolutionDescriptor);
  PROA_CALL(cudnnSetConvolution2dDescriptor, window, Int(s.pad[0]), Int(s.pad[1]), Int(s.stride[0]),
            Int(s.stride[1]), Int(s.dilation[0]), Int(s.dilation[1]), CUDNN_CROSS_CORRELATION,
            CUDNN_DATA_FLOAT);
  PROA_CALL(cudnnSetConvolutionGroupCount, window, Int(s.groups));
  // The library's default allows TF32. Its other conversions are to float16, which can overflow.
  PROA_CALL(cudnnSetConvolutionMathType, window,
            precision == Precision::kFloat32 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH);
  return plan;
}

// The library's favourite among the `direct` algorithms that fit the workspace, or else the one
// that needs least. Those that go through a transform lose digits, and spread NaN. `operands` are
// as both functions take them.
template <typename Ranking, typename Algorithm>
absl::StatusOr<Dnn::Algorithm> Choose(std::initializer_list<Algorithm> direct, const auto& rank,
                                      const auto& measure, auto... operands) {
  std::array<Ranking, 16> ranking{};
  int count = 0;
  PROA_RETURN_IF_ERROR(Check(rank(operands..., Int(ranking.size()), &count, ranking.data()),
                             "ranking cuDNN's algorithms"));
  absl::StatusOr<Dnn::Algorithm> least = Unsupported("cuDNN has no algorithm for this convolution");
  for (const Ranking& entry : absl::MakeSpan(ranking).first(count)) {
    if (entry.status != CUDNN_STATUS_SUCCESS || std::ranges::count(direct, entry.algo) == 0)
      continue;
    size_t bytes = 0;
    if (measure(operands..., entry.algo, &bytes) != CUDNN_STATUS_SUCCESS) continue;
    if (!least.ok() || bytes < least->bytes) least = Dnn::Algorithm{entry.algo, bytes};
    if (bytes <= Workspace::kBytes) break;
  }
  return least;
}

absl::StatusOr<Dnn::Algorithm> Choose(cudnnHandle_t handle, const Dnn::Plan& p, Result result) {
  if (result == Result::kOutput) {
    return Choose<cudnnConvolutionFwdAlgoPerf_t>(
        {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
         CUDNN_CONVOLUTION_FWD_ALGO_GEMM},
        Api().cudnnGetConvolutionForwardAlgorithm_v7, Api().cudnnGetConvolutionForwardWorkspaceSize,
        handle, p.input.get(), p.filter.get(), p.window.get(), p.output.get());
  }
  if (result == Result::kInput) {
    return Choose<cudnnConvolutionBwdDataAlgoPerf_t>(
        {CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, CUDNN_CONVOLUTION_BWD_DATA_ALGO_1},
        Api().cudnnGetConvolutionBackwardDataAlgorithm_v7,
        Api().cudnnGetConvolutionBackwardDataWorkspaceSize, handle, p.filter.get(), p.output.get(),
        p.window.get(), p.input.get());
  }
  return Choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
      {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1,
       CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3},
      Api().cudnnGetConvolutionBackwardFilterAlgorithm_v7,
      Api().cudnnGetConvolutionBackwardFilterWorkspaceSize, handle, p.input.get(), p.output.get(),
      p.window.get(), p.filter.get());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Dnn>> Dnn::Open(const Workspace& workspace, Precision precision) {
  PROA_RETURN_IF_ERROR(Api().library.status());
  auto dnn = std::make_unique<Dnn>();
  dnn->workspace_ = workspace;
  dnn->precision_ = precision;
  cudnnHandle_t handle = nullptr;
  PROA_CALL(cudnnCreate, &handle);
  dnn->handle_.reset(handle, Api().cudnnDestroy);
  PROA_CALL(cudnnSetStream, handle, workspace.stream);
  cudnnActivationDescriptor_t relu = nullptr;
  PROA_CALL(cudnnCreateActivationDescriptor, &relu);
  dnn->relu_.reset(relu, Api().cudnnDestroyActivationDescriptor);
  PROA_CALL(cudnnSetActivationDescriptor, relu, CUDNN_ACTIVATION_RELU, CUDNN_NOT_PROPAGATE_NAN, 0);
  return dnn;
}

absl::StatusOr<Dnn::Plan*> Dnn::PlanFor(const Convolution& convolution) {
  constexpr size_t kMaxPlans = 4096;
  const Convolution::Sizes& s = convolution.sizes;
  const std::array<int64_t, 16> key = {
      s.batch,     s.in_channels, s.out_channels,  s.groups,
      s.input[0],  s.input[1],    s.window[0],     s.window[1],
      s.stride[0], s.stride[1],   s.dilation[0],   s.dilation[1],
      s.pad[0],    s.pad[1],      s.channels_last, static_cast<int64_t>(convolution.result)};
  if (const auto known = plans_.find(key); known != plans_.end()) return &known->second;
  if (!std::in_range<int>(std::max({std::ranges::max(key), convolution.input.size,
                                    convolution.filter.size, convolution.output.size})))
    return Unsupported("cuDNN takes tensors of under 2^31 elements");
  PROA_ASSIGN_OR_RETURN(Plan plan, Describe(s, precision_));
  PROA_ASSIGN_OR_RETURN(plan.algorithm, Choose(handle_.get(), plan, convolution.result));
  const bool fits = plan.algorithm.bytes <= Workspace::kBytes;
  if (!fits && (larger_.empty() || larger_.back()->bytes() < plan.algorithm.bytes)) {
    PROA_ASSIGN_OR_RETURN(
        auto space, Storage::Allocate(workspace_.allocator, std::bit_ceil(plan.algorithm.bytes)));
    larger_.push_back(std::move(space));
  }
  plan.space = fits ? workspace_.data : larger_.back()->data();
  plan.space_bytes = fits ? Workspace::kBytes : larger_.back()->bytes();
  if (plans_.size() >= kMaxPlans) plans_.clear();
  return &(plans_[key] = std::move(plan));
}

absl::Status Dnn::Convolve(const Convolution& convolution) {
  PROA_ASSIGN_OR_RETURN(const Plan* p, PlanFor(convolution));
  const auto& [sizes, result, input, filter, output] = convolution;
  if (result == Result::kOutput) {
    PROA_CALL(cudnnConvolutionForward, handle_.get(), &kOne, p->input.get(), input.data,
              p->filter.get(), filter.data, p->window.get(),
              static_cast<cudnnConvolutionFwdAlgo_t>(p->algorithm.number), p->space, p->space_bytes,
              &kZero, p->output.get(), output.data);
  } else if (result == Result::kInput) {
    PROA_CALL(cudnnConvolutionBackwardData, handle_.get(), &kOne, p->filter.get(), filter.data,
              p->output.get(), output.data, p->window.get(),
              static_cast<cudnnConvolutionBwdDataAlgo_t>(p->algorithm.number), p->space,
              p->space_bytes, &kZero, p->input.get(), input.data);
  } else {
    PROA_CALL(cudnnConvolutionBackwardFilter, handle_.get(), &kOne, p->input.get(), input.data,
              p->output.get(), output.data, p->window.get(),
              static_cast<cudnnConvolutionBwdFilterAlgo_t>(p->algorithm.number), p->space,
              p->space_bytes, &kZero, p->filter.get(), filter.data);
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Dnn::ConvolveAndRectify(const Convolution& convolution, Floats bias,
                                             Floats residual) {
  PROA_ASSIGN_OR_RETURN(Plan * p, PlanFor(convolution));
  if (!p->can_rectify || convolution.sizes.groups > 1) return false;
  const Floats& output = convolution.output;
  // The output stands in for a missing residual. It is multiplied by 0, which would keep a NaN.
  if (!residual) {
    PROA_RETURN_IF_ERROR(
        cuda::Check(cudaMemsetAsync(output.data, 0, output.size * sizeof(float), workspace_.stream),
                    "cudaMemsetAsync"));
  }
  const cudnnStatus_t status = Api().cudnnConvolutionBiasActivationForward(
      handle_.get(), &kOne, p->input.get(), convolution.input.data, p->filter.get(),
      convolution.filter.data, p->window.get(),
      static_cast<cudnnConvolutionFwdAlgo_t>(p->algorithm.number), p->space, p->space_bytes,
      residual ? &kOne : &kZero, p->output.get(), residual ? residual.data : output.data,
      p->bias.get(), bias.data, relu_.get(), p->output.get(), output.data);
  // The algorithm and its workspace were chosen for the plain convolution, and may not suit this.
  const int category = CUDNN_STATUS_CATEGORY(status);
  p->can_rectify = category != CUDNN_STATUS_NOT_SUPPORTED && category != CUDNN_STATUS_BAD_PARAM;
  if (p->can_rectify) PROA_RETURN_IF_ERROR(Check(status, "cudnnConvolutionBiasActivationForward"));
  return p->can_rectify;
}

}  // namespace proa::phi::cuda
