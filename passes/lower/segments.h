#ifndef PROA_PASSES_LOWER_SEGMENTS_H_
#define PROA_PASSES_LOWER_SEGMENTS_H_

#include <vector>

#include "proa/phi/runtime/plan.h"

namespace proa::passes {

// Cuts a straight run of steps wherever a size depends on data, and marks the shape arithmetic.
std::vector<phi::Segment> CutIntoSegments(std::vector<phi::Step> steps,
                                          const std::vector<phi::PlanValue>& values);

}  // namespace proa::passes

#endif  // PROA_PASSES_LOWER_SEGMENTS_H_
