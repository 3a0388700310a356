// Paddle 1's ops on packed batches of sequences, which read or make a LoD.

#ifndef PROA_FRONTEND_FORMATS_LEGACY_SEQUENCE_OPS_H_
#define PROA_FRONTEND_FORMATS_LEGACY_SEQUENCE_OPS_H_

#include <string_view>

#include "proa/frontend/formats/legacy/lod_table.h"
#include "proa/frontend/formats/legacy/translator.h"

namespace proa::formats {

bool IsSequenceOp(std::string_view legacy_name);

// For an op that is one.
void TranslateSequenceOp(LegacyTranslator& translator, LodTable& lods);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_SEQUENCE_OPS_H_
