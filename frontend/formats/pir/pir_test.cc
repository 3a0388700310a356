#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/formats/run_model.h"
#include "proa/frontend/formats/testing.h"
#include "proa/phi/testing/tensors.h"

namespace proa::formats {
namespace {

using ::absl::StrJoin;
using ::absl::Substitute;
using ::proa::phi::F32;
using ::proa::phi::I64;
using ::proa::phi::Ok;
using ::proa::phi::TensorEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Texts = std::vector<std::string>;
using Ids = std::vector<int>;

std::string Tagged(std::string_view tag, std::string_view json) {
  return Substitute(R"({"#":"$0","D":$1})", tag, json);
}
std::string Named(std::string_view name, std::string_view value) {
  return Substitute(R"({"AT":$0,"N":"$1"})", value, name);
}
std::string Attr(std::string_view name, std::string_view tag, std::string_view json) {
  return Named(name, Tagged(tag, json));
}
std::string Str(std::string_view name, std::string_view text) {
  return Attr(name, "0.a_str", Substitute("\"$0\"", text));
}
std::string List(std::string_view name, std::string_view tag, Texts numbers) {
  for (std::string& number : numbers) number = Tagged(tag, number);
  return Attr(name, "0.a_array", "[" + StrJoin(numbers, ",") + "]");
}
std::string Type(std::string_view dtype, std::string_view dims) {
  return Tagged("0.t_dtensor", Substitute(R"([{"#":"0.t_$0"},$1,"NCHW",[],0])", dtype, dims));
}
std::string Values(const Ids& ids, std::string_view key, std::string_view type) {
  return StrJoin(ids, ",", [&](std::string* out, int id) {
    *out += Substitute(R"({"$0":$1,"TT":$2})", key, id, type);
  });
}

// The stored type is wrong unless it is given.
std::string Op(const Ids& results, std::string_view name, const Ids& operands,
               const Texts& attributes = {}, const Texts& regions = {},
               const std::string& type = Type("i8", "[7]")) {
  return Substitute(R"({"#":"$0","A":[$1],"I":[$2],"O":[$3],"regions":[$4]})", name,
                    StrJoin(attributes, ","), Values(operands, "%", "0"),
                    Values(results, "%", type), StrJoin(regions, ","));
}
std::string Data(int id, std::string_view name, std::string_view dtype, std::string_view dims) {
  return Op({id}, "1.data", {}, {Str("name", name)}, {}, Type(dtype, dims));
}
std::string Parameter(int id, std::string_view name, std::string_view dims, int persistable = 1) {
  return Substitute(R"({"#":"p","A":[0,1,1,"$0"],"O":$1,"OA":[$2,0,1]})", name,
                    Values({id}, "%", Type("f32", dims)), persistable);
}
std::string Fetch(int id, int col = 0) {
  return Op({100 + col}, "1.fetch", {id},
            {Str("name", Substitute("y$0", col)), Attr("col", "0.a_i32", std::to_string(col))});
}
std::string Yield(const Ids& ids) { return Op({}, "2.yield", ids); }
std::string Region(const Texts& ops, const Ids& arguments = {}) {
  return Substitute(R"({"blocks":[{"args":[$0],"ops":[$1]}]})", Values(arguments, "#", "0"),
                    StrJoin(ops, ","));
}
std::string File(const Texts& ops, int version = 3) {
  return Substitute(R"({"base_code":{"magic":"pir","version":$0},"program":{"regions":[$1]}})",
                    version, Region(ops));
}

TEST(Pir, DropsCopiesBetweenDevices) {
  for (const char* copy : {"1.memcpy", "1.memcpy_d2h", "1.memcpy_h2d"}) {
    EXPECT_EQ(Loaded(File({Data(1, "x", "f32", "[2]"), Op({2}, copy, {1}), Fetch(2, 0)})),
              Ir(R"(%x = data(name="x") : f32[2]  fetch(%x, name="y0"))"));
  }
}

TEST(Pir, InfersTypesAndOrdersOutputsByColumn) {
  const Texts ops = {
      Parameter(1, "w", "[2]"),
      Parameter(9, "state", "[]", 0),
      Data(2, "x", "f32", "[-1,2]"),
      Op({3}, "1.add", {2, 1}, {Str("struct_name", "/A/"), Attr("new", "9.a_new", "{}")}),
      Fetch(3, 1),
      Op({4}, "1.shadow_feed", {101}),
      Op({5}, "1.relu", {4}),
      Fetch(5, 0)};
  const std::string expected = Ir(R"(
    %w = parameter(name="w") : f32[2]
    %x = data(name="x") : f32[?,2]
    %a = add(%x, %w)
    %r = relu(%a)
    fetch(%r, name="y0")
    fetch(%a, name="y1"))");
  const std::string weights = Record(F32({1, 2}));
  for (int version = 1; version <= 4; ++version)
    EXPECT_EQ(Loaded(File(ops, version), weights), expected);
  EXPECT_EQ(Loaded("\xEF\xBB\xBF\n" + absl::StrReplaceAll(File(ops), {{",", ",\r\n  "}}), weights),
            expected);
  EXPECT_THAT(Loaded(File(ops, 5)), HasSubstr("PIR version 5 is not supported"));
}

TEST(Pir, TakesSizesThatAreFloats) {
  EXPECT_THAT(Loaded(File({Data(1, "n", "f32", "[1]"), Op({2}, "1.eye", {1, 1}), Fetch(2)})),
              testing::ContainsRegex("cast.*i64(.|\n)*eye"));
}

TEST(Pir, ReadsAttributesOfEveryAge) {
  EXPECT_EQ(
      Loaded(File(
          {Op({1}, "1.full", {},
              {Attr("shape", "1.a_intarray", "[2,3]"), Attr("dtype", "1.a_dtype", R"("float64")"),
               Named("value", R"({"#":"0.a_f64","VD":"-INF"})")}),
           Op({2}, "1.sum", {1},
              {Attr("axis", "1.a_intarray", "[1]"),
               Attr("dtype", "1.a_dtype", "\"Undefined(ALL_DTYPE)\"")}),
           Op({3}, "1.pow", {2}, {Attr("y", "1.a_scalar", R"(["int64",9007199254740993])")}),
           Op({4, 5}, "1.flatten", {1}, {Attr("start_axis", "0.a_i64", "0")}),
           Op({}, "0.shadow_output", {4}, {Str("output_name", "out")})})),
      Ir(R"(
    %f = full(shape=[2, 3], value=-inf, dtype=f64)
    %s = sum(%f, [1])
    %p = pow(%s, y=9007199254740993)
    %l = flatten(%f, start_axis=0)
    fetch(%l, name="out"))"));
}

TEST(Pir, KeepsTheWidthOfAResizeScale) {
  const auto resized = [](const Ids& operands, std::string_view tag) {
    return Loaded(
        File({Data(1, "x", "f32", "[1,1,10,10]"),
              Op({2}, "1.full", {},
                 {Attr("shape", "1.a_intarray", "[1]"), Attr("value", "0.a_f64", "3")}),
              Op({3}, "1.nearest_interp", operands, {List("scale", tag, {"0.5", "2"})})}));
  };
  EXPECT_THAT(resized({1, 0, 0, 0}, "0.a_f32"),
              HasSubstr("(%0, scale=[0.5, 2.0], float32_scale=true) : f32[1,1,5,20]"));
  EXPECT_THAT(resized({1, 0, 0, 0}, "0.a_f64"), HasSubstr("(%0, scale=[0.5, 2.0]) :"));
  EXPECT_THAT(resized({1, 0, 0, 2}, "0.a_f64"),
              HasSubstr("(%0, scale=[3.0, 3.0], float32_scale=true) : f32[1,1,30,30]"));
}

TEST(Pir, LaterReadersSeeWhatAnInPlaceOpWrote) {
  EXPECT_EQ(
      Loaded(File({Data(1, "x", "f32", "[2]"), Op({2}, "1.exp", {1}), Op({3}, "0.combine", {1, 2}),
                   Op({4}, "1.relu_", {1}), Op({5}, "1.tanh_", {4}), Op({6}, "1.stack", {3}),
                   Op({7}, "1.assign_out_", {1, 2}),
                   Op({8}, "1.assign_value_", {1},
                      {List("shape", "0.a_i32", {"2"}), Attr("dtype", "1.a_dtype", R"("float32")"),
                       List("values", "0.a_f64", {"1", "2"})}),
                   Fetch(2, 0), Fetch(4, 1)})),
      Ir(R"(
    %x = data(name="x") : f32[2]
    %e = exp(%x)
    %stale = combine(%x, %e)
    %r = relu(%x)
    %t = tanh(%r)
    %s = stack([%t, %e])
    %v = assign_value(shape=[2], dtype=f32, values=[1.0, 2.0])
    fetch(%t, name="y0")
    fetch(%v, name="y1"))"));
}

TEST(Pir, AnInPlaceOpOverwritesTheOperandThatItsDefinitionNames) {
  EXPECT_THAT(Loaded(File({Data(1, "c", "bool", "[2]"), Data(2, "x", "f32", "[2]"),
                           Data(3, "y", "f32", "[2]"), Op({4}, "1.where_", {1, 2, 3}), Fetch(1, 0),
                           Fetch(2, 1)})),
              HasSubstr("fetch(%0, name=\"y0\")\nfetch(%3,"));
}

TEST(Pir, BatchNormOverwritesItsStatisticsOnlyInTraining) {
  const auto fetched_mean = [](std::string_view is_test) {
    return Loaded(
        File({Data(1, "m", "f32", "[2]"), Data(2, "v", "f32", "[2]"), Data(3, "x", "f32", "[4,2]"),
              Op({4, 5, 6, 7, 8, 9}, "1.batch_norm_", {3, 1, 2, 0, 0},
                 {Attr("is_test", "0.a_bool", is_test)}),
              Fetch(1, 0), Fetch(3, 1)}));
  };
  EXPECT_THAT(fetched_mean("true"), HasSubstr("fetch(%0, name=\"y0\")\nfetch(%2,"));
  EXPECT_THAT(fetched_mean("false"), HasSubstr("fetch(%4, name=\"y0\")\nfetch(%2,"));
}

// A loop around a branch with an empty else, which overwrites a value from outside both.
std::string ControlFlow() {
  const std::string branch = Op(
      {}, "1.if", {-1}, {}, {Region({Op({5}, "1.add_", {3, 1}), Yield({})}), R"({"blocks":[]})"});
  return File({Parameter(1, "w", "[2]"), Data(2, "p", "bool", "[1]"), Data(3, "x", "f32", "[2]"),
               Op({4}, "1.while", {2, 2}, {},
                  {Region({branch, Op({6}, "1.logical_not", {-1}), Yield({-1, 6})}, {-1})}),
               Fetch(3, 0), Fetch(4, 1)});
}

TEST(Pir, CarriesOverwrittenValuesOutOfRegions) {
  EXPECT_EQ(Loaded(ControlFlow(), Record(F32({1, 2}))), Ir(R"(
    %w = parameter(name="w") : f32[2]
    %p = data(name="p") : bool[1]
    %x = data(name="x") : f32[2]
    %p2, %x2 = while(%p, %p, %x) { (%q: bool[1], %y: f32[2])
      %z = if(%q) { %a = add(%y, %w) yield(%a) } { yield(%y) }
      %n = logical_not(%q)
      yield(%q, %n, %z)
    }
    fetch(%x2, name="y0")
    fetch(%p2, name="y1"))"));
}

// Appends x + i in each round i below n, if `append` holds, and then runs `after` on array 4.
std::string AppendingLoop(const Texts& after) {
  const Texts append = {Op({10}, "1.array_length", {4}), Op({11}, "1.add", {1, -1}),
                        Op({12}, "1.array_write_", {4, 11, 10}), Yield({})};
  const Texts body = {Op({}, "1.if", {3}, {}, {Region(append), Region({Yield({})})}),
                      Op({13}, "1.increment", {-1}), Op({14}, "1.less_than", {13, 2}),
                      Yield({14, 13})};
  Texts ops = {Data(1, "x", "i64", "[-1,2]"),
               Data(2, "n", "i64", "[1]"),
               Data(3, "append", "bool", "[1]"),
               Op({4}, "1.create_array", {}),
               Op({5}, "1.subtract", {2, 2}),
               Op({6}, "1.less_than", {5, 2}),
               Op({7}, "1.while", {6, 5}, {}, {Region(body, {-1})})};
  ops.insert(ops.end(), after.begin(), after.end());
  return File(ops);
}

TEST(Pir, CarriesAnArrayThroughLoopsAndBranches) {
  const std::string file =
      AppendingLoop({Op({20, 21}, "1.array_pop", {4}, {Attr("index", "0.a_i32", "-1")}),
                     Op({22, 23}, "1.array_to_tensor", {4}, {Attr("axis", "0.a_i32", "0")}),
                     Op({24}, "1.create_array_like", {4}, {Attr("val", "0.a_f32", "5")}),
                     Op({25}, "1.assign_array", {24}), Op({26}, "1.slice_array", {25, 5, 2}),
                     Op({27}, "0.combine", {5}), Op({28}, "1.slice_array_dense", {26, 27}),
                     Fetch(21, 0), Fetch(22, 1), Fetch(28, 2)});
  const phi::Shape row = {1, 2};
  const phi::Tensor x = I64({10, 20}, row);
  EXPECT_THAT(
      Ok(RunModel(file, {x, I64({3}), phi::Bool({1})})),
      ElementsAre(TensorEq(I64({12, 22}, row)), TensorEq(I64({10, 20, 11, 21}, phi::Shape{2, 2})),
                  TensorEq(I64({5, 5}, row))));
  // The type is that of what was written, and not the wrong one in the file.
  EXPECT_THAT(Loaded(file),
              testing::ContainsRegex(R"(array_to_tensor.*dtype=i64.*shape=\[-1, 2\])"));
  EXPECT_THAT(phi::ErrorOf(RunModel(file, {x, I64({3}), phi::Bool({0})})),
              HasSubstr("index -1 is out of range for an array of 0 elements"));
  EXPECT_THAT(Loaded(AppendingLoop({Fetch(4)})), HasSubstr("a tensor array cannot be an output"));
  EXPECT_THAT(Loaded(AppendingLoop({Op({20}, "1.array_read", {4})})),
              HasSubstr("takes 2 operands"));
  ExpectSurvivesDamage(file, "");
}

TEST(Pir, AStandInTakesTheDTypeOfTheOtherPath) {
  const auto file = [](std::string_view start) {
    const Texts body = {Op({5}, "1.less_than", {1, 1}), Yield({5, 1})};
    return File({Data(1, "n", "i64", "[]"), Op({2}, "1.equal", {1, 1}),
                 Op({3}, "1.full", {},
                    {Attr("shape", "1.a_intarray", "[]"), Attr("value", "0.a_f64", start)}),
                 Op({4}, "1.while", {2, 3}, {}, {Region(body, {-1})}),
                 Op({6}, "1.if", {2}, {}, {Region({Yield({4})}), Region({Yield({3})})}), Fetch(6)});
  };
  const phi::Tensor n = I64({7}, phi::Shape{});
  EXPECT_THAT(Ok(RunModel(file("0"), {n})), ElementsAre(TensorEq(n)));
  EXPECT_THAT(Loaded(file("0.5")), HasSubstr("float32 on one path and int64 on another"));
}

// If each append copied the array, this would move about a terabyte.
TEST(Pir, AppendsInPlace) {
  const std::string file = AppendingLoop({Op({20}, "1.array_length", {4}), Fetch(20)});
  EXPECT_THAT(
      Ok(RunModel(file, {phi::Iota({32, 2}, phi::DType::kInt64), I64({50'000}), phi::Bool({1})})),
      ElementsAre(TensorEq(I64({50'000}))));
}

TEST(Pir, FindsAHostsOpByItsBareName) {
  phi::OpDef def = *ir::StandardOps().Find("relu");
  def.dialect = "host";
  def.name = "rectify";
  phi::OpRegistry ops;
  ir::RegisterOps(ops);
  ops.Add(def);
  EXPECT_THAT(Loaded(File({Data(1, "x", "f32", "[2]"), Op({2}, "3.rectify", {1})}), "", ops),
              HasSubstr("host.rectify(%0) : f32[2]"));
}

TEST(Pir, ListsAllMissingOpsAndStillSummarizes) {
  const std::string file =
      File({Parameter(9, "w", "[3]"), Data(1, "x", "f32", "[-1]"), Op({2}, "1.zeta", {1}),
            Op({3}, "1.zeta", {1}), Op({}, "1.if", {1}, {}, {Region({Op({4}, "3.mine", {})})}),
            Fetch(2)});
  EXPECT_EQ(Loaded(file),
            "the program: the model uses 2 ops that proa does not support: custom_op.mine, zeta");
  const ModelSummary summary =
      Ok(SummarizeModel(Save(TestFolder() / "m.json", file), ir::StandardOps()));
  EXPECT_EQ(summary.format, "PIR JSON version 3");
  EXPECT_EQ(summary.inputs.at(0).meta.ShapeString(), "[?]");
  EXPECT_EQ(summary.outputs.at(0).name, "y0");
  EXPECT_EQ(summary.parameters.at(0).name, "w");
  EXPECT_EQ(summary.op_counts.at("zeta"), 2);
  EXPECT_THAT(summary.unsupported_ops, ElementsAre("custom_op.mine", "zeta"));
}

TEST(Pir, SaysWhatIsWrongAndWhere) {
  const std::string x = Data(1, "x", "bool", "[1]");
  EXPECT_EQ(Loaded(File({x, Op({2}, "1.relu", {7}, {Str("struct_name", "/Head/")})})),
            "the program: relu (op 1, /Head/): value 7 is not defined before this use, or is out "
            "of scope");
  EXPECT_THAT(Loaded(File({x, Op({1}, "1.assign", {1})})), HasSubstr("value 1 is defined twice"));
  EXPECT_THAT(Loaded(File({x, Fetch(1), Fetch(1)})), HasSubstr("col 0 is used twice"));
  EXPECT_THAT(Loaded(File({x, Op({2}, "1.cast", {1})})),
              HasSubstr("cast (op 1): attribute 'dtype' is missing"));
  EXPECT_THAT(Loaded(File({x, Op({2}, "1.softmax", {1}, {Str("axis", "a")})})),
              HasSubstr("'axis' must be a number"));
  EXPECT_THAT(Loaded(File({Parameter(1, "s", "[]", 0), Op({2}, "1.relu", {1})})),
              HasSubstr("a parameter that was not saved"));
  EXPECT_THAT(Loaded(File({x, Op({}, "1.if", {1}, {}, {Region({Fetch(1)}), Region({})})})),
              HasSubstr("may not stand in a region"));
  EXPECT_THAT(Loaded(File({x, Op({2}, "1.while", {1, 1}, {}, {Region({})})})),
              HasSubstr("must take 1 arguments, but takes 0"));
  EXPECT_THAT(Loaded(File({R"({"#":"1.relu"})"})), HasSubstr(R"(op 0: "I" is missing)"));
}

TEST(Pir, BoundsNesting) {
  std::string op = Yield({});
  for (int depth = 1; depth <= ir::kMaxNesting + 1; ++depth) {
    op = Op({}, "1.if", {1}, {}, {Region({op}), Region({})});
    EXPECT_THAT(Loaded(File({Data(1, "p", "bool", "[]"), op})),
                HasSubstr(depth <= ir::kMaxNesting ? "if(%0)" : "nest deeper than the limit"));
  }
}

TEST(Pir, SurvivesDamage) { ExpectSurvivesDamage(ControlFlow(), Record(F32({1, 2}))); }

}  // namespace
}  // namespace proa::formats
