#include "proa/tools/fuzz/random_op.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/kernels/reference/support/store.h"

namespace proa::fuzz {
namespace {

using phi::DType;
using phi::OperandKind;
using phi::Scalar;
using phi::Shape;
using phi::Tensor;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kTries = 400;
constexpr int64_t kMaxElements = 1000;

constexpr auto kWords = std::to_array<std::string_view>(
    {"NCHW",      "NHWC",       "NCDHW",    "NDHWC",    "max",      "avg",
     "SAME",      "VALID",      "EXPLICIT", "constant", "reflect",  "replicate",
     "circular",  "none",       "sum",      "mean",     "all",      "channel",
     "add",       "mul",        "assign",   "nearest",  "bilinear", "zeros",
     "border",    "reflection", "ortho",    "forward",  "backward", "upscale_in_train",
     "ij,jk->ik", "...i,...i",  "ii->i",    "LSTM",     "GRU"});

constexpr auto kChains = std::to_array<std::string_view>(
    {"add $0 $1; relu $2", "tanh $0", "affine $0 2 100; to_uint8 $1", "add $0 $1; to_bfloat16 $2"});

Scalar Integer(Dice& dice, bool wild) {
  if (wild && dice.OneIn(6)) return dice.Extreme();
  return dice.From({0, 0, 1, 1, 1, 2, 2, 3, -1, -1, -2});
}

Scalar Real(Dice& dice, bool wild) {
  if (wild && dice.OneIn(6))
    return dice.From<double>({NAN, kInfinity, -kInfinity, 1e30, -3e9, 1e-40});
  return dice.From<double>({0, 0.25, 0.5, 1, 2, 3, -1, -0.5});
}

DType AnyDType(Dice& dice) {
  return static_cast<DType>(dice.Below(static_cast<int>(DType::kUndefined)));
}

DType UsualDType(Dice& dice) {
  return dice.OneIn(6) ? dice.From({DType::kFloat16, DType::kBFloat16}) : DType::kFloat32;
}

// Operands often have to agree, so each choice tends to repeat an earlier one.
class Operands {
 public:
  Operands(Dice& dice, bool wild)
      : dice_(dice),
        wild_(wild),
        dtype_(dice.OneIn(4) ? AnyDType(dice) : UsualDType(dice)),
        count_(dice.From({1, 1, 2, 2, 2, 3, 4})),
        shapes_{NewShape(dice.From({0, 1, 2, 2, 3, 4, 4, 4, 5}))} {}

  phi::Attribute Attribute(std::string_view type) {
    if (type == "bool") return Scalar(dice_.OneIn(2));
    if (type == "ConvStage[]") return std::vector<phi::Record>(dice_.Below(3));
    if (type == "Chain" && !dice_.OneIn(8)) return std::string(dice_.From(kChains));
    if (type == "str" || type == "Chain") return std::string(dice_.From(kWords));
    if (type == "dtype") return dice_.OneIn(2) ? DType::kFloat32 : AnyDType(dice_);
    const auto number = type.starts_with('i') ? Integer : Real;
    if (!type.ends_with("[]")) return number(dice_, wild_);
    std::vector<Scalar> list(Count());
    for (Scalar& each : list) each = number(dice_, wild_);
    return list;
  }

  std::vector<Tensor> Input(const phi::OperandDef& def) {
    if (def.optional && dice_.OneIn(2)) return {};
    if (def.kind == OperandKind::kIntArray) return {Literal(DType::kInt64, Count())};
    if (def.kind == OperandKind::kScalar) return {Literal(def.literal_dtype, 1)};
    std::vector<Tensor> list(def.kind == OperandKind::kTensorList ? 1 + dice_.Below(3) : 1);
    for (Tensor& tensor : list) {
      const bool is_first = shapes_.size() == 1;
      shapes_.push_back(is_first ? shapes_[0] : RelatedShape());
      const DType other =
          dice_.From({DType::kInt64, DType::kInt64, DType::kInt32, DType::kBool, DType::kFloat32});
      tensor = *Tensor::Allocate(dice_.OneIn(is_first ? 8 : 3) ? other : dtype_, shapes_.back());
    }
    return list;
  }

 private:
  int64_t Count() { return dice_.OneIn(3) ? dice_.Below(9) : count_; }
  int64_t Size() { return dice_.From({0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 17}); }

  Shape NewShape(size_t rank) {
    Shape shape(rank);
    for (int64_t& size : shape) size = Size();
    return Bounded(shape);
  }

  static Shape Bounded(Shape shape) {
    while (phi::Product(shape) > kMaxElements) *std::ranges::max_element(shape) /= 2;
    return shape;
  }

  Shape RelatedShape() {
    Shape shape = dice_.OneIn(2) ? shapes_.back() : dice_.From(shapes_);
    if (dice_.OneIn(2)) return shape;
    if (shape.empty() || dice_.OneIn(5)) return NewShape(dice_.Below(5));
    if (dice_.OneIn(3)) return {dice_.From(shape)};
    if (dice_.OneIn(4)) shape.erase(shape.begin() + dice_.Below(shape.size()));
    for (int64_t& size : shape) {
      if (dice_.OneIn(3))
        size = dice_.OneIn(2) ? dice_.From(shapes_[0].empty() ? shape : shapes_[0]) : Size();
    }
    return Bounded(shape);
  }

  Tensor Literal(DType dtype, int64_t count) {
    const Tensor tensor = *Tensor::Allocate(dtype, {count});
    for (int64_t i = 0; i < count; ++i) {
      phi::reference::Store((IsInteger(dtype) ? Integer : Real)(dice_, wild_), tensor.view(), i);
    }
    return tensor;
  }

  Dice& dice_;
  bool wild_;
  DType dtype_;
  int64_t count_;
  std::vector<Shape> shapes_;
};

bool IsLiteral(const phi::OperandDef& def) {
  return def.kind == OperandKind::kIntArray || def.kind == OperandKind::kScalar;
}

struct Call {
  phi::Op op;
  std::vector<std::vector<Tensor>> inputs;
};

using Attributes = std::vector<std::pair<std::string_view, phi::Attribute>>;

// Gives the first two inputs the dtypes of a narrow product. Nearly all else is float32.
void MakeNarrow(Dice& dice, DType dtype, std::vector<std::vector<Tensor>>& inputs,
                Attributes& attributes) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DType factor = i == 1 && dtype == DType::kUint8 ? DType::kInt8 : dtype;
    for (Tensor& tensor : inputs[i]) {
      tensor = *Tensor::Allocate(i < 2 || dice.OneIn(4) ? factor : DType::kFloat32, tensor.shape());
    }
  }
  if (dtype != DType::kUint8 || inputs[0][0].rank() == 0 || inputs[1][0].rank() == 0) return;
  std::vector<Scalar> points(dice.From(inputs[0][0].shape()));
  for (Scalar& point : points) point = dice.Below(256);
  std::vector<Scalar> scales(dice.From(inputs[1][0].shape()));
  for (Scalar& scale : scales) scale = dice.From({0x1p-10, -0x1p-12, 0.0});
  std::erase_if(attributes, [](const auto& attribute) {
    return attribute.first == "zero_points" || attribute.first == "filter_scales";
  });
  attributes.insert(attributes.end(), {{"zero_points", points}, {"filter_scales", scales}});
}

// With a defined `factors`, the op is a product of those.
std::optional<Call> TryCall(Dice& dice, const phi::OpDef& def, bool wild, DType factors) {
  Operands operands(dice, wild);
  Attributes attributes;
  for (const phi::AttributeDef& attribute : def.attributes) {
    if (!attribute.required && !dice.OneIn(3)) continue;
    attributes.emplace_back(attribute.name, operands.Attribute(attribute.type));
  }
  std::vector<std::vector<Tensor>> inputs;
  for (const phi::OperandDef& input : def.inputs) inputs.push_back(operands.Input(input));
  if (factors != DType::kUndefined) MakeNarrow(dice, factors, inputs, attributes);
  const absl::StatusOr<phi::Op> op = phi::Op::Create(def, attributes);
  if (!op.ok()) return std::nullopt;
  Call call{*op, inputs};
  phi::Arity arity;
  std::vector<phi::TensorInfo> infos;
  for (size_t i = 0; i < def.inputs.size(); ++i) {
    arity.Append(inputs[i].size());
    for (const Tensor& tensor : inputs[i]) {
      infos.push_back(IsLiteral(def.inputs[i]) ? tensor.view().info()
                                               : phi::TensorInfo{tensor.meta()});
    }
  }
  if (!InferOutputs(*op, {arity, infos.data()}).ok()) return std::nullopt;
  for (size_t i = 0; i < def.inputs.size(); ++i) {
    if (IsLiteral(def.inputs[i])) continue;
    // An infinite weight over the padding gives NaN only in a kernel that multiplies the zeros.
    const Elements tame = def.inputs[i].name == "filter" ? Elements::kFinite : Elements::kSmall;
    for (const Tensor& tensor : call.inputs[i])
      FillAtRandom(dice, tensor, wild ? Elements::kAny : tame);
  }
  for (int i = 0; i < 2 && factors == DType::kUint8; ++i) {
    std::generate_n(inputs[i][0].raw(), inputs[i][0].bytes(),
                    [&] { return static_cast<std::byte>(dice.Below(256)); });
  }
  return call;
}

ir::Value Declare(Dice& dice, const Tensor& tensor, bool is_input, ir::Builder& builder,
                  std::vector<Tensor>& inputs) {
  auto& parameters = builder.program().parameters();
  const std::string name = absl::StrCat("v", inputs.size() + parameters.size());
  phi::TensorMeta meta = tensor.meta();
  if (!is_input) {
    parameters[name] = tensor;
    return ir::ParameterOp::Build(builder, name, meta)->out();
  }
  for (phi::Dim& dim : meta.dims) {
    if (dice.OneIn(4)) dim = phi::Dim::Unknown();
  }
  inputs.push_back(tensor);
  return ir::DataOp::Build(builder, name, meta)->out();
}

OpCase Build(Dice& dice, const Call& call, bool wild) {
  OpCase made{std::make_unique<ir::Program>()};
  ir::Builder builder(made.program->body());
  const phi::OpDef& def = call.op.def();
  std::vector<ir::Value> operands;
  for (size_t i = 0; i < def.inputs.size(); ++i) {
    std::vector<ir::Value> members;
    for (const Tensor& tensor : call.inputs[i]) {
      members.push_back(IsLiteral(def.inputs[i]) && !dice.OneIn(4)
                            ? ir::ConstantOp::Build(builder, tensor)->out()
                            : Declare(dice, tensor, i == 0 || dice.OneIn(2), builder, made.inputs));
    }
    if (def.inputs[i].kind == OperandKind::kTensorList && !members.empty()) {
      members = {ir::CombineOp::Build(builder, members)->out()};
    }
    operands.push_back(members.empty() ? ir::Value() : members[0]);
  }
  // A rule may need more than the unknown dims tell.
  const absl::StatusOr<ir::Operation*> operation = builder.Create(call.op, operands);
  if (!operation.ok()) return {};
  int fetched = 0;
  for (const ir::Value result : (*operation)->results()) {
    if (result.index() > 0 && def.outputs[result.index()].optional && !(wild && dice.OneIn(2)))
      continue;
    for (int i = 0; i < std::ssize(result.type().tensors()); ++i) {
      const ir::Value tensor =
          result.type().is_vector() ? ir::MemberOp::Build(builder, result, i)->out() : result;
      ir::FetchOp::Build(builder, tensor, absl::StrCat("out", fetched++)).IgnoreError();
    }
  }
  return made;
}

}  // namespace

void FillAtRandom(Dice& dice, const Tensor& tensor, Elements elements) {
  const bool wild = elements == Elements::kAny;
  const bool has_specials = elements != Elements::kFinite && dice.OneIn(4);
  const phi::TensorView view = tensor.view();
  const bool is_inexact = IsFloat(view.dtype) || IsComplex(view.dtype);
  for (int64_t i = 0, count = view.numel(); i < count; ++i) {
    Scalar value =
        is_inexact ? Scalar(static_cast<double>(dice.Below(33) - 16) / 8) : Scalar(dice.Below(2));
    if (has_specials && dice.OneIn(4)) {
      if (!is_inexact) value = Integer(dice, wild);
      if (is_inexact)
        value = wild ? Real(dice, wild) : dice.From<double>({NAN, kInfinity, -kInfinity});
    }
    phi::reference::Store(value, view, i);
  }
}

bool TakesNarrowFactors(const phi::OpDef& def) {
  return def.FindAttribute("zero_points") != nullptr;
}

OpCase RandomOp(Dice& dice, const phi::OpDef& def, bool wild) {
  const DType factors = TakesNarrowFactors(def)
                            ? dice.From({DType::kUndefined, DType::kUint8, DType::kBFloat16})
                            : DType::kUndefined;
  for (int i = 0; i < kTries; ++i) {
    const std::optional<Call> call = TryCall(dice, def, wild, factors);
    if (!call) continue;
    if (OpCase made = Build(dice, *call, wild); made.program != nullptr) return made;
  }
  return {};
}

}  // namespace proa::fuzz
