#ifndef PROA_FRONTEND_FORMATS_LEGACY_OLD_NMS_H_
#define PROA_FRONTEND_FORMATS_LEGACY_OLD_NMS_H_

#include "proa/frontend/formats/legacy/translator.h"

namespace proa::formats {

// multiclass_nms and multiclass_nms2, as multiclass_nms3.
void TranslateOldNms(LegacyTranslator& t);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_OLD_NMS_H_
