#include "proa/phi/testing/run_op.h"

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>

#include "absl/base/no_destructor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/support/evaluator.h"
#include "proa/phi/testing/substitute.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {
namespace {

std::string DimsText(const Dims& dims) {
  return absl::StrJoin(dims, ",", [](std::string* out, Dim dim) {
    *out += dim.is_symbol() && dim.symbol() >= 'a' && dim.symbol() <= 'z'
                ? std::string(1, static_cast<char>(dim.symbol()))
                : absl::StrCat(dim);
  });
}

std::string Text(Operands<TensorInfo> operands) {
  std::vector<std::string> parts;
  for (int i = 0; i < operands.size(); ++i) {
    parts.push_back(
        absl::StrJoin(operands.list(i), "+", [](std::string* out, const TensorInfo& info) {
          absl::StrAppend(out, ShortName(info.meta.dtype), "[",
                          info.meta.ranked ? DimsText(info.meta.dims) : "*", "]");
          if (info.contents) absl::StrAppend(out, "{", DimsText(*info.contents), "}");
        }));
    if (parts.back().empty()) parts.back() = "_";
  }
  return absl::StrJoin(parts, " ");
}

// A letter's code is its id, in a table of this file's own.
Dim Letter(char letter) {
  static absl::NoDestructor<SymbolTable> table;
  static const uint64_t kTable = table->NewSymbol().table();
  return Dim::Symbol(letter, kTable);
}

Dims ParseDims(std::string_view text) {
  Dims dims;
  for (const std::string_view word : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    if (word == "?") {
      dims.push_back(Dim::Unknown());
    } else {
      dims.push_back(absl::ascii_isalpha(word[0]) ? Letter(word[0])
                                                  : std::stoll(std::string(word)));
    }
  }
  return dims;
}

TensorInfo ParseInfo(std::string_view text) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, absl::ByAnyChar("[]{}"));
  const std::optional<DType> dtype = ParseDType(parts[0]);
  if (!dtype || parts.size() < 3) throw std::invalid_argument(absl::StrCat("bad type ", text));
  TensorInfo info{parts[1] == "*" ? TensorMeta::Unranked(*dtype)
                                  : TensorMeta(*dtype, ParseDims(parts[1]))};
  if (parts.size() > 3) info.contents = ParseDims(parts[3]);
  return info;
}

// Hides facts at random, and checks what a rule says in symbols against the numbers behind them.
class Blur {
 public:
  explicit Blur(uint32_t seed) : bits_(seed) {}

  TensorInfo operator()(TensorInfo info, bool keep_count) {
    if (info.contents && bits_() % 3 != 0) {
      Hide(*info.contents);
      return info;
    }
    info.contents.reset();
    if (keep_count) return info;
    if (bits_() % 5 == 0) return {TensorMeta::Unranked(info.meta.dtype)};
    Hide(info.meta.dims);
    return info;
  }

  bool Agrees(const TensorInfo& said, const Tensor& tensor) const {
    const TensorInfo real = tensor.view().info();
    return said.meta.dtype == real.meta.dtype &&
           (!said.meta.ranked || Agrees(said.meta.dims, real.meta.dims)) &&
           (!said.contents || (real.contents && Agrees(*said.contents, *real.contents)));
  }

 private:
  // Equal numbers get equal symbols. A variable is a size, so -1 becomes an expression.
  void Hide(Dims& dims) {
    for (Dim& dim : dims) {
      const int64_t number = dim.number();
      if (bits_() % 2 != 0 || number < -1 || number > kMaxIntArray * kMaxIntArray) continue;
      dim = number < 0 ? Variable(0) - 1 : Variable(number);
    }
  }

  Dim Variable(int64_t value) {
    const size_t index = std::ranges::find(values_, value) - values_.begin();
    if (index == values_.size()) {
      values_.push_back(value);
      variables_.push_back(table_.NewSymbol());
    }
    return variables_[index];
  }

  bool Agrees(const Dims& said, const Dims& real) const {
    return std::ranges::equal(
        said, real, [&](Dim a, Dim b) { return a.is_unknown() || Substitute(a, values_) == b; });
  }

  std::mt19937 bits_;
  SymbolTable table_;
  std::vector<int64_t> values_;
  Dims variables_;
};

void CheckRule(const Op& op, const TensorLists& inputs, const TensorLists& outputs) {
  std::vector<Tensor> real;
  bool gives_list = false;
  for (size_t i = 0; i < outputs.size(); ++i) {
    real.insert(real.end(), outputs[i].begin(), outputs[i].end());
    gives_list |= op.def().outputs[i].kind == OperandKind::kTensorList;
  }
  for (uint32_t seed = 0; seed < 24; ++seed) {
    Blur blur(seed);
    Arity arity;
    std::vector<TensorInfo> infos;
    for (size_t i = 0; i < op.def().inputs.size(); ++i) {
      arity.Append(i < inputs.size() ? inputs[i].size() : 0);
      for (int j = 0; j < arity.count(static_cast<int>(i)); ++j) {
        const TensorInfo info = inputs[i][j].view().info();
        infos.push_back(seed == 0 ? info
                                  : blur(info, gives_list && op.def().inputs[i].decides_shape));
      }
    }
    const Operands<TensorInfo> operands(arity, infos.data());
    const absl::StatusOr<OutputInfos> said = InferOutputs(op, operands);
    // The length of a list has to be known in advance, as may a rank that a decomposition needs.
    if ((gives_list || op.def().has(Trait::kComposite)) && absl::IsUnimplemented(said.status()))
      continue;
    ASSERT_TRUE(said.ok()) << op.name() << " refuses " << Text(operands) << ": " << said.status();
    ASSERT_TRUE(std::ranges::equal(said->flat, real,
                                   [&](const auto& a, const auto& b) { return blur.Agrees(a, b); }))
        << op.name() << " infers " << Text(said->view()) << " from " << Text(operands);
  }
}

}  // namespace

TensorLists ToLists(const std::vector<TestOperand>& operands) {
  TensorLists lists;
  for (const TestOperand& operand : operands) lists.push_back(operand.tensors);
  return lists;
}

OpRunner::OpRunner(void (*register_kernels)(KernelRegistry&)) {
  register_kernels(kernels_);
  reference::RegisterKernels(with_parts_);
  register_kernels(with_parts_);
}

absl::StatusOr<TensorLists> OpRunner::All(const Op& op,
                                          const std::vector<TestOperand>& inputs) const {
  const TensorLists lists = ToLists(inputs);
  const KernelRegistry& kernels = op.def().has(Trait::kComposite) ? with_parts_ : kernels_;
  PROA_ASSIGN_OR_RETURN(TensorLists outputs, EvaluateOrDecompose(kernels, op, lists));
  CheckRule(op, lists, outputs);
  // Most runs leave the optional outputs out.
  PROA_ASSIGN_OR_RETURN(const TensorLists fewer,
                        EvaluateOrDecompose(kernels, op, lists, {.optional_outputs = false}));
  EXPECT_TRUE(op.def().has(Trait::kEffect) || op.def().outputs[0].optional ||
              fewer[0] == outputs[0]);
  return outputs;
}

Tensor OpRunner::operator()(const Op& op, const std::vector<TestOperand>& inputs) const {
  return Ok(All(op, inputs)).at(0).at(0);
}

std::string OpRunner::Error(const Op& op, const std::vector<TestOperand>& inputs) const {
  return ErrorOf(All(op, inputs));
}

std::string InferText(const Op& op, std::string_view inputs) {
  Arity arity;
  std::vector<TensorInfo> infos;
  for (const std::string_view operand : absl::StrSplit(inputs, ' ', absl::SkipEmpty())) {
    const size_t before = infos.size();
    for (const std::string_view member : absl::StrSplit(operand, '+')) {
      if (member != "_") infos.push_back(ParseInfo(member));
    }
    arity.Append(infos.size() - before);
  }
  while (arity.size() < std::ssize(op.def().inputs)) arity.Append(0);
  const absl::StatusOr<OutputInfos> outputs = InferOutputs(op, {arity, infos.data()});
  return outputs.ok() ? Text(outputs->view()) : ErrorOf(outputs);
}

}  // namespace proa::phi
