#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/formats/run_model.h"
#include "proa/frontend/formats/testing.h"
#include "proa/phi/ops/random_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::formats {
namespace {

using ::proa::phi::DType;
using ::proa::phi::F32;
using ::proa::phi::I64;
using ::proa::phi::Ok;
using ::proa::phi::Shape;
using ::proa::phi::TensorEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Texts = std::vector<std::string>;

std::string Attr(std::string_view name, int type, const std::string& payload) {
  return BytesField(4, BytesField(1, name) + IntField(2, type) + payload);
}
std::string Int(std::string_view name, int value) { return Attr(name, 0, IntField(3, value)); }
std::string Float(std::string_view name, float value) {
  return Attr(name, 1, FloatField(4, value));
}
std::string Str(std::string_view name, std::string_view text) {
  return Attr(name, 2, BytesField(5, text));
}
std::string True(std::string_view name) { return Attr(name, 6, IntField(10, 1)); }
std::string SubBlock(int index) { return Attr("sub_block", 8, IntField(12, index)); }
std::string Ints(std::string_view name, const Shape& values) {
  std::string packed;
  for (const int64_t value : values) packed += Varint(value);
  return Attr(name, 3, BytesField(6, packed));
}

// From "X=a,b Y=c".
std::string Slots(int field, std::string_view text) {
  std::string fields;
  for (const std::string_view slot : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    std::string message;
    for (const std::string_view name : absl::StrSplit(slot, absl::ByAnyChar("=,"))) {
      message += BytesField(message.empty() ? 1 : 2, name);
    }
    fields += BytesField(field, message);
  }
  return fields;
}

std::string Op(std::string_view outputs, std::string_view type, std::string_view inputs,
               const Texts& attributes = {}) {
  return BytesField(4, Slots(1, inputs) + Slots(2, outputs) + BytesField(3, type) +
                           absl::StrJoin(attributes, ""));
}
std::string Var(std::string_view name, const Shape& shape, DType dtype = DType::kFloat32,
                bool persistable = false) {
  const std::string type = IntField(1, 7) + BytesField(3, BytesField(1, TensorDesc(dtype, shape)));
  return BytesField(3,
                    BytesField(1, name) + BytesField(2, type) + IntField(3, persistable ? 1 : 0));
}
std::string Feed(const std::string& name, int col, const Shape& shape,
                 DType dtype = DType::kFloat32) {
  return Var(name, shape, dtype) + Op("Out=" + name, "feed", "X=feed", {Int("col", col)});
}
std::string Fetch(const std::string& name, int col = 0) {
  return Op("Out=fetch", "fetch", "X=" + name, {Int("col", col)});
}
std::string Conditional(const std::string& condition, int block) {
  return Op("", "conditional_block", "Cond=" + condition,
            {True("is_scalar_condition"), SubBlock(block)});
}
std::string While(const std::string& condition, int block) {
  return Op("", "while", "Condition=" + condition, {SubBlock(block)});
}

std::string File(const std::vector<Texts>& blocks, int version = 2'006'002) {
  std::string file;
  for (size_t i = 0; i < blocks.size(); ++i) {
    file += BytesField(1, IntField(1, static_cast<int64_t>(i)) + absl::StrJoin(blocks[i], ""));
  }
  return version == 0 ? file : file + BytesField(4, IntField(1, version));
}

// Programs with the inputs x, v and n.
std::string Translated(Texts ops, int version = 2'006'002) {
  ops.push_back(Feed("x", 0, {2, 3, 4}) + Feed("v", 1, {3}) + Feed("n", 2, {1}, DType::kInt32));
  return Loaded(File({ops}, version));
}
std::string WithInputs(const std::string& text) {
  return Ir(R"(%x = data(name="x") : f32[2,3,4]
               %v = data(name="v") : f32[3]
               %n = data(name="n") : i32[1]
            )" +
            text);
}

TEST(Legacy, TakesACopyBetweenDevicesForAnAssign) {
  for (const char* copy : {"memcpy", "memcpy_d2h", "memcpy_h2d"}) {
    EXPECT_EQ(Translated({Op("Out=y", copy, "X=x", {Int("dst_place_type", 1)}), Fetch("y")}),
              WithInputs(R"(%y = assign(%x)  fetch(%y, name="y"))"));
  }
}

TEST(Legacy, ReadsWhatPaddlesQuantizerWrites) {
  const std::string file = File(
      {{Var("s", {1}, DType::kFloat32, true), Feed("x", 0, {2}),
        Op("Y=q", "quantize_linear", "X=x Scale=s", {Int("quant_axis", -1)}),
        Op("Out=d", "fake_dequantize_max_abs", "X=q Scale=s", {Float("max_range", 127)}),
        Op("Out=y", "relu", "X=d", {Str("quantization_type", "qat_with_weight")}), Fetch("y")}});
  // It stores the scale with no dims.
  EXPECT_EQ(Loaded(file, Record(F32({4}, Shape{}))), Ir(R"(
    %x = data(name="x") : f32[2]
    %s = parameter(name="s") : f32[1]
    %q = quantize_linear(%x, %s, quant_axis=-1)
    %d = fake_dequantize_max_abs(%q, %s, max_range=127.0)
    %y = relu(%d)
    fetch(%y, name="y"))"));
}

TEST(Legacy, RenamesVariablesAndOrdersByColumn) {
  const std::string file =
      File({{Var("w", {2}, DType::kFloat32, true), Var("unused", {1}, DType::kFloat32, true),
             Feed("b", 1, {-1, 2}), Feed("a", 0, {2}), Op("Out=b", "elementwise_add", "X=b Y=w"),
             Op("Out=b", "leaky_relu", "X=b", {Float("alpha", 0.5), True("use_cudnn")}),
             Fetch("b", 1), Fetch("a", 0)}});
  EXPECT_EQ(Loaded(file, Record(F32({0})) + Record(F32({1, 2}))), Ir(R"(
    %a = data(name="a") : f32[2]
    %b = data(name="b") : f32[?,2]
    %w = parameter(name="w") : f32[2]
    %u = parameter(name="unused") : f32[1]
    %s = add(%b, %w)
    %r = leaky_relu(%s, negative_slope=0.5)
    fetch(%a, name="a")
    fetch(%r, name="b"))"));
  const ModelSummary summary =
      Ok(SummarizeModel(Save(TestFolder() / "m.pdmodel", file), ir::StandardOps()));
  EXPECT_EQ(summary.format, "legacy .pdmodel from Paddle 2.6.2");
  EXPECT_EQ(summary.inputs.at(1).name, "b");
  EXPECT_EQ(summary.outputs.at(1).meta.ShapeString(), "[?,2]");
  EXPECT_EQ(summary.parameters.size(), 2);
  EXPECT_THAT(summary.unsupported_ops, ElementsAre());
}

TEST(Legacy, TakesTheSizeOfABatchOfImagesAsNominal) {
  EXPECT_EQ(Loaded(File({{Feed("batch", 0, {-1, 3, 32, 100}), Feed("one", 1, {1, 3, 32, 100})}})),
            Ir(R"(%a = data(name="batch") : f32[?,3,?,?]
                  %b = data(name="one") : f32[1,3,32,100])"));
}

TEST(Legacy, ForcesIsTestOnlyWhenAsked) {
  const std::string off = Attr("is_test", 6, IntField(10, 0));
  const std::string file =
      File({{Feed("x", 0, {4}), Op("Out=y", "dropout", "X=x", {Float("dropout_prob", 0.5), off}),
             Op("Out=z", "dropout", "X=y", {Float("dropout_prob", 0.5)}), Fetch("z")}});
  for (const bool force : {false, true}) {
    const auto program =
        Ok(LoadModelFromMemory(file, "", ir::StandardOps(), {.force_is_test = force}));
    std::vector<bool> flags;
    for (const ir::Operation* op : program->body()) {
      if (op->is<phi::DropoutAttrs>()) flags.push_back(op->op().as<phi::DropoutAttrs>().is_test);
    }
    EXPECT_THAT(flags, ElementsAre(force, force));
  }
}

TEST(Legacy, InfersItsTypesFromOtherInputDims) {
  const std::string file = File({{Feed("x", 0, {2, 3}), Feed("v", 1, {3}),
                                  Op("Out=y", "elementwise_add", "X=x Y=v"), Fetch("y")}});
  const auto load = [&](const std::vector<phi::Dims>& dims) {
    return LoadModelFromMemory(file, "", ir::StandardOps(), {.input_dims = dims});
  };
  EXPECT_EQ(
      Ok(load({{phi::Dim::Unknown(), 5}, {5}}))->body().back()->operand(0).meta().ShapeString(),
      "[?,5]");
  EXPECT_THAT(phi::ErrorOf(load({{2, 4}, {3}})), HasSubstr("do not broadcast"));
}

TEST(Legacy, TranslatesDetectionOps) {
  const std::string feeds = Feed("x", 0, {1, 1, 3, 4}) + Feed("o", 1, {1, 2, 3, 4}) +
                            Feed("w", 2, {1, 1, 1, 1}) + Feed("b", 3, {5, 4}) +
                            Feed("c", 4, {5, 4, 4}) + Feed("n", 5, {1}, DType::kInt32);
  const std::string file =
      File({{feeds, Op("Output=y", "deformable_conv_v1", "Input=x Offset=o Filter=w"),
             Op("Output=y", "deformable_conv", "Input=y Offset=o Filter=w Mask=x"),
             Op("Out=y Argmax=a", "roi_pool", "X=y ROIs=b RoisNum=n", {Int("pooled_width", 2)}),
             Op("Out=d Index=i NmsRoisNum=k", "multiclass_nms3", "BBoxes=c Scores=b RoisNum=n",
                {Float("score_threshold", 0.5), Int("nms_top_k", 9), Int("keep_top_k", 3)}),
             Fetch("a", 0), Fetch("k", 1)}});
  EXPECT_EQ(Loaded(file), Ir(R"(
    %x = data(name="x") : f32[1,1,3,4]
    %o = data(name="o") : f32[1,2,3,4]
    %w = data(name="w") : f32[1,1,1,1]
    %b = data(name="b") : f32[5,4]
    %c = data(name="c") : f32[5,4,4]
    %n = data(name="n") : i32[1]
    %y = deformable_conv(%x, %o, %w)
    %z = deformable_conv(%y, %o, %w, %x)
    %p, %a = roi_pool(%z, %b, %n, pooled_width=2)
    %d, %i, %k = multiclass_nms3(%c, %b, %n, score_threshold=0.5, nms_top_k=9, keep_top_k=3)
    fetch(%a, name="a")
    fetch(%k, name="k"))"));
}

TEST(Legacy, TheFirstNmsMarksAnEmptyResult) {
  const auto run = [](std::string_view outputs, std::string_view name, float score) {
    const std::string nms =
        Op(outputs, name, "BBoxes=b Scores=s",
           {Float("score_threshold", 0.5), Int("nms_top_k", 9), Int("keep_top_k", 3)});
    return Ok(RunModel(File({{Feed("b", 0, {1, 1, 4}), Feed("s", 1, {1, 2, 1}), nms, Fetch("y")}}),
                       {phi::Iota({1, 1, 4}), F32({0, score}, Shape{1, 2, 1})}))[0];
  };
  EXPECT_THAT(run("Out=y", "multiclass_nms", 1), TensorEq(F32({1, 1, 0, 1, 2, 3}, Shape{1, 6})));
  EXPECT_THAT(run("Out=y", "multiclass_nms", 0), TensorEq(F32({-1}, Shape{1, 1})));
  EXPECT_THAT(run("Out=y Index=i", "multiclass_nms2", 0), TensorEq(F32({}, Shape{0, 6})));
}

TEST(Legacy, AStandInTakesTheDTypeOfTheOtherPath) {
  const auto file = [](float value) {
    return File({{Feed("n", 0, {1}, DType::kInt64),
                  Op("Out=u", "fill_constant", "", {Ints("shape", {1}), Float("value", value)}),
                  Op("Out=y", "select_input", "Mask=n X=u,n"), Fetch("y")}});
  };
  EXPECT_THAT(Ok(RunModel(file(1.77113e27F), {I64({1})})), ElementsAre(TensorEq(I64({1}))));
  EXPECT_THAT(Loaded(file(0)), HasSubstr("int64 on one path and float32 on another"));
}

std::string Array(std::string_view name) {
  return BytesField(3, BytesField(1, name) + BytesField(2, IntField(1, 13)));
}

// Each round appends to `a` the last element twice over. The body's own array starts empty.
std::string DoublingLoop(const Texts& after) {
  Texts ops = {Array("a"),
               Array("b"),
               Feed("x", 0, {-1}),
               Feed("n", 1, {1}, DType::kInt64),
               Op("Out=i", "elementwise_sub", "X=n Y=n"),
               Op("Out=a", "write_to_array", "X=x I=i"),
               Op("Out=go", "less_than", "X=i Y=n"),
               While("go", 1)};
  ops.insert(ops.end(), after.begin(), after.end());
  return File(
      {ops,
       {Array("own"), Var("last", {1}), Op("Out=last", "read_from_array", "X=a I=i"),
        Op("Out=k", "lod_array_length", "X=own"), Op("Out=own", "write_to_array", "X=last I=k"),
        Op("Out=k", "lod_array_length", "X=own"), Op("Out=own", "write_to_array", "X=last I=k"),
        Op("Out=twice", "tensor_array_to_tensor", "X=own"), Op("Out=i", "increment", "X=i"),
        Op("Out=a", "write_to_array", "X=twice I=i"), Op("Out=go", "less_than", "X=i Y=n")}},
      0);
}

TEST(Legacy, CarriesAnArrayOfGrowingElements) {
  const std::string file =
      DoublingLoop({Op("Out=b", "slice", "Input=a EndsTensor=n", {Ints("starts", {0})}),
                    Op("Out=y OutIndex=sizes", "tensor_array_to_tensor", "X=b"),
                    Op("Out=z", "slice", "Input=a", {Ints("starts", {-1}), Ints("ends", {0})}),
                    Fetch("sizes", 0), Fetch("z", 1)});
  EXPECT_THAT(Ok(RunModel(file, {F32({7}), I64({3})})),
              ElementsAre(TensorEq(phi::I32({1, 2, 4})), TensorEq(F32(std::vector<float>(8, 7)))));
  EXPECT_THAT(Loaded(DoublingLoop({Op("Out=y", "relu", "X=a")})), HasSubstr("is a tensor array"));
  EXPECT_THAT(Loaded(DoublingLoop({Fetch("a")})), HasSubstr("cannot be an output"));
  ExpectSurvivesDamage(file, "");
}

TEST(Legacy, ReadsTheEndsOfAStridedSliceAsPaddleDid) {
  const auto slice = [](int64_t start, int64_t end, int64_t stride, const Shape& dropped) {
    return Translated({Op("Out=y", "strided_slice", "Input=x",
                          {Ints("axes", {1}), Ints("starts", {start}), Ints("ends", {end}),
                           Ints("strides", {stride}), Ints("decrease_axis", dropped)})});
  };
  EXPECT_THAT(slice(2, -1, -1, {}), testing::EndsWith(": f32[2,3,4]\n"));
  EXPECT_THAT(slice(0, -1, 1, {}), testing::EndsWith(": f32[2,2,4]\n"));
  EXPECT_THAT(slice(-1, 0, 1, {1}), testing::EndsWith(": f32[2,4]\n"));
  EXPECT_THAT(Translated({Op("Out=y", "strided_slice", "Input=x EndsTensor=n",
                             {Ints("axes", {1}), Ints("starts", {2}), Ints("strides", {-1})})}),
              HasSubstr("a stride that may be negative"));
}

TEST(Legacy, AlignsAnElementwiseOpAtItsAxis) {
  EXPECT_EQ(Translated({Op("Out=y", "elementwise_sub", "X=x Y=v", {Int("axis", 1)})}),
            WithInputs("%u = unsqueeze(%v, [1]) %y = subtract(%x, %u)"));
  EXPECT_EQ(Translated({Op("Out=y", "less_than", "X=v Y=x", {Int("axis", 1)})}),
            WithInputs("%u = unsqueeze(%v, [1]) %y = less_than(%u, %x)"));
  EXPECT_EQ(Translated({Op("Out=y", "elementwise_add", "X=x Y=v", {Int("axis", 3)})}),
            "the program: elementwise_add (op 0, y): axis 3 does not fit inputs of rank 3 and 1");
}

TEST(Legacy, TakesAMutableAttributeFromItsFirstPlace) {
  const auto reshaped = [](std::string_view inputs) {
    return Translated({Op("Out=y XShape=s", "reshape2", inputs, {Ints("shape", {-1})})});
  };
  EXPECT_EQ(reshaped("X=x"), WithInputs("%y = reshape(%x, [-1])"));
  EXPECT_EQ(reshaped("X=x Shape=n"), WithInputs("%y = reshape(%x, %n)"));
  EXPECT_EQ(reshaped("X=x Shape=n ShapeTensor=n,n"), WithInputs("%y = reshape(%x, [%n, %n])"));
  EXPECT_EQ(Translated({Op("Out=y", "reduce_max", "X=x", {Attr("dim", 13, BytesField(17, "n"))})}),
            WithInputs("%y = max(%x, %n)"));
  EXPECT_EQ(Translated({Op("Out=y", "arg_max", "X=x",
                           {Attr("axis", 13, BytesField(17, "n")), Int("dtype", -1)})}),
            WithInputs("%y = argmax(%x, %n)"));
}

TEST(Legacy, OldFilesHaveNoRankZero) {
  const std::string sum = Op("Out=y", "reduce_sum", "X=x",
                             {Ints("dim", {0}), True("reduce_all"), Int("out_dtype", -1)});
  const std::string as_scalar = WithInputs("%y = sum(%x, [])");
  const std::string as_vector = WithInputs("%y = sum(%x, []) %z = reshape(%y, [1])");
  EXPECT_EQ(Translated({sum}, 2'005'000), as_scalar);
  EXPECT_EQ(Translated({sum}, 2'004'002), as_vector);
  EXPECT_EQ(Translated({Var("y", {}), sum}, 0), as_scalar);
  EXPECT_EQ(Translated({Var("y", {1}), sum}, 0), as_vector);
}

TEST(Legacy, ComposesWhatNoTableDescribes) {
  const std::string slices = Ints("axes", {0}) + Ints("starts", {0}) + Ints("ends", {1});
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Op("Out=a,b", "split", "X=x", {Int("num", 2), Int("axis", -1)}),
       "%l = split_with_num(%x, -1, num=2) %a, %b = builtin.split(%l)"},
      {Op("Out=y", "fill_constant", "",
          {Ints("shape", {2}), Int("dtype", 3), Float("value", 1),
           Str("str_value", "9007199254740993")}),
       "%y = full(shape=[2], value=9007199254740993, dtype=i64)"},
      {Op("Out=y", "fill_constant", "ShapeTensorList=n",
          {Ints("shape", {-1}), Str("str_value", "-inf")}),
       "%f = full(shape=[1], value=-inf) %y = full_with_tensor(%f, [%n])"},
      {Op("Out=y", "fill_constant", "ShapeTensor=n ValueTensor=n", {Int("dtype", 2)}),
       "%y = full_with_tensor(%n, %n, dtype=i32)"},
      {Op("Out=y", "fill_constant_batch_size_like", "Input=x",
          {Ints("shape", {5, -1}), Int("input_dim_idx", 2), Int("output_dim_idx", 1),
           Float("value", 2)}),
       "%s = shape64(%x) %d = slice(%s, [2], [3], axes=[0]) %f = full(shape=[1], value=2.0) "
       "%y = full_with_tensor(%f, [5, %d])"},
      {Op("Out=y", "fill_any_like", "X=n", {Int("dtype", -1), Float("value", 2)}),
       "%s = shape64(%n) %f = full(shape=[1], value=2.0, dtype=i32) %y = full_with_tensor(%f, %s, "
       "dtype=i32)"},
      {Op("Out=y", "isclose", "Input=x Other=x", {Str("rtol", "1e-2"), Str("atol", "0.5")}),
       "%y = isclose(%x, %x, 0.01, 0.5)"},
      {Op("Out=n", "increment", "X=n", {Float("step", 2)}), "%y = scale(%n, 1.0, bias=2.0)"},
      {Op("Out=y", "assign_value", "",
          {Ints("shape", {2}), Int("dtype", 2), Attr("fp32_values", 4, ""),
           Ints("int32_values", {-1, 4})}),
       "%y = assign_value(shape=[2], dtype=i32, values=[-1, 4])"},
      {Op("Out=y", "set_value", "Input=v",
          {slices, Ints("shape", {1}),
           Attr("values", 17, BytesField(21, IntField(1, 3) + DoubleField(4, 2.5)))}),
       "%y = set_value(%v, [0], [1], [1], axes=[0], shape=[1], values=[2.5])"},
      {Op("Out=y", "set_value", "Input=v ValueTensor=v EndsTensorList=n", {slices}),
       "%y = set_value_with_tensor(%v, %v, [0], [%n], [1], axes=[0])"},
      {Op("Out=y", "tril_triu", "X=x", {True("lower"), Int("diagonal", -1)}),
       "%y = tril(%x, diagonal=-1)"},
      {Op("Out=y", "matmul", "X=x Y=x", {True("transpose_Y"), Float("alpha", 0.5)}),
       "%m = matmul(%x, %x, transpose_y=true) %y = scale(%m, 0.5, bias=0.0)"},
      {Op("Out=t", "transpose2", "X=x", {Ints("axis", {1, 2, 0})}) +
           Op("Out=y", "mul", "X=x Y=t", {Int("y_num_col_dims", 2)}),
       "%t = transpose(%x, perm=[1, 2, 0]) %b = flatten(%t, start_axis=0) %a = flatten(%x, "
       "stop_axis=2) %y = matmul(%a, %b)"},
      {Op("Out=y", "flatten2", "X=v", {Int("axis", 0)}), "%y = unsqueeze(%v, [0])"},
      {Op("Out=y", "sum", "X=v,v,v"), "%a = add(%v, %v) %y = add(%a, %v)"},
      {Op("Out=y", "relu6", "X=v", {Float("threshold", 4)}), "%y = clip(%v, 0.0, 4.0)"},
      {Op("Out=y", "swish", "X=v", {Float("beta", 2)}),
       "%s = scale(%v, 2.0, bias=0.0) %g = sigmoid(%s) %y = multiply(%v, %g)"},
      {Op("Out=y", "hard_swish", "X=v", {Float("scale", 6)}), "%y = hardswish(%v)"},
      {Op("Out=y", "hard_swish", "X=v", {Float("scale", 4)}),
       "%s = scale(%v, 1.0, bias=3.0) %g = clip(%s, 0.0, 6.0) %m = multiply(%v, %g) %y = scale(%m, "
       "0.25, bias=0.0)"},
  };
  for (const auto& [op, text] : cases) EXPECT_EQ(Translated({op}), WithInputs(text));
}

TEST(Legacy, InferenceLeavesBatchNormsStatisticsAlone) {
  const auto fetched_mean = [](const Texts& attributes) {
    return Translated(
        {Op("Y=y MeanOut=v", "batch_norm", "X=x Mean=v Variance=v", attributes), Fetch("v")});
  };
  EXPECT_THAT(fetched_mean({True("is_test"), Str("data_layout", "AnyLayout")}),
              HasSubstr("fetch(%1,"));
  EXPECT_THAT(fetched_mean({}), HasSubstr("fetch(%4,"));
}

TEST(Legacy, RefusesWhatWouldChangeResults) {
  const auto conv = [](const std::string& inputs, const Texts& attributes) {
    return Loaded(File({{Feed("x", 0, {1, 1, 1, 1}),
                         Op("Output=y", "conv2d", "Input=x Filter=x " + inputs, attributes)}}));
  };
  EXPECT_THAT(conv("Bias", {Str("fuse_activation", ""), Float("fuse_brelu_threshold", 6)}),
              HasSubstr("conv2d(%0, %0)"));
  EXPECT_EQ(conv("Bias=x", {}), "the program: conv2d (op 1, y): input 'Bias' is not supported");
  EXPECT_THAT(conv("", {Str("fuse_activation", "relu")}), HasSubstr("'fuse_activation' is set"));
  EXPECT_THAT(conv("", {Str("mkldnn_data_type", "int8")}), HasSubstr("'mkldnn_data_type' is set"));
  EXPECT_THAT(conv("", {Ints("fused_reshape_Out", {1})}), HasSubstr("'fused_reshape_Out' is set"));
  EXPECT_THAT(conv("", {Attr("groups", 13, BytesField(17, "x"))}),
              HasSubstr("'groups' is a tensor"));
  EXPECT_THAT(Translated({Op("Out=y", "pow", "X=x FactorTensor=v")}),
              HasSubstr("'FactorTensor' is not supported"));
}

TEST(Legacy, SaysWhatIsWrongAndWhere) {
  EXPECT_EQ(Loaded(File({{Op("", "zeta", ""), While("p", 1)},
                         {Op("", "alpha", "")},
                         {Op("", "unreachable", "")}})),
            "the program: the model uses 2 ops that proa does not support: alpha, zeta");
  EXPECT_EQ(Loaded(File(
                {{Feed("p", 0, {1}, DType::kBool), While("p", 1)}, {Op("Out=y", "relu", "X=y")}})),
            "the program: relu (block 1, op 0, y): variable 'y' is read before anything writes it");
  EXPECT_THAT(Translated({Op("Out=a", "split", "X=x", {Int("num", 2), Int("axis", 0)})}),
              HasSubstr("'Out' must be 2 variables, but is 1"));
  EXPECT_THAT(Translated({Op("Out=y", "cast", "X=x", {Int("out_dtype", 99)})}),
              HasSubstr("dtype number 99"));
  EXPECT_THAT(Translated({Op("Out=y", "relu", "")}), HasSubstr("input 'X' is missing"));
}

TEST(Legacy, BlocksMustFormAShallowTree) {
  const std::string p = Feed("p", 0, {1}, DType::kBool);
  EXPECT_THAT(Loaded(File({{p, While("p", 1)}, {While("p", 1)}})),
              HasSubstr("block 1 is used twice, or within itself"));
  EXPECT_THAT(Loaded(File({{p, While("p", 1), While("p", 1)}, {}})),
              HasSubstr("block 1 is used twice"));
  EXPECT_THAT(Loaded(File({{p, While("p", 2)}, {}})),
              HasSubstr("block 2 is needed, but the file has 2"));
  std::vector<Texts> blocks = {{p}};
  for (int depth = 1; depth <= ir::kMaxNesting + 1; ++depth) {
    blocks.back().push_back(While("p", depth));
    blocks.emplace_back();
    EXPECT_THAT(Loaded(File(blocks)),
                HasSubstr(depth <= ir::kMaxNesting ? "while(%0)" : "nest deeper than the limit"));
  }
}

// A loop around a two-way branch. It writes `last` for after the loop, and `dead` for nothing.
std::string LoopAroundBranch() {
  return File(
      {{Var("w", {2}, DType::kFloat32, true), Feed("p", 0, {1}, DType::kBool), Feed("x", 1, {2}),
        Op("Out=dead", "assign", "X=p"), While("p", 1), Fetch("last")},
       {Var("a", {2}), Var("b", {2}), Conditional("p", 2), Op("Out=q", "logical_not", "X=p"),
        Conditional("q", 3), Op("Out=mask", "cast", "X=p", {Int("out_dtype", 2)}),
        Op("Out=x", "select_input", "Mask=mask X=b,a"), Op("Out=last", "exp", "X=x"),
        Op("Out=dead", "abs", "X=x"), Op("Out=w", "assign", "X=w"),
        Op("Out=p", "logical_not", "X=p")},
       {Op("Out=a", "elementwise_add", "X=x Y=w")},
       {Op("Out=b", "tanh", "X=x")}},
      0);
}

TEST(Legacy, LoopsCarryWhatIsReadAgainAndBranchesMerge) {
  EXPECT_EQ(Loaded(LoopAroundBranch(), Record(F32({1, 2}))), Ir(R"(
    %p = data(name="p") : bool[1]
    %x = data(name="x") : f32[2]
    %w = parameter(name="w") : f32[2]
    %dead = assign(%p)
    %none = full(shape=[2], value=0)
    %p3, %x3, %l3 = while(%p, %p, %x, %none) { (%p1: bool[1], %x1: f32[2], %l1: f32[2])
      %x2 = if(%p1) { %a = add(%x1, %w) yield(%a) } { %b = tanh(%x1) yield(%b) }
      %l2 = exp(%x2)
      %d = abs(%x2)
      %p2 = logical_not(%p1)
      yield(%p2, %p2, %x2, %l2)
    }
    fetch(%l3, name="last"))"));
}

TEST(Legacy, AWriteUnderAConditionSurvivesLaterRounds) {
  EXPECT_EQ(Loaded(File({{Var("y", {2}), Feed("p", 0, {1}, DType::kBool), Feed("x", 1, {2}),
                          While("p", 1), Fetch("y")},
                         {Conditional("p", 2)},
                         {Op("Out=y", "exp", "X=x")}})),
            Ir(R"(
    %p = data(name="p") : bool[1]
    %x = data(name="x") : f32[2]
    %none = full(shape=[2], value=0)
    %y = while(%p, %none) { (%y1: f32[2])
      %y2 = if(%p) { %e = exp(%x) yield(%e) } { yield(%y1) }
      yield(%p, %y2)
    }
    fetch(%y, name="y"))"));
}

TEST(Legacy, ASelectMayStandApartAndABlocksOwnVariablesStayInIt) {
  EXPECT_EQ(Loaded(File({{Feed("p", 0, {1}, DType::kBool), Feed("x", 1, {2}), Conditional("p", 1),
                          Op("Out=y", "select_input", "Mask=p X=x,a"), Fetch("y")},
                         {Var("x", {2}),
                          Op("Out=x", "fill_constant", "", {Ints("shape", {2}), Float("value", 1)}),
                          Op("Out=a", "exp", "X=x")}})),
            Ir(R"(
    %p = data(name="p") : bool[1]
    %x = data(name="x") : f32[2]
    %a = if(%p) {
      %f = full(shape=[2], value=1.0)
      %e = exp(%f)
      yield(%e)
    } {
      %none = full(shape=[2], value=0)
      yield(%none)
    }
    %c = cast(%p, dtype=bool)
    %y = if(%c) { yield(%a) } { yield(%x) }
    fetch(%y, name="y"))"));
}

TEST(Legacy, SurvivesDamage) { ExpectSurvivesDamage(LoopAroundBranch(), Record(F32({1, 2}))); }

}  // namespace
}  // namespace proa::formats
