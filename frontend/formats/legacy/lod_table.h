#ifndef PROA_FRONTEND_FORMATS_LEGACY_LOD_TABLE_H_
#define PROA_FRONTEND_FORMATS_LEGACY_LOD_TABLE_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "proa/frontend/formats/legacy/file.h"
#include "proa/frontend/formats/legacy/translator.h"
#include "proa/ir/core/builder.h"

namespace proa::formats {

// In Paddle 1 a tensor carries its LoD along as a program runs. Here the importer follows it
// instead, and gives the offsets to the ops that need them as an operand; see lod.h. It follows one
// level, and not out of a branch or around a loop.
class LodTable {
 public:
  // Null if the value has none.
  ir::Value Find(ir::Value rows) const;
  void Set(ir::Value rows, ir::Value offsets);

  // Before an op is translated: the offsets of its first input, if its outputs have the same rows.
  // `def` is the op's, or null.
  ir::Value SharedBy(LegacyTranslator& translator, const phi::OpDef* def) const;
  // After: gives them to its outputs.
  void Share(ir::Value offsets, const LegacyTranslator& translator);

  // After the model's own inputs: adds one for each that is declared to have a LoD.
  absl::Status DeclareInputs(const LegacyFile& file, ir::Builder& builder);
  // After the model's own outputs: removes the added inputs that no op needed, and fetches the
  // offsets of each output that has some.
  absl::Status Finish(ir::Builder& builder);

 private:
  absl::flat_hash_map<ir::Value, ir::Value> offsets_;
  std::vector<ir::Value> inputs_;
};

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_LOD_TABLE_H_
