#include "proa/frontend/formats/run_model.h"

#include "gtest/gtest.h"
#include "proa/frontend/formats/testing.h"
#include "proa/frontend/inference/predictor.h"
#include "proa/phi/core/status.h"

namespace proa::formats {

absl::StatusOr<std::vector<phi::Tensor>> RunModel(const std::string& program,
                                                  const std::vector<phi::Tensor>& inputs) {
  const auto run = [&](const std::string& model,
                       int level) -> absl::StatusOr<std::vector<phi::Tensor>> {
    inference::Config config;
    config.SetModelBuffer(model, "");
    config.SetOptLevel(level);
    PROA_ASSIGN_OR_RETURN(const auto predictor, inference::CreatePredictor(config));
    return predictor->Run(inputs);
  };
  PROA_ASSIGN_OR_RETURN(std::vector<phi::Tensor> outputs, run(program, 0));
  const std::string text = Loaded(program);
  EXPECT_EQ(Ir(text), text);
  for (const std::string& model : {program, text}) {
    PROA_ASSIGN_OR_RETURN(const std::vector<phi::Tensor> optimized, run(model, 2));
    EXPECT_TRUE(optimized == outputs);
  }
  return outputs;
}

}  // namespace proa::formats
