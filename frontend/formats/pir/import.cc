#include "proa/frontend/formats/pir/import.h"

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "proa/frontend/formats/arrays.h"
#include "proa/frontend/formats/columns.h"
#include "proa/frontend/formats/pir/arrays.h"
#include "proa/frontend/formats/pir/ops.h"
#include "proa/frontend/formats/scope.h"
#include "proa/frontend/formats/stand_ins.h"
#include "proa/ir/ops/arguments.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::Builder;
using ::proa::ir::Value;
using Values = std::vector<Value>;
using Variables = Scope<int64_t>;

std::string LocationOf(const PirOp& op) {
  const SavedAttribute* place = op.Find("struct_name");
  if (place == nullptr) place = op.Find("name");
  const std::string name = place == nullptr ? "" : place->As<std::string>().value_or("");
  return absl::StrCat("op ", op.index, name.empty() ? "" : ", ", name);
}

// Gives an error the form that the Builder's have.
absl::Status At(const PirOp& op, const absl::Status& status) {
  if (status.ok()) return status;
  return WithContext(status, absl::StrCat(DisplayName(op), " (", LocationOf(op), ")"));
}

template <typename T>
absl::StatusOr<T> At(const PirOp& op, absl::StatusOr<T> result) {
  if (!result.ok()) return At(op, result.status());
  return result;
}

absl::Status CheckForm(const PirOp& op, PirRole role, bool top_level) {
  const size_t regions = role == PirRole::kIf ? 2 : role == PirRole::kWhile ? 1 : 0;
  if (op.regions.size() != regions) {
    return Invalid("must have ", regions, " regions, but has ", op.regions.size());
  }
  const bool is_output = role == PirRole::kFetch || role == PirRole::kShadowOutput;
  if (!top_level && (is_output || role == PirRole::kInput || role == PirRole::kParameter)) {
    return Invalid("may not stand in a region");
  }
  if (op.operands.empty() && (is_output || regions > 0 || role == PirRole::kIdentity)) {
    return Invalid("needs an operand");
  }
  return absl::OkStatus();
}

// Gives a stand-in that a loop starts from, and never reads, the dtype that its body yields.
absl::Status MatchInitialValues(const ir::Block& body, Builder& builder, Values& operands) {
  const Values yielded = body.back()->operands();
  // Both start with the condition.
  for (int i = 1; i < std::min(std::ssize(operands), std::ssize(yielded)); ++i) {
    const Value argument = body.argument(i - 1);
    if (argument.used()) continue;
    PROA_ASSIGN_OR_RETURN(const Value initial,
                          CastIfStandIn(builder, operands[i], yielded[i].meta().dtype));
    if (initial != operands[i]) argument.set_type(initial.meta());
    operands[i] = initial;
  }
  return absl::OkStatus();
}

class Importer {
 public:
  explicit Importer(const phi::OpRegistry& ops) : ops_(ops) {}

  absl::Status Run(const PirBlock& body, ir::Program& program) {
    std::set<int64_t> overwritten;
    TraceOverwrites(body, overwritten);
    Builder builder(program.body());
    Variables variables;
    for (const PirOp& op : body.ops) PROA_RETURN_IF_ERROR(ImportOp(op, true, builder, variables));
    for (const auto& [column, output] : fetches_.empty() ? shadow_outputs_ : fetches_) {
      builder.set_location(LocationOf(*output.op));
      PROA_RETURN_IF_ERROR(ir::FetchOp::Build(builder, output.value, output.name).status());
    }
    return absl::OkStatus();
  }

 private:
  struct Output {
    const PirOp* op;
    Value value;
    std::string name;
  };

  // An in-place op's result and operand are one variable, known by the id that it had first.
  int64_t VariableOf(int64_t id) const {
    const auto found = variables_.find(id);
    return found == variables_.end() ? id : found->second;
  }

  void TraceOverwrites(const PirBlock& block, std::set<int64_t>& overwritten) {
    for (const PirOp& op : block.ops) {
      for (const PirBlock& region : op.regions) TraceOverwrites(region, overwritten);
      if (!IsInPlace(op)) continue;
      for (const auto [operand, result] : MeaningOf(op, ops_).overwrites) {
        const int64_t variable = VariableOf(op.operands[operand]);
        variables_.try_emplace(op.results[result], variable);
        overwritten.insert(variable);
      }
    }
  }

  // The variables from outside that an op's regions overwrite. They become further results.
  std::vector<int64_t> OverwrittenIn(const PirOp& op, const Variables& variables) {
    std::set<int64_t> all;
    for (const PirBlock& region : op.regions) TraceOverwrites(region, all);
    std::erase_if(all, [&](int64_t variable) { return !variables.Find(variable); });
    return {all.begin(), all.end()};
  }

  absl::StatusOr<Value> Read(int64_t id, const Variables& variables) const {
    if (const Value value = variables.Find(VariableOf(id))) return value;
    if (id == 0) return Invalid("an operand that it needs is absent");
    if (unsaved_.contains(id)) return Invalid("value ", id, " is a parameter that was not saved");
    return Invalid("value ", id, " is not defined before this use, or is out of scope");
  }

  absl::StatusOr<Values> ReadAll(absl::Span<const int64_t> ids, const Variables& variables) const {
    Values values;
    for (const int64_t id : ids) {
      PROA_ASSIGN_OR_RETURN(values.emplace_back(), Read(id, variables));
    }
    return values;
  }

  // Paddle's lists refer to their members, so one is packed again if a member has been overwritten.
  absl::StatusOr<Value> ReadOperand(int64_t id, Builder& builder, const Variables& variables) {
    PROA_ASSIGN_OR_RETURN(const Value value, Read(id, variables));
    const auto list = lists_.find(value);
    if (list == lists_.end()) return value;
    PROA_ASSIGN_OR_RETURN(const Values members, ReadAll(list->second->operands, variables));
    if (members == value.defining_op()->operands()) return value;
    return builder.Apply(ir::CombineAttrs{}, members);
  }

  // Results past the values, such as the XShape of older files, stay undefined.
  absl::Status Define(absl::Span<const int64_t> ids, absl::Span<const Value> values,
                      Variables& variables) {
    for (size_t i = 0; i < std::min(ids.size(), values.size()); ++i) {
      if (ids[i] == 0) continue;
      if (!defined_.insert(ids[i]).second) return Invalid("value ", ids[i], " is defined twice");
      variables.Set(VariableOf(ids[i]), values[i]);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<ir::Argument>> Arguments(const PirOp& op, const PirMeaning& meaning,
                                                      Builder& builder,
                                                      const Variables& variables) {
    const absl::Span<const phi::OperandDef> inputs = meaning.def->inputs;
    std::vector<ir::Argument> arguments;
    // full_ and assign_value_ take only the tensor that they overwrite.
    if (inputs.empty() && !meaning.overwrites.empty()) return arguments;
    for (size_t i = 0; i < op.operands.size(); ++i) {
      const bool no_state = i < inputs.size() && inputs[i].name == "dropout_state_in" &&
                            unsaved_.contains(op.operands[i]);
      Value value;
      if (op.operands[i] != 0 && !no_state) {
        PROA_ASSIGN_OR_RETURN(value, ReadOperand(op.operands[i], builder, variables));
      }
      // Paddle writes some sizes, such as eye's, as floats.
      if (value && i < inputs.size() && inputs[i].kind == phi::OperandKind::kScalar &&
          inputs[i].decides_shape && !value.type().is_vector() && IsFloat(value.meta().dtype)) {
        PROA_ASSIGN_OR_RETURN(value,
                              builder.Apply(phi::CastAttrs{.dtype = phi::DType::kInt64}, {value}));
      }
      arguments.emplace_back(value);
    }
    // Attributes become mutable from one version of Paddle to the next.
    for (const phi::OperandDef& input : inputs.subspan(std::min(inputs.size(), arguments.size()))) {
      const bool is_mutable =
          input.kind == phi::OperandKind::kScalar || input.kind == phi::OperandKind::kIntArray;
      ir::Argument& argument = arguments.emplace_back();
      if (const SavedAttribute* saved = is_mutable ? op.Find(input.name) : nullptr) {
        PROA_ASSIGN_OR_RETURN(argument, MakeLiteral(input, *saved));
      }
    }
    return arguments;
  }

  absl::StatusOr<Values> ImportByTable(const PirOp& op, const PirMeaning& meaning, Builder& builder,
                                       const Variables& variables) {
    PROA_ASSIGN_OR_RETURN(phi::Op made, At(op, MakeOp(*meaning.def, op, Naming::kPir)));
    PROA_ASSIGN_OR_RETURN(auto arguments, At(op, Arguments(op, meaning, builder, variables)));
    PROA_RETURN_IF_ERROR(At(op, FoldScaleTensor(made, absl::MakeSpan(arguments))));
    PROA_ASSIGN_OR_RETURN(const ir::Operation* built,
                          ir::BuildFromArgs(builder, std::move(made), arguments));
    if (built->is<ir::CombineAttrs>()) lists_.emplace(built->result(), &op);
    if (built->is<ir::UnpackAttrs>() && built->result_count() != std::ssize(op.results)) {
      return At(op, Invalid("has ", op.results.size(), " results, but the list has ",
                            built->result_count(), " members"));
    }
    return built->results();
  }

  absl::StatusOr<Values> ImportDeclaration(const PirOp& op, bool parameter, Builder& builder) {
    if (parameter && !op.Flag("persistable")) {
      unsaved_.insert(op.results.begin(), op.results.end());
      return Values();
    }
    PROA_ASSIGN_OR_RETURN(std::string name, At(op, op.Get<std::string>("name")));
    if (op.meta.dtype == phi::DType::kUndefined) {
      return At(op, Unsupported("its type must be a dense tensor of a dtype that proa has"));
    }
    const phi::Op declared = parameter ? phi::Op(ir::ParameterAttrs{std::move(name)})
                                       : phi::Op(ir::DataAttrs{std::move(name)});
    PROA_ASSIGN_OR_RETURN(const ir::Operation* built, builder.Declare(declared, op.meta));
    return built->results();
  }

  absl::StatusOr<Values> ImportOutput(const PirOp& op, bool fetch, const Variables& variables) {
    Output output{.op = &op};
    PROA_ASSIGN_OR_RETURN(output.value, Read(op.operands[0], variables));
    PROA_RETURN_IF_ERROR(CheckFetchable(output.value));
    PROA_ASSIGN_OR_RETURN(output.name, op.Get<std::string>(fetch ? "name" : "output_name"));
    if (fetch) {
      PROA_RETURN_IF_ERROR(AddColumn(op, output, fetches_));
    } else {
      shadow_outputs_.emplace(op.index, output);
    }
    return Values{output.value};
  }

  // Fills `block`, whose arguments stand for the region's and then for `overwritten`, if it has
  // any. It yields what the region does, and then `overwritten`.
  absl::Status ImportRegion(const PirOp& owner, const PirBlock& region,
                            absl::Span<const int64_t> overwritten, const Variables& outer,
                            ir::Block& block) {
    Variables variables(&outer);
    Values arguments;
    for (int i = 0; i < block.argument_count(); ++i) arguments.push_back(block.argument(i));
    const size_t expected = arguments.empty() ? 0 : arguments.size() - overwritten.size();
    if (region.arguments.size() != expected) {
      return At(owner, Invalid("its region must take ", expected, " arguments, but takes ",
                               region.arguments.size()));
    }
    PROA_RETURN_IF_ERROR(At(owner, Define(region.arguments, arguments, variables)));
    for (size_t i = expected; i < arguments.size(); ++i) {
      variables.Set(overwritten[i - expected], arguments[i]);
    }

    Builder builder(block);
    std::vector<int64_t> yielded;
    for (const PirOp& op : region.ops) {
      if (&op == &region.ops.back() && op.name == "2.yield") {
        yielded = op.operands;
      } else {
        PROA_RETURN_IF_ERROR(ImportOp(op, false, builder, variables));
      }
    }
    yielded.insert(yielded.end(), overwritten.begin(), overwritten.end());
    PROA_ASSIGN_OR_RETURN(const Values values, At(owner, ReadAll(yielded, variables)));
    builder.set_location(LocationOf(owner));
    return ir::YieldOp::Build(builder, values).status();
  }

  absl::StatusOr<Values> ImportControlFlow(const PirOp& op, bool loop, Builder& builder,
                                           Variables& variables) {
    const std::vector<int64_t> overwritten = OverwrittenIn(op, variables);
    std::vector<int64_t> ids = op.operands;
    if (loop) ids.insert(ids.end(), overwritten.begin(), overwritten.end());
    PROA_ASSIGN_OR_RETURN(Values operands, At(op, ReadAll(ids, variables)));

    std::vector<std::unique_ptr<ir::Block>> blocks;
    for (const PirBlock& region : op.regions) {
      blocks.push_back(
          loop ? ir::WhileOp::NewBody(builder.program(), absl::MakeSpan(operands).subspan(1))
               : std::make_unique<ir::Block>(builder.program()));
      PROA_RETURN_IF_ERROR(ImportRegion(op, region, overwritten, variables, *blocks.back()));
    }
    PROA_RETURN_IF_ERROR(loop ? MatchInitialValues(*blocks[0], builder, operands)
                              : MatchStandIns(*blocks[0], *blocks[1]));
    const phi::Op made = loop ? phi::Op(ir::WhileAttrs{}) : phi::Op(ir::IfAttrs{});
    PROA_ASSIGN_OR_RETURN(const ir::Operation* built,
                          builder.Create(made, operands, std::move(blocks)));
    Values results = built->results();
    const size_t count = results.size() - overwritten.size();
    if (count != op.results.size()) {
      return At(op, Invalid("has ", op.results.size(), " results, but its regions give ", count));
    }
    for (size_t i = 0; i < overwritten.size(); ++i)
      variables.Set(overwritten[i], results[count + i]);
    return results;
  }

  absl::StatusOr<Values> Results(const PirOp& op, const PirMeaning& meaning, Builder& builder,
                                 Variables& variables) {
    switch (meaning.role) {
      case PirRole::kTable:
        return ImportByTable(op, meaning, builder, variables);
      case PirRole::kParameter:
      case PirRole::kInput:
        return ImportDeclaration(op, meaning.role == PirRole::kParameter, builder);
      case PirRole::kFetch:
      case PirRole::kShadowOutput:
        return At(op, ImportOutput(op, meaning.role == PirRole::kFetch, variables));
      case PirRole::kIdentity:
        return At(op, ReadAll({op.operands[0]}, variables));
      case PirRole::kArray: {
        PROA_ASSIGN_OR_RETURN(const Values operands, At(op, ReadAll(op.operands, variables)));
        return At(op, ImportPirArrayOp(op, operands, builder));
      }
      case PirRole::kIf:
      case PirRole::kWhile:
        return ImportControlFlow(op, meaning.role == PirRole::kWhile, builder, variables);
      case PirRole::kYield:
        return At(op, Invalid("may only end a region"));
      case PirRole::kUnsupported:
        break;
    }
    return At(op, Unsupported("is not supported"));
  }

  absl::Status ImportOp(const PirOp& op, bool top_level, Builder& builder, Variables& variables) {
    const PirMeaning meaning = MeaningOf(op, ops_);
    PROA_RETURN_IF_ERROR(At(op, CheckForm(op, meaning.role, top_level)));
    builder.set_location(LocationOf(op));
    PROA_ASSIGN_OR_RETURN(const Values results, Results(op, meaning, builder, variables));
    return At(op, Define(op.results, results, variables));
  }

  const phi::OpRegistry& ops_;
  absl::flat_hash_map<int64_t, int64_t> variables_;  // Of the results of in-place ops.
  absl::flat_hash_set<int64_t> defined_;
  absl::flat_hash_set<int64_t> unsaved_;  // Parameters with no record, such as a dropout state.
  absl::flat_hash_map<Value, const PirOp*> lists_;
  Columns<Output> fetches_;
  Columns<Output> shadow_outputs_;
};

}  // namespace

absl::Status Import(const PirFile& file, const phi::OpRegistry& ops, ir::Program& program) {
  return Importer(ops).Run(file.body, program);
}

}  // namespace proa::formats
