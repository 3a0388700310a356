// The kernels that only move elements. Their results are exact.

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/movement/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

void RegisterMovement(KernelRegistry& registry) {
  RegisterConcatKernels(registry);
  RegisterFillKernels(registry);
  RegisterGatherKernels(registry);
  RegisterPadKernels(registry);
  RegisterRearrangeKernels(registry);
}

class MovementTest : public testing::Test {
 protected:
  void Check(const Op& op, const std::vector<TestOperand>& inputs) const {
    const bool transposes = op.is<TransposeAttrs>() || op.is<TransferLayoutAttrs>();
    check_(op, inputs, {.tolerance = 0, .each_target = transposes});
  }

  int64_t Below(int64_t limit) { return static_cast<int64_t>(bits_() % limit); }

  // One in ten is large enough for three threads, and a few are empty.
  Shape RandomShape(int64_t rank) {
    const Shape sizes = {1, 1, 2, 3, 3, 4, 5, 8, 17, 24, 33, 70, 301, 2500};
    const int64_t most = Below(10) == 0 ? 120000 : 5000;
    Shape shape(rank);
    do {
      for (int64_t& dim : shape) dim = Below(100) == 0 ? 0 : sizes[Below(std::ssize(sizes))];
    } while (Product(shape) > most);
    return shape;
  }

  DType RandomDType() {
    const std::vector dtypes = {DType::kUint8, DType::kInt16,   DType::kFloat32,   DType::kFloat32,
                                DType::kInt32, DType::kFloat64, DType::kComplex128};
    return dtypes[Below(std::ssize(dtypes))];
  }

  Tensor Values(const Shape& shape, DType dtype) { return Random(shape, bits_(), 0, 250, dtype); }

  std::mt19937 bits_{1};

 private:
  const KernelChecker check_{RegisterMovement};
};

TEST_F(MovementTest, RandomTransposes) {
  for (int round = 0; round < 250; ++round) {
    std::vector<int64_t> perm(Below(6));
    std::iota(perm.begin(), perm.end(), Below(2) == 0 ? 0 : -std::ssize(perm));
    std::ranges::shuffle(perm, bits_);
    SCOPED_TRACE(ToString(perm));
    Check(TransposeAttrs{.perm = perm}, {Values(RandomShape(std::ssize(perm)), RandomDType())});
  }
}

TEST_F(MovementTest, TransferLayoutBothWays) {
  for (const int64_t channels : {1, 2, 3, 4, 7, 24, 67}) {
    const Tensor nhwc = Iota({2, 23, 37, channels}).Reshaped({2, 23, 37, channels}, Layout::kNhwc);
    Check(TransferLayoutAttrs{.dst_layout = 1}, {Iota({2, channels, 23, 37})});
    Check(TransferLayoutAttrs{.dst_layout = 2}, {nhwc});
    Check(TransferLayoutAttrs{.dst_layout = 1}, {nhwc});
  }
  Check(TransferLayoutAttrs{.src_layout = 1, .dst_layout = 2}, {Iota({1, 200, 201, 3})});
  Check(TransferLayoutAttrs{.dst_layout = 0}, {Iota({1, 3, 200, 201})});
}

TEST_F(MovementTest, RandomSlices) {
  for (int round = 0; round < 300; ++round) {
    const Shape shape = RandomShape(1 + Below(4));
    SliceAttrs attrs;
    std::vector<int64_t> starts;
    std::vector<int64_t> ends;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      const int64_t size = shape[axis];
      if (Below(2) == 0 && axis > 0) continue;
      attrs.axes.push_back(axis - Below(2) * std::ssize(shape));
      const bool dropped = size > 0 && Below(4) == 0;
      if (dropped) attrs.decrease_axis.push_back(axis);
      starts.push_back(dropped ? Below(2 * size) - size : Below(size / 2 + 1) - Below(2) * size);
      ends.push_back(dropped ? starts.back() + 1 : size + 2 - Below(size / 2 + 3));
    }
    SCOPED_TRACE(ToString(attrs.axes) + ToString(starts) + ToString(ends));
    Check(attrs, {Values(shape, RandomDType()), I64(starts), I64(ends)});
  }
  Check(SliceAttrs{.axes = {1}}, {Iota({2, 60000}), I64({5}), I64({-3})});
}

TEST_F(MovementTest, RandomConcatsAndSplits) {
  for (int round = 0; round < 200; ++round) {
    Shape shape = RandomShape(1 + Below(4));
    const int64_t axis = Below(std::ssize(shape));
    const Tensor named = I64({axis - Below(2) * std::ssize(shape)});
    const DType dtype = RandomDType();
    const Tensor whole = Values(shape, dtype);
    std::vector<int64_t> sections;
    std::vector<Tensor> pieces;
    for (int64_t rest = shape[axis], count = 1 + Below(4); count-- > 0; rest -= shape[axis]) {
      shape[axis] = count == 0 ? rest : Below(rest + 1);
      sections.push_back(shape[axis]);
      pieces.push_back(Values(shape, dtype));
    }
    Check(ConcatAttrs{}, {pieces, named});
    Check(SplitAttrs{}, {whole, I64(sections), named});
  }
  for (const int64_t axis : {0, 1, 2}) {
    Check(SplitWithNumAttrs{.num = 3}, {Iota({3, 900, 24}), I64({axis})});
  }
}

TEST_F(MovementTest, RandomStacksAndRepeats) {
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    Shape shape = RandomShape(1 + Below(4));
    const DType dtype = RandomDType();
    const auto values = [&] { return Random(shape, Below(1000), 0, 250, dtype); };
    const auto axis = static_cast<int>(Below(std::ssize(shape)));
    Check(StackAttrs{.axis = round % 2 == 0 ? axis : -1 - axis}, {{values(), values(), values()}});
    shape[axis] = 1 + Below(3);
    Check(UnbindAttrs{.axis = axis}, {values()});
    std::vector<int64_t> times(1 + Below(4));
    for (int64_t& count : times) count = 1 + Below(2);
    Check(TileAttrs{}, {values(), I64(times)});
    shape[axis] = 1;
    std::vector<int64_t> wider(shape.begin(), shape.end());
    wider[axis] = 1 + Below(5);
    wider.insert(wider.begin(), 1 + Below(2));
    if (Product(shape) > 0) Check(ExpandAttrs{}, {values(), I64(wider)});
  }
}

TEST_F(MovementTest, RandomGathers) {
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    const Shape shape = RandomShape(1 + Below(4));
    if (Product(shape) == 0) continue;
    const Tensor x = Random(shape, round, 0, 250, RandomDType());
    const auto axis = static_cast<int>(Below(x.rank()));
    const auto indices = [&](const Shape& dims, int64_t size) {
      return Random(dims, round, -static_cast<double>(size), static_cast<double>(size) - 1,
                    round % 2 == 0 ? DType::kInt32 : DType::kInt64);
    };
    const Tensor some = indices({Below(shape[axis] + 4)}, shape[axis]);
    Check(GatherAttrs{}, {x, some, I64({axis})});
    Check(IndexSelectAttrs{.axis = axis - x.rank()}, {x, some});
    Check(GatherNdAttrs{}, {x, indices({2, Below(5), axis + 1},
                                       std::ranges::min(absl::MakeSpan(shape).first(axis + 1)))});
    Shape along = shape;
    along[axis] = 1 + Below(shape[axis] + 2);
    Check(TakeAlongAxisAttrs{.axis = axis}, {x, indices(along, shape[axis])});
  }
  const Tensor table = Random({50, 300}, 1);
  for (const int64_t padding : {-1, 7})
    Check(EmbeddingAttrs{.padding_idx = padding},
          {Random({3, 200}, 2, 0, 49, DType::kInt64), table});
}

TEST_F(MovementTest, GathersRefuseAnIndexOutOfRange) {
  const KernelChecker check(RegisterGatherKernels);
  const Tensor x = Iota({3, 2});
  const auto error = [&](const Op& op, const std::vector<TestOperand>& inputs) {
    return std::string(
        Evaluate(check.kernels(), op, ToLists(inputs), {{Backend::kCpu}}).status().message());
  };
  for (const int64_t index : {3, -4}) {
    const Tensor column = Tensor::Of<int64_t>({0, index}, {2, 1});
    for (const std::string& message :
         {error(GatherAttrs{}, {x, column, I64({0})}), error(GatherNdAttrs{}, {x, column}),
          error(TakeAlongAxisAttrs{.axis = 0}, {x, column}),
          error(EmbeddingAttrs{}, {column, x})}) {
      EXPECT_THAT(message, testing::HasSubstr("is out of range"));
    }
  }
}

TEST_F(MovementTest, RandomPads) {
  const std::vector<std::string> modes = {"constant", "reflect", "replicate", "circular"};
  for (int round = 0; round < 120; ++round) {
    SCOPED_TRACE(round);
    const Shape any = RandomShape(1 + Below(4));
    std::vector<int64_t> widths(2 * any.size());
    for (int64_t& width : widths) width = Below(2) * Below(4);
    Check(PadAttrs{.paddings = widths},
          {Random(any, round, 0, 250, round % 2 == 0 ? DType::kInt16 : DType::kFloat32), F32({7})});

    const std::string& mode = modes[round % modes.size()];
    const bool last = Below(2) == 0;
    const int64_t side = round % 10 == 0 ? 90 : 6;
    Shape shape = {1 + Below(2), 4 + Below(side), 4 + Below(side)};
    shape.insert(last ? shape.end() : shape.begin() + 1, 1 + Below(9));
    widths.resize(6);
    for (int64_t& width : widths) width = Below(2) * (Below(5) - (mode == "constant" ? 1 : 0)) % 4;
    Check(PadImageAttrs{.paddings = {widths.begin(), widths.begin() + 4},
                        .mode = mode,
                        .value = 3,
                        .data_format = last ? "NHWC" : "NCHW"},
          {Random(shape, round)});
    shape.insert(shape.begin() + (last ? 1 : 2), 4);
    Check(Pad3dAttrs{.mode = mode, .pad_value = 3, .data_format = last ? "NDHWC" : "NCDHW"},
          {Random(shape, round, 0, 250, RandomDType()), I64(widths)});
  }
}

TEST_F(MovementTest, Fill) {
  for (const DType dtype : {DType::kBool, DType::kFloat16, DType::kInt32, DType::kFloat32,
                            DType::kInt64, DType::kComplex128}) {
    for (const int64_t count : {1, 21, 64, 70001}) {
      Check(FullWithTensorAttrs{.dtype = dtype}, {F32({-2.5}), I64({count, 3})});
      Check(FullLikeAttrs{.dtype = dtype}, {Random({count}, 1), I64({7})});
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu
