#include "proa/frontend/python/bindings/op_arguments.h"

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/python/bindings/dtype_object.h"
#include "proa/frontend/python/bindings/elements.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/tensor_object.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_math.h"
#include "proa/phi/ops/support/literal.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::proa::phi::DType;

// One argument of a call.
struct Argument {
  [[noreturn]] void Refuse(std::string_view wanted, nb::handle given) const {
    RaiseWrongType(absl::StrCat(op.name, ": '", name, "'"), wanted, given);
  }

  // As a tuple, which nothing can change while it is read.
  nb::tuple Members(std::string_view wanted) const {
    PyObject* object = value.ptr();
    if (!PyTuple_Check(object) && !PyList_Check(object) &&
        (PySequence_Check(object) == 0 || PyUnicode_Check(object) || PyBytes_Check(object))) {
      Refuse(wanted, value);
    }
    return nb::steal<nb::tuple>(Owned(PySequence_Tuple(object)).release());
  }

  const phi::OpDef& op;
  std::string_view name;
  nb::handle value;
};

std::string_view Text(nb::handle string) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

bool HasFraction(const phi::Scalar& number) {
  const auto value = number.as<double>();
  return value != std::trunc(value);
}

// As in Paddle, sizes and positions that were computed in floats are truncated.
phi::Operand AsIntegers(const phi::Operand& x) {
  return IsFloat(x.dtype()) ? math::Cast(x, {.dtype = DType::kInt64}) : x;
}

class InputParser {
 public:
  explicit InputParser(const phi::OpDef& def) : def_(def), inputs_(def.inputs.size()) {}

  void Parse(size_t index, nb::handle value) {
    const phi::OperandDef& input = def_.inputs[index];
    phi::OperandList& list = inputs_[index];
    const Argument argument{def_, input.name, value};
    if (value.is_none()) {
      if (input.kind == phi::OperandKind::kIntArray && !input.optional) list.push_back(Ints({}));
    } else if (input.kind == phi::OperandKind::kTensorList) {
      if (IsTensor(value)) argument.Refuse("a list of Tensors", value);
      for (const nb::handle member : argument.Members("a list of Tensors")) {
        if (!IsTensor(member)) argument.Refuse("made of Tensors", member);
        list.push_back(OperandOf(member));
      }
    } else if (IsTensor(value)) {
      list.push_back(OperandOf(value));
      if (input.kind == phi::OperandKind::kIntArray) list.back() = AsIntegers(list.back());
    } else if (input.kind == phi::OperandKind::kTensor) {
      argument.Refuse("a Tensor", value);
    } else if (input.kind == phi::OperandKind::kScalar) {
      list.push_back(Scalar(input, argument));
    } else {
      ParseInts(argument, list);
    }
  }

  phi::OperandLists inputs() && { return std::move(inputs_); }

 private:
  const phi::Operand* first() const { return inputs_[0].empty() ? nullptr : inputs_[0].data(); }

  phi::Operand Constant(const phi::TensorView& value) const {
    if (eager::CurrentTracer() == nullptr &&
        (first() == nullptr || eager::AsVariable(*first()) != nullptr)) {
      // It is on the path of most eager calls, and this way takes one allocation.
      return phi::Operand(
          std::make_shared<eager::Variable>(eager::Array::CopyOf(value), /*literal=*/true));
    }
    return (first() != nullptr ? first()->emitter() : eager::Dispatcher())
        .Constant(OrThrow(phi::Tensor::CopyOf(value)));
  }

  phi::Operand Ints(absl::Span<const int64_t> values) const {
    const int64_t count = std::ssize(values);
    return Constant({const_cast<int64_t*>(values.data()), {&count, 1}, DType::kInt64});
  }

  phi::Operand Scalar(const phi::OperandDef& input, const Argument& argument) const {
    const std::optional<phi::Scalar> scalar = AsScalar(argument.value);
    if (!scalar) argument.Refuse("a real number or a Tensor", argument.value);
    if (IsInteger(input.literal_dtype) && HasFraction(*scalar)) {
      argument.Refuse("an integer or a Tensor", argument.value);
    }
    const absl::StatusOr<DType> dtype =
        LiteralDType(input, first() != nullptr ? first()->dtype() : DType::kUndefined, *scalar);
    if (!dtype.ok()) throw Error(WithContext(dtype.status(), def_.name));
    alignas(16) std::array<std::byte, 16> element{};
    VisitDType(*dtype, [&]<typename T>() {
      std::construct_at(reinterpret_cast<T*>(element.data()), scalar->as<T>());
    });
    const int64_t count = 1;
    return Constant({element.data(), {&count, 1}, *dtype});
  }

  static int64_t Whole(const Argument& argument, nb::handle value) {
    const std::optional<phi::Scalar> scalar = AsScalar(value);
    if (scalar && std::holds_alternative<int64_t>(scalar->value())) return scalar->as<int64_t>();
    int64_t whole = 0;
    if (!scalar || !FromAttribute(*scalar, whole).ok()) argument.Refuse("made of integers", value);
    return whole;
  }

  void ParseInts(const Argument& argument, phi::OperandList& list) const {
    PyObject* value = argument.value.ptr();
    if (!PyList_Check(value) && !PyTuple_Check(value) && AsScalar(value)) {
      return list.push_back(Ints({Whole(argument, value)}));
    }
    phi::Shape run;
    for (const nb::handle member : argument.Members("integers or a Tensor")) {
      if (!IsTensor(member)) {
        run.push_back(Whole(argument, member));
        continue;
      }
      if (!run.empty()) list.push_back(Ints(std::exchange(run, {})));
      list.push_back(AsIntegers(OperandOf(member)));
    }
    if (!run.empty() || list.empty()) list.push_back(Ints(run));
  }

  const phi::OpDef& def_;
  phi::OperandLists inputs_;
};

// As in Paddle, an eager tensor of one element stands for its value.
phi::Scalar ParseNumber(const Argument& argument, nb::handle value) {
  if (const std::optional<phi::Scalar> scalar = AsScalar(value)) return *scalar;
  if (IsTensor(value)) {
    const phi::Tensor elements = eager::Read(phi::Operand(OperandOf(value)));
    if (elements.numel() == 1 && !IsComplex(elements.dtype())) return elements.view().ScalarAt(0);
  }
  argument.Refuse(value.is(argument.value) ? "a real number" : "made of real numbers", value);
}

phi::Attribute ParseAttribute(const Argument& argument, std::string_view type) {
  if (type.ends_with("[]")) {
    const nb::tuple members = argument.Members("a sequence of numbers");
    std::vector<phi::Scalar> numbers;
    numbers.reserve(members.size());
    for (const nb::handle member : members) numbers.push_back(ParseNumber(argument, member));
    return numbers;
  }
  const nb::handle value = argument.value;
  if (type == "dtype") {
    if (value.is_none()) return DType::kUndefined;
    if (const std::optional<DType> dtype = AsDType(value)) return *dtype;
    if (!PyUnicode_Check(value.ptr())) argument.Refuse("a dtype", value);
    throw Error(Invalid(argument.op.name, ": there is no dtype '", Text(value), "'"));
  }
  if (type == "str") {
    if (!PyUnicode_Check(value.ptr())) argument.Refuse("a string", value);
    return std::string(Text(value));
  }
  if (type == "tensor") {
    const phi::Operand tensor = IsTensor(value) ? OperandOf(value) : FromNumpy(value);
    return OrThrow(phi::Tensor::CopyOf(eager::Read(tensor).view()));
  }
  const phi::Scalar number = ParseNumber(argument, value);
  if ((type == "i32" || type == "i64") && HasFraction(number)) argument.Refuse("an integer", value);
  return number;
}

}  // namespace

phi::OperandLists ParseInputs(const phi::OpDef& def, absl::Span<PyObject* const> arguments) {
  if (arguments.size() > def.inputs.size()) {
    throw nb::type_error(
        absl::StrCat(def.name, ": takes ", def.inputs.size(), " inputs, but has ", arguments.size())
            .c_str());
  }
  InputParser parser(def);
  for (size_t i = 0; i < def.inputs.size(); ++i) {
    parser.Parse(i, i < arguments.size() ? arguments[i] : Py_None);
  }
  return std::move(parser).inputs();
}

phi::Op ParseAttributes(const phi::OpDef& def, PyObject* names, PyObject* const* values) {
  absl::InlinedVector<std::pair<std::string_view, phi::Attribute>, 8> attributes;
  for (Py_ssize_t i = 0; names != nullptr && i < PyTuple_GET_SIZE(names); ++i) {
    const std::string_view name = Text(PyTuple_GET_ITEM(names, i));
    const phi::AttributeDef* attribute = def.FindAttribute(name);
    if (attribute == nullptr) {
      throw nb::type_error(absl::StrCat(def.name, ": has no attribute '", name, "'").c_str());
    }
    attributes.emplace_back(name, ParseAttribute({def, name, values[i]}, attribute->type));
  }
  absl::StatusOr<phi::Op> op = phi::Op::Create(def, attributes);
  if (!op.ok()) throw Error(WithContext(op.status(), def.name));
  return *std::move(op);
}

}  // namespace proa::python
