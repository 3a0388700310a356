// The translation of legacy ops, other than feed, fetch and control flow. Most follow the `legacy`
// entry of an op's definition; the rest are composed by hand.

#ifndef PROA_FRONTEND_FORMATS_LEGACY_OPS_H_
#define PROA_FRONTEND_FORMATS_LEGACY_OPS_H_

#include <string_view>

#include "proa/frontend/formats/legacy/lod_table.h"
#include "proa/frontend/formats/legacy/translator.h"
#include "proa/phi/core/op_registry.h"

namespace proa::formats {

bool CanTranslate(std::string_view legacy_name, const phi::OpRegistry& ops);

void Translate(LegacyTranslator& translator, const phi::OpRegistry& ops, LodTable& lods);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_OPS_H_
