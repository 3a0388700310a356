// The predictor inside a C++ program: embed examples/shapes < examples/shapes/triangle.txt

#include <cstddef>
#include <iostream>
#include <vector>

#include "proa/frontend/inference/predictor.h"
#include "proa/phi/core/status.h"

namespace {

using ::proa::phi::Tensor;

constexpr int kSide = 16;

absl::Status Classify(const char* model) {
  std::vector<float> ink;
  for (char mark = 0; std::cin >> mark;) ink.push_back(mark == '#' ? 1 : 0);
  if (ink.size() != size_t{kSide} * kSide) {
    return proa::Invalid("expected 16 x 16 marks on standard input, but got ", ink.size());
  }
  PROA_ASSIGN_OR_RETURN(const auto predictor,
                        proa::inference::CreatePredictor(proa::inference::Config(model)));
  PROA_ASSIGN_OR_RETURN(const std::vector<Tensor> scores,
                        predictor->Run({Tensor::Of<float>(ink, {1, 1, kSide, kSide})}));
  for (size_t i = 0; i < scores.size(); ++i) {
    std::cout << predictor->GetOutputNames()[i] << " " << scores[i].values<float>()[0] << "\n";
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Classify(argv[1]) : proa::Invalid("usage: embed MODEL < DRAWING");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
