#ifndef PROA_FRONTEND_FORMATS_LEGACY_COMPOSITIONS_H_
#define PROA_FRONTEND_FORMATS_LEGACY_COMPOSITIONS_H_

#include <string_view>

#include "proa/frontend/formats/legacy/translator.h"

namespace proa::formats {

using Composition = void (*)(LegacyTranslator&);

// The translation of a legacy op that no table can describe, or null.
Composition FindComposition(std::string_view legacy_name);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_COMPOSITIONS_H_
