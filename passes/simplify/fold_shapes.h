#ifndef PROA_PASSES_SIMPLIFY_FOLD_SHAPES_H_
#define PROA_PASSES_SIMPLIFY_FOLD_SHAPES_H_

#include "proa/passes/manager/pass.h"

namespace proa::passes {

// Replaces shape arithmetic whose result the types already tell. What is left is done once for each
// input shape, at binding.
Pass FoldShapes();

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_FOLD_SHAPES_H_
