// The passes that change a convolution's own padding or filter.

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/testing/harness.h"

namespace proa::passes {
namespace {

std::string Model(const std::string& body) {
  return absl::StrCat(R"(
    %x = data(name="x") : f32[?,2,9,8]
    %square = parameter(name="square") : f32[4,2,3,3]
    %row = parameter(name="row") : f32[4,2,1,3]
    %dot = parameter(name="dot") : f32[4,2,1,1]
    %bias = parameter(name="bias") : f32[4,1,1]
  )",
                      body, " fetch(%y, name=\"y\")");
}

// Pads %from into %padded, as Paddle does.
std::string Pad(const std::string& from, const std::string& widths, const std::string& attributes) {
  return absl::StrCat(" %volume = unsqueeze(", from, ", [2])  %more = pad3d(%volume, ", widths,
                      attributes, ")  %padded = squeeze(%more, [2]) ");
}

TEST(FoldPadding, GivesZerosToTheConvolution) {
  const std::string conv = "%y = conv2d(%padded, %square, paddings=[1, 0], strides=[2, 1])";
  const Pass fold = FoldPadding(CpuTarget());
  EXPECT_EQ(After({fold}, Model(Pad("%x", "[0, 1, 2, 3, 0, 0]", "") + conv)), "conv2d");
  EXPECT_EQ(After({fold}, Model("%padded = pad(%x, 0, paddings=[0, 0, 0, 0, 1, 2, 3, 0]) " + conv)),
            "conv2d");
  for (const char* other : {", pad_value=1", ", mode=\"reflect\""})
    EXPECT_EQ(After({fold}, Model(Pad("%x", "[0, 1, 2, 3, 0, 0]", other) + conv)),
              "pad_image conv2d");
  EXPECT_EQ(After({fold}, Model(Pad("%x", "[0, -1, 2, 3, 0, 0]", "") + conv)), "pad_image conv2d");
  EXPECT_EQ(After({fold}, Model(Pad("%x", "[0, 1, 2, 3, 0, 0]", "") +
                                "%y = conv2d(%padded, %square, padding_algorithm=\"SAME\")")),
            "pad_image conv2d");
  ExpectUnchanged(fold, Model("%y = pad(%x, 0, paddings=[0, 0, 1, 0, 1, 2, 3, 0])"));
  ExpectUnchanged(fold, Model(Pad("%x", "[0, 1, 2, 3, 1, 0]", "") + "%y = relu(%padded)"));
}

TEST(FoldPadding, KeepsTheChannelsLast) {
  EXPECT_EQ(After(InferencePipeline(2, CpuTarget()),
                  Model("%a = conv2d(%x, %square)" + Pad("%a", "[0, 1, 0, 1, 0, 0]", "") +
                        "%y = pool2d(%padded, [2, 2], pooling_type=\"max\")")),
            "transfer_layout conv2d pad_image pool2d transfer_layout");
}

TEST(MergeBranches, AddsUpFiltersThatShareTheirCentre) {
  EXPECT_EQ(After({FoldAffine(CpuTarget()), MergeBranches(CpuTarget())}, Model(R"(
    %a = conv2d(%x, %square, paddings=[2, 1], dilations=[2, 1], strides=[1, 2])
    %b = conv2d(%x, %row, paddings=[0, 1], strides=[1, 2])
    %c = conv2d(%x, %dot, strides=[1, 2])
    %b2 = add(%b, %bias)
    %c2 = add(%c, %bias)
    %sum = add(%b2, %a)
    %y = add(%sum, %c2))")),
            "fused_conv2d{}");
}

TEST(MergeBranches, LeavesNearMisses) {
  for (const char* other : {
           "%b = conv2d(%x, %row, paddings=[0, 2], dilations=[1, 2])",
           "%b = conv2d(%x, %row, paddings=[0, 0, 0, 2])",
           "%z = relu(%x)  %b = conv2d(%z, %dot)",
           "%b = conv2d(%x, %dot)  fetch(%b, name=\"b\")",
           "%b = conv2d(%x, %dot, strides=[9, 8])",
       }) {
    ExpectUnchanged(
        MergeBranches(CpuTarget()),
        Model(absl::StrCat(other, " %a = conv2d(%x, %square, paddings=[1, 1])  %y = add(%a, %b)")));
  }
}

}  // namespace
}  // namespace proa::passes
