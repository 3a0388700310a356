// The ops on tensor arrays in a legacy file. No op makes an array there: one starts empty in the
// block that declares it.

#ifndef PROA_FRONTEND_FORMATS_LEGACY_ARRAYS_H_
#define PROA_FRONTEND_FORMATS_LEGACY_ARRAYS_H_

#include <string_view>

#include "absl/status/status.h"
#include "proa/frontend/formats/legacy/compositions.h"
#include "proa/frontend/formats/legacy/file.h"
#include "proa/frontend/formats/legacy/translator.h"

namespace proa::formats {

absl::Status CreateArrays(const LegacyBlock& block, ir::Builder& builder, LegacyScope& scope);

// The translation of an op that takes only arrays, or null.
Composition FindArrayOp(std::string_view legacy_name);

// Translates the op, or refuses it, if it is for tensors but is given an array. Returns whether so.
bool TranslateOnArray(LegacyTranslator& t);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_ARRAYS_H_
