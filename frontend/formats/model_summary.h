#ifndef PROA_FRONTEND_FORMATS_MODEL_SUMMARY_H_
#define PROA_FRONTEND_FORMATS_MODEL_SUMMARY_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "proa/phi/core/tensor_meta.h"

namespace proa::formats {

// What a program's file says of itself, which can be read even if proa lacks some of its ops.
struct ModelSummary {
  struct Tensor {
    std::string name;
    phi::TensorMeta meta;
  };

  std::string format;  // Such as "PIR JSON version 3".
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::vector<Tensor> parameters;
  std::map<std::string, int64_t> op_counts;  // By the names in the file.
  std::vector<std::string> unsupported_ops;  // Sorted.
};

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_MODEL_SUMMARY_H_
