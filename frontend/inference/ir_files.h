// The text IR that a Config asks to be written as a model is compiled.

#ifndef PROA_FRONTEND_INFERENCE_IR_FILES_H_
#define PROA_FRONTEND_INFERENCE_IR_FILES_H_

#include <vector>

#include "proa/frontend/inference/config.h"
#include "proa/passes/manager/pass.h"

namespace proa::inference {

// `pipeline`, with passes added that write those files and change nothing.
std::vector<passes::Pass> WithIrFiles(std::vector<passes::Pass> pipeline, const Config& config);

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_IR_FILES_H_
