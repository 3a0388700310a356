#include "proa/frontend/formats/legacy/compositions.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "proa/frontend/formats/legacy/old_nms.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/reduce_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::IntArrayArg;
using ::proa::ir::ScalarArg;
using ::proa::ir::Value;
using ::proa::phi::DType;
using ::proa::phi::Scalar;
using Ints = std::vector<int64_t>;
using Translator = LegacyTranslator;

Value Affine(Translator& t, Value x, double scale, double bias) {
  return t.Apply(phi::ScaleAttrs{.bias = bias}, {x, ScalarArg(scale)});
}

Value Flatten(Translator& t, Value x, int first, int last) {
  if (first == last) return x;
  return t.Apply(phi::FlattenAttrs{.start_axis = first, .stop_axis = last}, {x});
}

// Read at run time even if it looks known: the types in a loop's body may yet be widened.
Value DimOf(Translator& t, Value x, int64_t axis) {
  const Value shape = t.Apply(phi::Shape64Attrs{}, {x});
  return t.Apply(phi::SliceAttrs{.axes = {0}},
                 {shape, IntArrayArg(Ints{axis}), IntArrayArg(Ints{axis + 1})});
}

void Relu6(Translator& t) {
  const auto threshold = t.Attribute<double>("threshold", 6);
  if (threshold == 6) return t.Emit(phi::Relu6Attrs{}, {t.Input("X")});
  t.Emit(phi::ClipAttrs{}, {t.Input("X"), ScalarArg(0.0), ScalarArg(threshold)});
}

void Swish(Translator& t) {
  const Value x = t.Input("X");
  const auto beta = t.Attribute<double>("beta", 1);
  if (beta == 1) return t.Emit(phi::SwishAttrs{}, {x});
  t.Emit(phi::MultiplyAttrs{}, {x, t.Apply(phi::SigmoidAttrs{}, {Affine(t, x, beta, 0)})});
}

void HardSwish(Translator& t) {
  const Value x = t.Input("X");
  const auto offset = t.Attribute<double>("offset", 3);
  const auto threshold = t.Attribute<double>("threshold", 6);
  const auto scale = t.Attribute<double>("scale", 6);
  if (offset == 3 && threshold == 6 && scale == 6) return t.Emit(phi::HardswishAttrs{}, {x});
  const Value gate =
      t.Apply(phi::ClipAttrs{}, {Affine(t, x, 1, offset), ScalarArg(0.0), ScalarArg(threshold)});
  t.SetOutput("Out", Affine(t, t.Apply(phi::MultiplyAttrs{}, {x, gate}), 1 / scale, 0));
}

void Increment(Translator& t) {
  t.SetOutput("Out", Affine(t, t.Input("X"), 1, t.Attribute<double>("step", 1)));
}

void AddAll(Translator& t) {
  const std::vector<Value> terms = t.Inputs("X");
  if (terms.empty()) return t.Fail(Invalid("input 'X' is missing"));
  Value sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) sum = t.Apply(phi::AddAttrs{}, {sum, terms[i]});
  t.SetOutput("Out", sum);
}

void Matmul(Translator& t) {
  const phi::MatmulAttrs attrs{.transpose_x = t.Attribute("transpose_X", false),
                               .transpose_y = t.Attribute("transpose_Y", false)};
  if (t.Attribute("head_number", 1) != 1) t.Fail(Unsupported("head_number must be 1"));
  const Value product = t.Apply(attrs, {t.Input("X"), t.Input("Y")});
  const auto alpha = t.Attribute<double>("alpha", 1);
  t.SetOutput("Out", alpha == 1 ? product : Affine(t, product, alpha, 0));
}

// The product of two tensors, each seen as a matrix whose rows are its leading axes.
void Mul(Translator& t) {
  const Value x = t.Input("X");
  const Value y = t.Input("Y");
  const int x_rows = t.Attribute("x_num_col_dims", 1);
  const int y_rows = t.Attribute("y_num_col_dims", 1);
  if (x_rows < 1 || x_rows >= t.Rank(x) || y_rows < 1 || y_rows >= t.Rank(y)) {
    return t.Fail(Invalid("num_col_dims of ", x_rows, " and ", y_rows,
                          " do not fit inputs of rank ", t.Rank(x), " and ", t.Rank(y)));
  }
  const Value matrix = Flatten(t, Flatten(t, y, y_rows, t.Rank(y) - 1), 0, y_rows - 1);
  const Value product = t.Apply(phi::MatmulAttrs{}, {Flatten(t, x, x_rows, t.Rank(x) - 1), matrix});
  if (y_rows == t.Rank(y) - 1) return t.SetOutput("Out", product);
  std::vector<ScalarArg> shape(x_rows, 0);
  for (int axis = y_rows; axis < t.Rank(y); ++axis) shape.emplace_back(DimOf(t, y, axis));
  t.Emit(phi::ReshapeAttrs{}, {product, IntArrayArg(shape)});
}

// To a matrix, whose rows are the axes before `axis`.
void FlattenToMatrix(Translator& t) {
  Value x = t.Input("X");
  int axis = t.Attribute("axis", 1);
  if (axis < 0 || axis > t.Rank(x)) {
    return t.Fail(Invalid("axis ", axis, " is out of range for rank ", t.Rank(x)));
  }
  if (axis == t.Rank(x)) x = t.Apply(phi::UnsqueezeAttrs{}, {x, IntArrayArg(Ints{axis})});
  if (axis == 0) x = t.Apply(phi::UnsqueezeAttrs{}, {x, IntArrayArg(Ints{axis++})});
  t.SetOutput("Out", Flatten(t, Flatten(t, x, axis, t.Rank(x) - 1), 0, axis - 1));
}

// Unlike elsewhere, the list comes before the single tensor.
void Reshape(Translator& t) {
  const Value whole = t.OptionalInput("Shape");
  const IntArrayArg listed = t.IntArray({.list_slot = "ShapeTensor", .attribute = "shape"});
  const bool use_whole = whole && t.op().Inputs("ShapeTensor").empty();
  t.Emit(phi::ReshapeAttrs{}, {t.Input("X"), use_whole ? IntArrayArg(whole) : listed});
}

void Split(Translator& t) {
  std::vector<ir::Argument> arguments = t.Operands(phi::SplitAttrs::Def());
  const int num = t.Attribute("num", 0);
  if (num <= 0) return t.Emit(phi::SplitAttrs{}, std::move(arguments));
  t.Emit(phi::SplitWithNumAttrs{.num = num}, {arguments[0], arguments[2]});
}

void TrilTriu(Translator& t) {
  t.Emit(t.Attribute("lower", true) ? phi::TrilAttrs::Def() : phi::TriuAttrs::Def(),
         {t.Input("X")});
}

template <typename Attrs>
void ArgExtreme(Translator& t) {
  t.Emit(Attrs{.keepdims = t.Attribute("keepdims", false),
               .flatten = t.Attribute("flatten", false),
               .dtype = t.DTypeAttribute("dtype", DType::kInt64)},
         t.Operands(Attrs::Def()));
}

template <typename Attrs>
void Reduce(Translator& t) {
  const Ints axes = t.Attribute("reduce_all", false) ? Ints() : t.Attribute<Ints>("dim", {0});
  t.Emit(Attrs{.axis = axes, .keepdim = t.Attribute("keep_dim", false)}, {t.Input("X")});
}

void Range(Translator& t) {
  const Value start = t.Input("Start");
  if (start) {
    t.Emit(phi::ArangeAttrs{.dtype = start.meta().dtype}, {start, t.Input("End"), t.Input("Step")});
  }
}

void RepeatInterleave(Translator& t) {
  const int axis = t.Attribute("dim", 0);
  if (const Value repeats = t.OptionalInput("RepeatsTensor")) {
    return t.Emit(phi::RepeatInterleaveWithTensorIndexAttrs{.axis = axis}, {t.Input("X"), repeats});
  }
  t.Emit(phi::RepeatInterleaveAttrs{.repeats = t.Attribute("Repeats", 0), .axis = axis},
         {t.Input("X")});
}

std::optional<int64_t> LiteralAt(const IntArrayArg& list, size_t i) {
  if (i >= list.elements.size()) return std::nullopt;
  const auto* number = std::get_if<Scalar>(&list.elements[i].held);
  return number == nullptr ? std::nullopt : std::optional(number->as<int64_t>());
}

// Unlike in Python, going backward an end of -1 is before the first element. And -1:0 is the last
// element, if the axis is dropped.
void StridedSlice(Translator& t) {
  const Ints axes = t.Attribute<Ints>("axes", {});
  const Ints dropped = t.Attribute<Ints>("decrease_axis", {});
  const IntArrayArg starts = t.IntArray({"StartsTensor", "StartsTensorList", "starts"});
  const IntArrayArg strides = t.IntArray({"StridesTensor", "StridesTensorList", "strides"});
  IntArrayArg ends = t.IntArray({"EndsTensor", "EndsTensorList", "ends"});
  for (size_t i = 0; i < axes.size(); ++i) {
    const std::optional<int64_t> stride = LiteralAt(strides, i);
    const std::optional<int64_t> end = LiteralAt(ends, i);
    if (stride > 0) {
      if (LiteralAt(starts, i) == -1 && end == 0 && std::ranges::count(dropped, axes[i]) > 0) {
        ends.elements[i] = std::numeric_limits<int64_t>::max();
      }
    } else if (stride && end == -1) {
      ends.elements[i] = -std::numeric_limits<int64_t>::max();
    } else if (end.value_or(-1) == -1) {
      return t.Fail(
          Unsupported("a stride that may be negative needs a stride and an end that are known"));
    }
  }
  const Value slice =
      t.Apply(phi::StridedSliceAttrs{.axes = axes}, {t.Input("Input"), starts, ends, strides});
  if (dropped.empty()) return t.SetOutput("Out", slice);
  t.Emit(phi::SqueezeAttrs{}, {slice, IntArrayArg(dropped)});
}

// str_value has the digits that the float32 `value` lacks.
Scalar FillValue(Translator& t, DType dtype) {
  const std::string text = t.Attribute<std::string>("str_value", "");
  if (text.empty()) return t.Attribute<Scalar>("value", 0);
  if (int64_t whole = 0; !IsFloat(dtype) && absl::SimpleAtoi(text, &whole)) return whole;
  if (double real = 0; absl::SimpleAtod(text, &real)) return real;
  if (bool flag = false; absl::SimpleAtob(text, &flag)) return flag;
  t.Fail(Invalid("attribute 'str_value' must be a number, but is '", text, "'"));
  return {};
}

void Fill(Translator& t, const IntArrayArg& shape, DType dtype) {
  Value value = t.OptionalInput("ValueTensor");
  const auto is_number = [](const ScalarArg& dim) {
    return std::holds_alternative<Scalar>(dim.held);
  };
  if (!value) {
    phi::FullAttrs full{.value = FillValue(t, dtype), .dtype = dtype};
    if (!shape.whole && std::ranges::all_of(shape.elements, is_number)) {
      for (const ScalarArg& dim : shape.elements) {
        full.shape.push_back(std::get<Scalar>(dim.held).as<int64_t>());
      }
      return t.Emit(full, {});
    }
    full.shape = {1};
    value = t.Apply(full, {});
  }
  t.Emit(phi::FullWithTensorAttrs{.dtype = dtype}, {value, shape});
}

void FillConstant(Translator& t) {
  Fill(t, t.IntArray({"ShapeTensor", "ShapeTensorList", "shape"}),
       t.DTypeAttribute("dtype", DType::kFloat32));
}

void FillWithBatchSize(Translator& t) {
  const Value input = t.Input("Input");
  const Ints dims = t.Attribute<Ints>("shape", {});
  const int from = t.Attribute("input_dim_idx", 0);
  const int to = t.Attribute("output_dim_idx", 0);
  if (from < 0 || from >= t.Rank(input) || to < 0 || to >= std::ssize(dims)) {
    return t.Fail(Invalid("cannot copy dim ", from, " of an input of rank ", t.Rank(input),
                          " to dim ", to, " of a shape of rank ", dims.size()));
  }
  IntArrayArg shape(dims);
  shape.elements[to] = DimOf(t, input, from);
  Fill(t, shape, t.DTypeAttribute("dtype", DType::kFloat32));
}

void FillLike(Translator& t) {
  const Value x = t.Input("X");
  if (x) Fill(t, t.Apply(phi::Shape64Attrs{}, {x}), t.DTypeAttribute("dtype", x.meta().dtype));
}

// There is a list for each dtype, and since Paddle 2.5 one for any.
std::vector<Scalar> ListedValues(Translator& t) {
  for (const std::string_view name : {"values", "fp32_values", "fp64_values", "fp16_values",
                                      "int32_values", "int64_values", "bool_values"}) {
    auto values = t.Attribute<std::vector<Scalar>>(name, {});
    if (!values.empty()) return values;
  }
  return {};
}

void AssignValue(Translator& t) {
  t.Emit(phi::AssignValueAttrs{.shape = t.Attribute<Ints>("shape", {}),
                               .dtype = t.DTypeAttribute("dtype", DType::kFloat32),
                               .values = ListedValues(t)},
         {});
}

void SetValue(Translator& t) {
  const Value x = t.Input("Input");
  const Ints axes = t.Attribute<Ints>("axes", {});
  const Ints decrease_axes = t.Attribute<Ints>("decrease_axes", {});
  const Ints none_axes = t.Attribute<Ints>("none_axes", {});
  const IntArrayArg starts = t.IntArray({.list_slot = "StartsTensorList", .attribute = "starts"});
  const IntArrayArg ends = t.IntArray({.list_slot = "EndsTensorList", .attribute = "ends"});
  IntArrayArg steps = t.IntArray({.list_slot = "StepsTensorList", .attribute = "steps"});
  if (!steps.whole && steps.elements.empty()) steps = Ints(axes.size(), 1);

  if (const Value values = t.OptionalInput("ValueTensor")) {
    return t.Emit(
        phi::SetValueWithTensorAttrs{
            .axes = axes, .decrease_axes = decrease_axes, .none_axes = none_axes},
        {x, values, starts, ends, steps});
  }
  t.Emit(phi::SetValueAttrs{.axes = axes,
                            .decrease_axes = decrease_axes,
                            .none_axes = none_axes,
                            .shape = t.Attribute<Ints>("shape", {}),
                            .values = ListedValues(t)},
         {x, starts, ends, steps});
}

constexpr auto kCompositions = std::to_array<std::pair<std::string_view, Composition>>({
    {"arg_max", ArgExtreme<phi::ArgmaxAttrs>},
    {"arg_min", ArgExtreme<phi::ArgminAttrs>},
    {"assign_value", AssignValue},
    {"fill_any_like", FillLike},
    {"fill_constant", FillConstant},
    {"fill_constant_batch_size_like", FillWithBatchSize},
    {"fill_zeros_like", FillLike},
    {"flatten", FlattenToMatrix},
    {"flatten2", FlattenToMatrix},
    {"hard_swish", HardSwish},
    {"increment", Increment},
    {"matmul", Matmul},
    {"mul", Mul},
    {"multiclass_nms", TranslateOldNms},
    {"multiclass_nms2", TranslateOldNms},
    {"range", Range},
    {"reduce_all", Reduce<phi::AllAttrs>},
    {"reduce_amax", Reduce<phi::AmaxAttrs>},
    {"reduce_amin", Reduce<phi::AminAttrs>},
    {"reduce_any", Reduce<phi::AnyAttrs>},
    {"relu6", Relu6},
    {"repeat_interleave", RepeatInterleave},
    {"reshape", Reshape},
    {"reshape2", Reshape},
    {"set_value", SetValue},
    {"split", Split},
    {"strided_slice", StridedSlice},
    {"sum", AddAll},
    {"swish", Swish},
    {"tril_triu", TrilTriu},
});

}  // namespace

Composition FindComposition(std::string_view legacy_name) {
  for (const auto& [name, composition] : kCompositions) {
    if (name == legacy_name) return composition;
  }
  return nullptr;
}

}  // namespace proa::formats
