#include "proa/frontend/formats/legacy/import.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "proa/frontend/formats/arrays.h"
#include "proa/frontend/formats/columns.h"
#include "proa/frontend/formats/legacy/arrays.h"
#include "proa/frontend/formats/legacy/flow.h"
#include "proa/frontend/formats/legacy/lod_table.h"
#include "proa/frontend/formats/legacy/ops.h"
#include "proa/frontend/formats/legacy/translator.h"
#include "proa/frontend/formats/stand_ins.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::Builder;
using ::proa::ir::Value;
using Ops = absl::Span<const LegacyOp>;

// Exporters of this format gave a batch of images a nominal height and width, which clients do not
// keep to. Other sizes would work anyway, but most such models would then be compiled twice.
phi::TensorMeta InputMeta(phi::TensorMeta declared) {
  if (declared.has_rank(4) && !declared.dims[0].is_number()) {
    declared.dims[2] = declared.dims[3] = phi::Dim::Unknown();
  }
  return declared;
}

constexpr auto kStructuralOps = std::to_array<std::string_view>(
    {"feed", "fetch", "while", "conditional_block", "select_input"});

std::string LocationOf(const LegacyFile& file, int64_t block, const LegacyOp& op) {
  std::string location = block == 0 ? "" : absl::StrCat("block ", block, ", ");
  absl::StrAppend(&location, "op ", &op - file.blocks[block].ops.data());
  if (op.outputs.empty() || op.sub_block != -1) return location;
  // Slots are in alphabetical order, which puts hidden outputs first.
  for (const std::string_view slot : {"Out", "Y", "Output"}) {
    if (!op.Outputs(slot).empty()) return absl::StrCat(location, ", ", op.Outputs(slot)[0]);
  }
  return absl::StrCat(location, ", ", op.outputs[0].variables[0]);
}

absl::Status At(const LegacyOp& op, const Builder& builder, const absl::Status& status) {
  if (status.ok()) return status;
  return WithContext(status, absl::StrCat(op.name, " (", builder.location(), ")"));
}

absl::StatusOr<Value> Read(const LegacyOp& op, std::string_view variable, const Builder& builder,
                           const LegacyScope& scope) {
  if (const Value value = scope.Find(variable)) return value;
  if (variable.empty()) return At(op, builder, Invalid("an input must be exactly 1 variable"));
  return At(op, builder, Invalid("variable '", variable, "' is read before anything writes it"));
}

// Stands for a variable on a path that does not write it, and keeps what is known of its type.
absl::StatusOr<Value> Placeholder(const phi::TensorMeta& meta, Builder& builder) {
  phi::FullAttrs zeros{.value = 0, .dtype = meta.dtype};
  for (const phi::Dim dim : meta.dims) zeros.shape.push_back(dim.is_number() ? dim.number() : 0);
  return builder.Apply(std::move(zeros), {});
}

// Paddle writes a two-way branch as: a conditional_block, a logical_not of its condition, a second
// conditional_block, a cast of the condition to a mask, and a select_input for each result. As much
// of that as is there becomes one `if`.
struct Branch {
  Ops ops;

  const LegacyOp& first() const { return ops[0]; }
  const LegacyOp* negation() const { return ops.size() > 2 ? &ops[1] : nullptr; }
  const LegacyOp* second() const { return ops.size() > 2 ? &ops[2] : nullptr; }
  const LegacyOp* mask() const { return ops.size() > 3 ? &ops[3] : nullptr; }
  Ops selects() const { return ops.size() > 4 ? ops.subspan(4) : Ops(); }
};

bool IsScalarConditional(const LegacyOp& op) {
  return op.name == "conditional_block" && op.sub_block != -1 && op.Flag("is_scalar_condition");
}

Branch MatchBranch(Ops ops, const LegacyFlow& flow) {
  const std::string_view condition = ops[0].Input("Cond");
  if (ops.size() < 3 || ops[1].name != "logical_not" || ops[1].Input("X") != condition ||
      !IsScalarConditional(ops[2])) {
    return {ops.first(1)};
  }
  const std::string_view negated = ops[1].Output("Out");
  const auto disturbs = [&](const LegacyOp& op) {
    const BlockFlow& block = flow.block(op.sub_block);
    return block.written.contains(condition) || block.written.contains(negated) ||
           block.exposed.contains(negated);
  };
  if (negated.empty() || negated == condition || ops[2].Input("Cond") != negated ||
      disturbs(ops[0]) || disturbs(ops[2])) {
    return {ops.first(1)};
  }
  if (ops.size() < 5 || ops[3].name != "cast" || ops[3].Input("X") != condition) {
    return {ops.first(3)};
  }
  const std::string_view mask = ops[3].Output("Out");
  const auto selects = [&](const LegacyOp& op) {
    const auto is_free = [&](std::string_view name) {
      return !name.empty() && name != mask && name != condition && name != negated;
    };
    return op.name == "select_input" && op.Input("Mask") == mask && op.Inputs("X").size() == 2 &&
           std::ranges::all_of(op.Inputs("X"), is_free) && is_free(op.Output("Out"));
  };
  return {ops.first(std::find_if_not(ops.begin() + 4, ops.end(), selects) - ops.begin())};
}

// A region that is being built.
struct Region {
  Region(const Builder& outer_builder, const LegacyScope& outer)
      : block(std::make_unique<ir::Block>(outer_builder.program())),
        builder(*block),
        scope(&outer) {
    builder.set_location(outer_builder.location());
  }

  absl::Status Yield() { return ir::YieldOp::Build(builder, yielded).status(); }

  std::unique_ptr<ir::Block> block;
  Builder builder;
  LegacyScope scope;
  std::vector<Value> yielded;
};

absl::StatusOr<ir::IfOp> FinishIf(Builder& builder, Value condition, Region& taken, Region& other) {
  PROA_RETURN_IF_ERROR(taken.Yield());
  PROA_RETURN_IF_ERROR(other.Yield());
  PROA_RETURN_IF_ERROR(MatchStandIns(*taken.block, *other.block));
  return ir::IfOp::Build(builder, condition, std::move(taken.block), std::move(other.block));
}

// One that stands apart from its branch.
absl::Status ImportSelect(const LegacyOp& op, Builder& builder, LegacyScope& scope) {
  if (op.Inputs("X").size() != 2) {
    return At(op, builder, Unsupported("must have 2 inputs, but has ", op.Inputs("X").size()));
  }
  PROA_ASSIGN_OR_RETURN(const Value mask, Read(op, op.Input("Mask"), builder, scope));
  PROA_ASSIGN_OR_RETURN(const Value condition,
                        builder.Apply(phi::CastAttrs{.dtype = phi::DType::kBool}, {mask}));
  Region taken(builder, scope);
  Region other(builder, scope);
  PROA_ASSIGN_OR_RETURN(taken.yielded.emplace_back(), Read(op, op.Inputs("X")[1], builder, scope));
  PROA_ASSIGN_OR_RETURN(other.yielded.emplace_back(), Read(op, op.Inputs("X")[0], builder, scope));
  PROA_ASSIGN_OR_RETURN(const ir::IfOp built, FinishIf(builder, condition, taken, other));
  scope.Set(op.Output("Out"), built->result());
  return absl::OkStatus();
}

class Importer {
 public:
  Importer(const LegacyFile& file, const phi::OpRegistry& ops)
      : file_(file), ops_(ops), flow_(file) {}

  absl::Status Run(ir::Program& program) {
    Builder builder(program.body());
    LegacyScope scope;
    PROA_RETURN_IF_ERROR(DeclareInputs(builder, scope));
    PROA_RETURN_IF_ERROR(lods_.DeclareInputs(file_, builder));
    builder.set_location("");
    for (const LegacyVariable& variable : file_.blocks[0].variables) {
      if (!variable.parameter) continue;
      const auto built = ir::ParameterOp::Build(builder, std::string(variable.name), variable.meta);
      if (!built.ok())
        return WithContext(built.status(), absl::StrCat("variable '", variable.name, "'"));
      // A persistable variable that is fed has a record, which the input then replaces.
      if (!scope.Find(variable.name)) scope.Set(variable.name, built->out());
    }
    PROA_RETURN_IF_ERROR(ImportOps(0, builder, scope));
    for (const auto& [column, fetch] : fetches_) {
      const auto& [op, value] = fetch;
      builder.set_location(LocationOf(file_, 0, *op));
      PROA_RETURN_IF_ERROR(
          ir::FetchOp::Build(builder, value, std::string(op->Input("X"))).status());
    }
    return lods_.Finish(builder);
  }

 private:
  absl::Status DeclareInputs(Builder& builder, LegacyScope& scope) const {
    Columns<const LegacyOp*> feeds;
    for (const LegacyOp& op : file_.blocks[0].ops) {
      if (op.name != "feed") continue;
      builder.set_location(LocationOf(file_, 0, op));
      PROA_RETURN_IF_ERROR(At(op, builder, AddColumn(op, &op, feeds)));
    }
    for (const auto& [column, op] : feeds) {
      const std::string_view name = op->Output("Out");
      builder.set_location(LocationOf(file_, 0, *op));
      PROA_ASSIGN_OR_RETURN(
          const ir::DataOp data,
          ir::DataOp::Build(builder, std::string(name), InputMeta(file_.MetaOf(name))));
      scope.Set(name, data.out());
    }
    return absl::OkStatus();
  }

  // Whether the value that a variable has after `op` may be read.
  bool Needed(std::string_view variable, const LegacyOp& op) const {
    return flow_.ReadAfter(variable, op.position) ||
           std::ranges::any_of(carried_, [&](const auto& loop) { return loop.contains(variable); });
  }

  // Leaves in the region's scope what the block writes to outer variables.
  absl::Status ImportBlock(int64_t block, Region& region) {
    Builder builder(*region.block);
    LegacyScope scope(&region.scope);
    PROA_RETURN_IF_ERROR(ImportOps(block, builder, scope));
    for (const std::string_view name : flow_.block(block).written) {
      region.scope.Set(name, scope.Find(name));
    }
    return absl::OkStatus();
  }

  // `side` is 1 where the condition holds, as it is in the mask.
  absl::Status ImportSide(const Branch& branch, int side, Region& region,
                          std::set<std::string_view>& written) {
    if (const LegacyOp* op = side == 1 ? &branch.first() : branch.second()) {
      PROA_RETURN_IF_ERROR(ImportBlock(op->sub_block, region));
      const BlockFlow& flow = flow_.block(op->sub_block);
      written.insert(flow.written.begin(), flow.written.end());
    }
    for (const LegacyOp& select : branch.selects()) {
      PROA_ASSIGN_OR_RETURN(const Value value,
                            Read(select, select.Inputs("X")[side], region.builder, region.scope));
      region.scope.Set(select.Output("Out"), value);
      written.insert(select.Output("Out"));
    }
    return absl::OkStatus();
  }

  absl::Status ImportBranch(const Branch& branch, Builder& builder, LegacyScope& scope) {
    PROA_ASSIGN_OR_RETURN(const Value condition,
                          Read(branch.first(), branch.first().Input("Cond"), builder, scope));
    Region taken(builder, scope);
    Region other(builder, scope);
    std::set<std::string_view> written;
    PROA_RETURN_IF_ERROR(ImportSide(branch, 1, taken, written));
    PROA_RETURN_IF_ERROR(ImportSide(branch, 0, other, written));

    std::vector<std::string_view> results;
    for (const std::string_view name : written) {
      Value a = taken.scope.Find(name);
      Value b = other.scope.Find(name);
      if ((!a && !b) || !Needed(name, branch.ops.back())) continue;
      PROA_ASSIGN_OR_RETURN(a, a ? a : Placeholder(b.meta(), taken.builder));
      PROA_ASSIGN_OR_RETURN(b, b ? b : Placeholder(a.meta(), other.builder));
      taken.yielded.push_back(a);
      other.yielded.push_back(b);
      results.push_back(name);
    }
    PROA_ASSIGN_OR_RETURN(const ir::IfOp built, FinishIf(builder, condition, taken, other));
    for (int i = 0; i < built->result_count(); ++i) scope.Set(results[i], built->result(i));

    for (const LegacyOp* op : {branch.negation(), branch.mask()}) {
      if (op != nullptr && Needed(op->Output("Out"), branch.ops.back())) {
        PROA_RETURN_IF_ERROR(ImportPlain(*op, builder, scope));
      }
    }
    return absl::OkStatus();
  }

  // The variables that a loop carries, in order, and what they start as.
  struct Carried {
    void Add(std::string_view name, Value value, ir::Block& body) {
      names.push_back(name);
      initial.push_back(value);
      phi::TensorMeta meta = value.meta();
      // A symbol names one number, and the value can have another in each round.
      std::ranges::replace_if(meta.dims, &phi::Dim::is_symbol, phi::Dim::Unknown());
      body.AddArgument(std::move(meta));
    }

    std::vector<std::string_view> names;
    std::vector<Value> initial;
  };

  // The variables whose value from one round the next may see.
  absl::Status CarryBetweenRounds(const LegacyOp& op, Builder& builder, Region& body,
                                  Carried& carried) {
    const BlockFlow& flow = flow_.block(op.sub_block);
    for (const std::string_view name : flow.written) {
      const bool may_survive = !flow.always_written.contains(name) && Needed(name, op);
      if (!flow.exposed.contains(name) && !may_survive) continue;
      Value initial = body.scope.Find(name);
      if (!initial && flow.read_first.contains(name)) continue;  // The read will say so.
      PROA_ASSIGN_OR_RETURN(initial, initial ? initial : Placeholder(file_.MetaOf(name), builder));
      PROA_ASSIGN_OR_RETURN(initial, CastIfStandIn(builder, initial, file_.MetaOf(name).dtype));
      carried.Add(name, initial, *body.block);
      body.scope.Set(name, body.block->argument(body.block->argument_count() - 1));
    }
    return absl::OkStatus();
  }

  // The variables that only ops after the loop read. Their types are known once the body is built.
  absl::Status CarryOut(const LegacyOp& op, Builder& builder, const LegacyScope& scope,
                        Region& body, Carried& carried) {
    const BlockFlow& flow = flow_.block(op.sub_block);
    for (const std::string_view name : flow.written) {
      const Value last = body.scope.Find(name);
      if (!last || flow.exposed.contains(name) || !flow.always_written.contains(name) ||
          !Needed(name, op)) {
        continue;
      }
      Value initial = scope.Find(name);
      PROA_ASSIGN_OR_RETURN(initial, initial ? initial : Placeholder(last.meta(), builder));
      // to_static starts a variable that Python leaves undefined as a float64.
      if (const phi::DType dtype = last.meta().dtype; dtype != initial.meta().dtype) {
        PROA_ASSIGN_OR_RETURN(initial, builder.Apply(phi::CastAttrs{.dtype = dtype}, {initial}));
      }
      carried.Add(name, initial, *body.block);
    }
    return absl::OkStatus();
  }

  absl::Status ImportLoop(const LegacyOp& op, Builder& builder, LegacyScope& scope) {
    const std::string_view condition = op.Input("Condition");
    PROA_ASSIGN_OR_RETURN(const Value first_condition, Read(op, condition, builder, scope));
    Region body(builder, scope);
    Carried carried;
    PROA_RETURN_IF_ERROR(CarryBetweenRounds(op, builder, body, carried));
    carried_.emplace_back(carried.names.begin(), carried.names.end());
    PROA_RETURN_IF_ERROR(ImportBlock(op.sub_block, body));
    carried_.pop_back();
    PROA_RETURN_IF_ERROR(CarryOut(op, builder, scope, body, carried));

    body.yielded.push_back(body.scope.Find(condition));
    for (const std::string_view name : carried.names) body.yielded.push_back(body.scope.Find(name));
    PROA_RETURN_IF_ERROR(body.Yield());
    PROA_ASSIGN_OR_RETURN(
        const ir::WhileOp built,
        ir::WhileOp::Build(builder, first_condition, carried.initial, std::move(body.block)));
    for (int i = 0; i < built->result_count(); ++i) scope.Set(carried.names[i], built->result(i));
    return absl::OkStatus();
  }

  absl::Status ImportPlain(const LegacyOp& op, Builder& builder, LegacyScope& scope) {
    if (op.name == "assign" && op.outputs.empty()) return absl::OkStatus();
    LegacyTranslator translator(file_, op, builder, scope);
    Translate(translator, ops_, lods_);
    return translator.Finish();
  }

  absl::Status ImportOp(const LegacyOp& op, bool top_level, Builder& builder, LegacyScope& scope) {
    if ((op.sub_block != -1) != (op.name == "while" || op.name == "conditional_block")) {
      return At(op, builder, Invalid(op.sub_block == -1 ? "needs a" : "takes no", " sub_block"));
    }
    if (op.name == "while") return ImportLoop(op, builder, scope);
    if (op.name == "select_input") return ImportSelect(op, builder, scope);
    if (op.name == "conditional_block") {
      return At(op, builder, Unsupported("is supported only with is_scalar_condition"));
    }
    if (op.name != "feed" && op.name != "fetch") return ImportPlain(op, builder, scope);
    if (!top_level) return At(op, builder, Invalid("may stand only in block 0"));
    if (op.name == "feed") return absl::OkStatus();
    PROA_ASSIGN_OR_RETURN(const Value value, Read(op, op.Input("X"), builder, scope));
    PROA_RETURN_IF_ERROR(At(op, builder, CheckFetchable(value)));
    return At(op, builder, AddColumn(op, {&op, value}, fetches_));
  }

  absl::Status ImportOps(int64_t block, Builder& builder, LegacyScope& scope) {
    PROA_RETURN_IF_ERROR(CreateArrays(file_.blocks[block], builder, scope));
    for (Ops rest = file_.blocks[block].ops; !rest.empty();) {
      builder.set_location(LocationOf(file_, block, rest[0]));
      if (IsScalarConditional(rest[0])) {
        const Branch branch = MatchBranch(rest, flow_);
        PROA_RETURN_IF_ERROR(ImportBranch(branch, builder, scope));
        rest.remove_prefix(branch.ops.size());
      } else {
        PROA_RETURN_IF_ERROR(ImportOp(rest[0], block == 0, builder, scope));
        rest.remove_prefix(1);
      }
    }
    return absl::OkStatus();
  }

  const LegacyFile& file_;
  const phi::OpRegistry& ops_;
  const LegacyFlow flow_;
  LodTable lods_;
  std::vector<absl::flat_hash_set<std::string_view>> carried_;  // By each enclosing loop.
  Columns<std::pair<const LegacyOp*, Value>> fetches_;
};

std::vector<ModelSummary::Tensor> Interface(const LegacyFile& file, std::string_view op_name) {
  std::multimap<int64_t, std::string_view> names;
  for (const LegacyOp& op : file.blocks[0].ops) {
    if (op.name != op_name) continue;
    names.emplace(op.Get<int64_t>("col").value_or(0),
                  op.name == "feed" ? op.Output("Out") : op.Input("X"));
  }
  std::vector<ModelSummary::Tensor> tensors;
  tensors.reserve(names.size());
  for (const auto& [column, name] : names)
    tensors.push_back({std::string(name), file.MetaOf(name)});
  return tensors;
}

}  // namespace

absl::Status Import(const LegacyFile& file, const phi::OpRegistry& ops, ir::Program& program) {
  return Importer(file, ops).Run(program);
}

ModelSummary Summarize(const LegacyFile& file, const phi::OpRegistry& ops) {
  ModelSummary summary{.format = "legacy .pdmodel",
                       .inputs = Interface(file, "feed"),
                       .outputs = Interface(file, "fetch")};
  if (file.version > 0) {
    absl::StrAppend(&summary.format, " from Paddle ", file.version / 1'000'000, ".",
                    file.version / 1000 % 1000, ".", file.version % 1000);
  }
  for (const LegacyVariable& variable : file.blocks[0].variables) {
    if (variable.parameter)
      summary.parameters.push_back({std::string(variable.name), variable.meta});
  }
  for (const LegacyBlock& block : file.blocks) {
    for (const LegacyOp& op : block.ops) ++summary.op_counts[std::string(op.name)];
  }
  for (const auto& [name, count] : summary.op_counts) {
    if (std::ranges::find(kStructuralOps, name) == kStructuralOps.end() &&
        !CanTranslate(name, ops)) {
      summary.unsupported_ops.push_back(name);
    }
  }
  return summary;
}

}  // namespace proa::formats
