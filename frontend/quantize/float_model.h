// The model that is to be quantized, and the places in it that matter.

#ifndef PROA_FRONTEND_QUANTIZE_FLOAT_MODEL_H_
#define PROA_FRONTEND_QUANTIZE_FLOAT_MODEL_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/frontend/formats/io/held_files.h"
#include "proa/frontend/formats/model.h"
#include "proa/ir/core/program.h"
#include "proa/passes/precision/weight_matrix.h"
#include "proa/phi/core/kernel_registry.h"

namespace proa::quantize {

// A convolution or a matmul with constant weights.
struct Layer {
  ir::Operation* operation;
  passes::WeightMatrix weights;
  size_t site;
};

// A tensor that layers read, with its channels along one axis.
struct Site {
  ir::Value value;
  int axis;
  // For a shortcut, which one layer writes and only another's epilogue reads: those two layers.
  std::vector<size_t> between;
  // Whether all its readers lead to a probe, so that they may all read the rounded values.
  bool is_watched = false;
};

// A tensor at which the error is measured.
struct Probe {
  ir::Value value;
  std::string name;
};

// Batch norms are folded and elementwise work is fused, so that the program has the weights and the
// tensors that a run has. Every read of the same files gives the same lists.
struct FloatModel {
  static absl::StatusOr<FloatModel> Read(const formats::ModelFiles& files, formats::HeldFiles& held,
                                         const phi::KernelRegistry& kernels);

  std::unique_ptr<ir::Program> program;
  // An op that makes a choice, such as top_k or a loop, can turn a small error into another answer
  // altogether. So the probes are where the layers' results first reach such an op, or an output,
  // and the layers after it are not listed.
  std::vector<Layer> layers;
  std::vector<Site> sites;
  std::vector<Probe> probes;
};

}  // namespace proa::quantize

#endif  // PROA_FRONTEND_QUANTIZE_FLOAT_MODEL_H_
