#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "proa/phi/ops/indexing_rules.h"
#include "proa/phi/ops/linalg_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Require;

constexpr std::string_view kEllipsis = "...";

// A character for each axis. Those that an ellipsis stands for are numbers, down to 1 for the last.
using Labels = std::string;

bool Has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

Labels EllipsisLabels(int64_t count) {
  Labels labels;
  for (; count > 0; --count) labels.push_back(static_cast<char>(count));
  return labels;
}

Labels Expanded(std::string_view text, const Labels& ellipsis) {
  const size_t at = std::min(text.find(kEllipsis), text.size());
  Labels labels(text);
  labels.erase(at, kEllipsis.size());
  Require(std::ranges::all_of(labels, absl::ascii_isalpha), "the subscripts '", text,
          "' must be letters, with at most one ellipsis");
  return at == text.size() ? labels : labels.insert(at, ellipsis);
}

struct Term {
  Dim dim(char label) const { return value.meta().dims[labels.find(label)]; }
  math::Number size(char label) const {
    return math::SizeOf(value, static_cast<int>(labels.find(label)));
  }

  // Repeats the axis of `label`, should it turn out to have size 1.
  void Stretch(char label, const math::Number& wanted) {
    if (dim(label).is_number()) return;
    math::Ints shape = math::SizesOf(value);
    shape.parts[labels.find(label)] = wanted;
    value = math::Expand(value, shape);
  }

  void TakeDiagonals() {
    for (size_t first = 0; first < labels.size();) {
      const char label = labels[first];
      const size_t second = labels.find(label, first + 1);
      if (second == Labels::npos) {
        ++first;
        continue;
      }
      Dims square = value.meta().dims;
      square[second] = dim(label);
      composite::RequireShape(value, "x", square);
      value = math::Diagonal(
          value, {.axis1 = static_cast<int32_t>(first), .axis2 = static_cast<int32_t>(second)});
      labels.erase(second, 1).erase(first, 1).push_back(label);
    }
  }

  void SumAllBut(const Labels& kept) {
    std::vector<int64_t> axes;
    for (int64_t i = 0; i < std::ssize(labels); ++i) {
      if (!Has(kept, labels[i])) axes.push_back(i);
    }
    if (axes.empty()) return;
    value = math::Sum(value, axes, {.dtype = value.dtype()});
    std::erase_if(labels, [&](char label) { return !Has(kept, label); });
  }

  Operand InOrder(const Labels& order) const {
    if (order == labels) return value;
    std::vector<int64_t> perm;
    for (const char label : order) perm.push_back(static_cast<int64_t>(labels.find(label)));
    return math::Transpose(value, {.perm = std::move(perm)});
  }

  // As InOrder, but a label that `order` repeats is laid along a diagonal, with zeros around it.
  Operand Spread(Labels order) {
    Require(std::ssize(order) <= kMaxRank, "the output has more than ", kMaxRank, " axes");
    for (size_t at = 0; at < order.size(); ++at) {
      const char label = order[at];
      if (order.find(label) == at) continue;
      Labels others = labels;
      std::erase(others, label);
      value = math::DiagEmbed(InOrder(others + label));
      // These lie between the labels of an ellipsis and the letters.
      order[at] = static_cast<char>(kMaxRank + at);
      labels = others + label + order[at];
    }
    return InOrder(order);
  }

  Operand Matrices(const Labels& batch, const Labels& rows, const Labels& columns) const {
    const auto joined = [](const Operand& x, size_t first, size_t count) {
      const auto start = static_cast<int32_t>(first);
      if (count == 0) return math::Unsqueeze(x, {start});
      return math::Flatten(
          x, {.start_axis = start, .stop_axis = start + static_cast<int32_t>(count) - 1});
    };
    return joined(joined(InOrder(batch + rows + columns), batch.size(), rows.size()),
                  batch.size() + 1, columns.size());
  }

  Operand value;
  Labels labels;
};

// For sizes that are not known to be equal: either may be 1, and matmul does not broadcast the axis
// that it sums.
void BroadcastAlong(char label, Term& x, Term& y) {
  const math::Number of_x = x.size(label);
  const math::Number of_y = y.size(label);
  math::Number size = of_x.tensor ? of_y : of_x;
  if (of_x.tensor && of_y.tensor) {
    const Operand one = x.value.emitter().Constant(math::Filled(1, DType::kInt64));
    size = math::Where(math::Equal(of_x.tensor, one), of_y.tensor, of_x.tensor);
  }
  x.Stretch(label, size);
  y.Stretch(label, size);
}

// The product, summed over all but `kept`.
Term Contract(Term x, Term y, const Labels& kept) {
  Labels batch;
  Labels inner;
  for (const char label : x.labels) {
    if (!Has(y.labels, label)) continue;
    // An axis that broadcasts on one side is a factor of the other's sum.
    const bool broadcasts = x.dim(label) == 1 || y.dim(label) == 1;
    Require(broadcasts || !Differ(x.dim(label), y.dim(label)), "a subscript has size ",
            x.dim(label), " in one operand, and ", y.dim(label), " in another");
    if (Has(kept, label)) {
      batch.push_back(label);
    } else if (!broadcasts) {
      inner.push_back(label);
      if (x.dim(label) != y.dim(label)) BroadcastAlong(label, x, y);
    }
  }
  x.SumAllBut(kept + inner);
  y.SumAllBut(kept + inner);
  const auto own = [shared = batch + inner](Labels labels) {
    std::erase_if(labels, [&](char label) { return Has(shared, label); });
    return labels;
  };
  const Labels rows = own(x.labels);
  const Labels columns = own(y.labels);
  const Operand product =
      math::Matmul(x.Matrices(batch, rows, inner), y.Matrices(batch, inner, columns));
  math::Ints shape = math::SizesOf(product);
  shape.parts.erase(shape.parts.end() - 2, shape.parts.end());
  for (const char label : rows + columns) {
    const Term& term = Has(rows, label) ? x : y;
    shape.parts.push_back(math::SizeOf(term.value, static_cast<int>(term.labels.find(label))));
  }
  return {math::Reshape(product, shape), batch + rows + columns};
}

// With no arrow, the output has the ellipsis, and then the letters that come once, in order.
Labels OutputLabels(const std::vector<std::string_view>& sides, const std::vector<Term>& terms) {
  Labels all;
  for (const Term& term : terms) all += term.labels;
  int64_t widest = 0;
  while (widest < kMaxRank && Has(all, static_cast<char>(widest + 1))) ++widest;
  Labels output = EllipsisLabels(widest);
  if (sides.size() == 1) {
    std::ranges::sort(all);
    for (const char label : all) {
      if (absl::ascii_isalpha(label) && std::ranges::count(all, label) == 1) output += label;
    }
    return output;
  }
  output = Expanded(sides[1], output);
  for (const char label : output) {
    Require(Has(all, label), "each subscript of '", sides[1], "' must be in some operand");
  }
  return output;
}

}  // namespace

OperandLists DecomposeEinsum(const EinsumAttrs& attrs, composite::Inputs inputs) {
  const std::string equation = absl::StrReplaceAll(attrs.equation, {{" ", ""}});
  const std::vector<std::string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string_view> subscripts = absl::StrSplit(sides[0], ',');
  Require(sides.size() <= 2 && subscripts.size() == inputs[0].size(), "the equation '",
          attrs.equation, "' does not fit ", inputs[0].size(), " operands");
  std::vector<Term> terms;
  for (const Operand& x : inputs[0]) {
    const std::string_view text = subscripts[terms.size()];
    const int64_t unnamed = x.rank() - std::ssize(Expanded(text, ""));
    terms.push_back({x, Expanded(text, EllipsisLabels(unnamed))});
    Require(std::ssize(terms.back().labels) == x.rank(), "the subscripts '", text,
            "' do not fit shape ", x.meta().ShapeString());
  }
  const Labels output = OutputLabels(sides, terms);
  for (Term& term : terms) term.TakeDiagonals();
  Term result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    // A partner that shares a label avoids an outer product.
    const auto next = terms.begin() + static_cast<int64_t>(i);
    const auto partner = std::find_if(next, terms.end(), [&](const Term& term) {
      return term.labels.find_first_of(result.labels) != Labels::npos;
    });
    if (partner != terms.end()) std::rotate(next, partner, partner + 1);
    Labels kept = output;
    for (size_t later = i + 1; later < terms.size(); ++later) kept += terms[later].labels;
    result = Contract(result, terms[i], kept);
  }
  result.SumAllBut(output);
  const Operand out = result.Spread(output);
  const OperandList empty(terms.size(), math::Fill(out.emitter(), {0}, 0, out.dtype()));
  return {{out}, empty, empty};
}

}  // namespace proa::phi
