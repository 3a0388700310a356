#ifndef PROA_PASSES_AUTODIFF_CAPTURES_H_
#define PROA_PASSES_AUTODIFF_CAPTURES_H_

#include <vector>

#include "proa/ir/core/program.h"

namespace proa::passes {

// The values of `forward` that `backward` reads, in order of first use, after making them few and
// small: unused operations of `backward` are erased, literals, parameters and views are made again
// there, and a shape is read at the end of `forward` if nothing else needs the tensor. `backward`
// must end in a yield, and read no vector of `forward`. Errors are thrown.
std::vector<ir::Value> MinimizeCaptures(ir::Block& backward, ir::Block& forward);

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_CAPTURES_H_
