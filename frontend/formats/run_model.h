#ifndef PROA_FRONTEND_FORMATS_RUN_MODEL_H_
#define PROA_FRONTEND_FORMATS_RUN_MODEL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"

namespace proa::formats {

// For tests: what a model with no parameters gives. It fails the test unless that is the same with
// and without passes, and from the model's text IR.
absl::StatusOr<std::vector<phi::Tensor>> RunModel(const std::string& program,
                                                  const std::vector<phi::Tensor>& inputs);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_RUN_MODEL_H_
