// Tensors on two emulated GPUs, whose memory faults if the host touches it.

#include "proa/frontend/eager/placement.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "proa/frontend/api/testing.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/kernels/cuda/emulator/emulator.h"

namespace proa::eager {
namespace {

using ::proa::api::Slice;
using ::proa::phi::Device;
using ::proa::phi::DType;
using ::proa::testing::Counting;
using ::proa::testing::Floats;
using ::proa::testing::ThrowsWith;
using ::proa::testing::Total;
using ::proa::testing::Trainable;
using ::proa::testing::Values;
using ::testing::ElementsAre;

constexpr Device kCpu = Device::kCpu;
constexpr Device kGpu0 = Device::Gpu(0);
constexpr Device kGpu1 = Device::Gpu(1);

class Placement : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    const phi::cuda::Emulator first(0);
    counters = &first.counters();  // Its stream keeps them.
    AddGpu(first);
    AddGpu(phi::cuda::Emulator(1));
  }
  void TearDown() override { UseCpu(); }

  static inline phi::cuda::Emulator::Counters* counters = nullptr;
};

TEST_F(Placement, TheCurrentDeviceDecidesOnlyWhereNewTensorsAre) {
  const Tensor before = Floats({1, 2});
  UseGpu(1);
  const Tensor after = Tensor::Full({2}, 3);
  EXPECT_EQ(after.device(), kGpu1);
  EXPECT_EQ(Floats({1}).device(), kGpu1);
  EXPECT_EQ((before * 2).device(), kCpu);
  UseCpu();
  EXPECT_EQ((after * 2).device(), kGpu1);
}

TEST_F(Placement, AScopeHoldsForOneThread) {
  const DeviceScope scope(kGpu0);
  EXPECT_EQ(CurrentDevice(), kGpu0);
  std::jthread([] { EXPECT_EQ(CurrentDevice(), kCpu); }).join();
}

TEST_F(Placement, OpsOnAGpuDownloadNothingAndAReadMovesNothing) {
  const Tensor x = Trainable(Counting({4, 4}).To(kGpu0));
  const int64_t downloads = counters->downloads;
  const Tensor loss = Total(Tensor(math::Matmul(x, x))[Slice{.step = 2}] * 2);
  loss.Backward();
  EXPECT_EQ(counters->downloads, downloads);
  EXPECT_EQ(loss.item().as<double>(), 2960);
  EXPECT_EQ(counters->downloads, downloads + 1);
  EXPECT_EQ(loss.device(), kGpu0);
}

TEST_F(Placement, AnInputOnTheCpuJoinsAnOpOnAGpuAndGetsItsGradientBack) {
  const Tensor host = Trainable(Floats({1, 2}));
  const Tensor gpu = Trainable(Floats({3, 4}).To(kGpu1));
  const Tensor product = host * gpu;
  EXPECT_EQ(product.device(), kGpu1);
  Total(product).Backward();
  EXPECT_EQ(host.grad().device(), kCpu);
  EXPECT_EQ(gpu.grad().device(), kGpu1);
  EXPECT_THAT(Values(host.grad()), ElementsAre(3, 4));
  EXPECT_THAT(Values(gpu.grad()), ElementsAre(1, 2));
}

TEST_F(Placement, SizesAreOnTheHostAndDoNotDecideWhereAnOpRuns) {
  EXPECT_EQ(Tensor(math::Shape64(Counting({2, 3}).To(kGpu0))).device(), kCpu);
  const phi::Operand shape = Tensor::Of<int64_t>({3, 2}, {2}).To(kGpu0);
  const Tensor reshaped = math::Reshape(Counting({6}), shape);
  EXPECT_EQ(reshaped.device(), kCpu);
  EXPECT_THAT(reshaped.shape(), ElementsAre(3, 2));
}

TEST_F(Placement, AnOpWithNoKernelForTheGpuLeavesItsResultThere) {
  const Tensor places = math::Nonzero(Floats({0, 5, 7}).To(kGpu0));
  EXPECT_EQ(places.device(), kGpu0);
  EXPECT_THAT(Values(places), ElementsAre(1, 2));
}

TEST_F(Placement, TransfersHaveGradientsOfAnyOrder) {
  const Tensor x = Trainable(Floats({2}));
  const Tensor there = x.To(kGpu0);
  const Tensor cube = (there * there).To(kGpu1) * x;
  const Tensor first = Grad({cube}, {x}, {.create_graph = true})[0];
  const Tensor second = Grad({first * 5}, {x})[0];
  EXPECT_EQ(first.device(), kCpu);
  EXPECT_EQ(second.device(), kCpu);
  EXPECT_THAT(Values(first), ElementsAre(12));
  EXPECT_THAT(Values(second), ElementsAre(60));
}

TEST_F(Placement, ATargetStaysOnItsDevice) {
  for (const Device device : {kCpu, kGpu0}) {
    Tensor x = Counting({2, 3}).To(device);
    const Tensor row = x[1];
    x.Set({Slice{}, 0}, Floats({7, 8}).To(device == kCpu ? kGpu0 : kCpu));
    EXPECT_EQ(x.device(), device);
    EXPECT_THAT(Values(row), ElementsAre(8, 4, 5));
  }
}

TEST_F(Placement, StridedCopiesAgreeWithTheHostForEachSizeOfElement) {
  std::mt19937 random(1);
  const std::array devices = {kCpu, kGpu0, kGpu1};
  for (const DType dtype :
       {DType::kUint8, DType::kInt16, DType::kFloat32, DType::kInt64, DType::kComplex128}) {
    for (const int rank : {0, 1, 3, 9}) {
      const Tensor x = math::Cast(Counting(std::vector<int64_t>(rank, 2)), {.dtype = dtype});
      std::vector<int64_t> perm(rank);
      std::iota(perm.begin(), perm.end(), 0);
      std::ranges::shuffle(perm, random);
      const phi::Tensor wanted = ToTensor(math::Transpose(x, {.perm = perm}));
      for (const Device from : devices) {
        for (const Device to : devices) {
          phi::Operand target = math::Transpose(Tensor::Full(x.shape(), 0, dtype).To(to),
                                                {.perm = {perm.rbegin(), perm.rend()}});
          Assign(target, math::Transpose(x.To(from), {.perm = perm}));
          EXPECT_TRUE(ToTensor(target) == wanted) << Name(dtype) << " of rank " << rank;
        }
      }
    }
  }
}

TEST_F(Placement, TwoGpusInOneOpAreAnError) {
  EXPECT_THAT([] { return Floats({1}).To(kGpu0) + Floats({1}).To(kGpu1); },
              ThrowsWith("add: its inputs are on both gpu:0 and gpu:1"));
}

TEST_F(Placement, AGpuThatIsNotThereIsAnError) {
  EXPECT_THAT([] { Floats({1}).To(Device::Gpu(99)); }, ThrowsWith("no GPU"));
  EXPECT_THAT([] { UseGpu(-1); }, ThrowsWith("no GPU"));
  EXPECT_EQ(CurrentDevice(), kCpu);
}

}  // namespace
}  // namespace proa::eager
