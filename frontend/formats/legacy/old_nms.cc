#include "proa/frontend/formats/legacy/old_nms.h"

#include <memory>
#include <utility>

#include "proa/ir/ops/control_flow.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::formats {
namespace {

using ::proa::ir::Value;

// The rows, or [[-1]] if there are none.
absl::StatusOr<Value> MarkedIfEmpty(ir::Builder& builder, Value rows) {
  PROA_ASSIGN_OR_RETURN(const Value empty, builder.Apply(phi::IsEmptyAttrs{}, {rows}));
  auto marking = std::make_unique<ir::Block>(builder.program());
  auto keeping = std::make_unique<ir::Block>(builder.program());
  ir::Builder mark(*marking);
  ir::Builder keep(*keeping);
  PROA_ASSIGN_OR_RETURN(
      const Value marker,
      mark.Apply(phi::FullAttrs{.shape = {1, 1}, .value = -1, .dtype = rows.meta().dtype}, {}));
  PROA_RETURN_IF_ERROR(ir::YieldOp::Build(mark, {marker}).status());
  PROA_RETURN_IF_ERROR(ir::YieldOp::Build(keep, {rows}).status());
  PROA_ASSIGN_OR_RETURN(const ir::IfOp built,
                        ir::IfOp::Build(builder, empty, std::move(marking), std::move(keeping)));
  return built->result();
}

}  // namespace

void TranslateOldNms(LegacyTranslator& t) {
  const phi::OpDef& def = phi::MulticlassNms3Attrs::Def();
  t.Emit(def, t.Operands(def));
  if (!t.op().Outputs("Index").empty()) return;
  const Value rows = t.Overwritten("Out");
  if (t.ok()) t.SetOutput("Out", t.Take(MarkedIfEmpty(t.builder(), rows), Value()));
}

}  // namespace proa::formats
