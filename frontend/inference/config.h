#ifndef PROA_FRONTEND_INFERENCE_CONFIG_H_
#define PROA_FRONTEND_INFERENCE_CONFIG_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proa/frontend/inference/pass_builder.h"
#include "proa/passes/manager/pass.h"
#include "proa/passes/pipeline.h"
#include "proa/phi/core/device.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op_registry.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/runtime/executor.h"

namespace proa::inference {

// With Paddle's numbers, but for the last, which is proa's own.
enum class PrecisionType : uint8_t { kFloat32, kInt8, kHalf, kBfloat16, kTf32 };

// Which model to load, and how. A plain value: nothing is read or checked until a Predictor is made
// from it, and it may make any number of them.
class Config {
 public:
  struct Buffers {
    std::string program;
    std::string parameters;
  };

  // What a host adds to proa's own.
  struct Extensions {
    std::vector<std::function<void(phi::OpRegistry&)>> ops;
    std::vector<std::function<void(phi::KernelRegistry&)>> kernels;
    std::vector<passes::Pass> passes;
  };

  using WarningHandler = std::function<void(std::string_view)>;

  Config() = default;
  explicit Config(std::filesystem::path model, std::filesystem::path parameters = {}) {
    SetModel(std::move(model), std::move(parameters));
  }

  // Takes (program, weights) or (folder, prefix). Alone, `model` is a program with its weights
  // beside it, a prefix of both, or a folder that holds one model.
  void SetModel(std::filesystem::path model, std::filesystem::path parameters = {});
  // The bytes of the two files.
  void SetModelBuffer(std::string program, std::string parameters);

  // 0 runs the program as saved on reference kernels, 1 adds simplification and the tuned kernels,
  // and 2, the default, adds fusion and layout.
  void SetOptLevel(int level) { passes_.opt_level_ = level; }
  // Exactly this many threads for one run. The default is one for each usable core.
  void SetThreads(int threads) { executor_.threads = threads; }
  // Likewise, but kept between 1 and the usable cores: Paddle's clients ask for 10 on any machine.
  void SetCpuMathLibraryNumThreads(int threads);
  // Bounds on what a model and its clones keep between runs; see phi::ExecutorOptions.
  void SetBindingCacheBytes(size_t bytes) { executor_.binding_cache_bytes = bytes; }
  void SetTensorCacheBytes(size_t bytes) { executor_.tensor_cache_bytes = bytes; }

  // A bound on the bytes of tensors that a model and its clones hold at once: weights, working
  // memory, and outputs that the caller still has. A load or a run that needs more fails. 0, the
  // default, is no bound.
  void SetMemoryBudget(size_t bytes) { memory_budget_ = bytes; }
  // For the load, and for each run. It is checked between kernels. 0, the default, is no limit.
  void SetTimeLimit(std::chrono::duration<double> time) { executor_.time_limit = time; }

  // Making a Predictor fails if there is no such GPU. Memory is taken as it is needed, whatever
  // `memory_pool_mb` says. kHalf runs as TF32, which has as many digits; kInt8 is an error.
  void EnableUseGpu(uint64_t memory_pool_mb = 0, int device_id = 0,
                    PrecisionType precision = PrecisionType::kFloat32) {
    device_ = phi::DeviceKind::kGpu;
    gpu_device_id_ = device_id;
    gpu_precision_ = precision;
  }
  void DisableGpu() { device_ = phi::DeviceKind::kCpu; }
  // Convolutions and matmuls multiply in bfloat16. On a CPU that has no instructions for it they
  // keep to float32, and making a Predictor warns of that.
  void EnableMkldnnBfloat16() { precision_ = PrecisionType::kBfloat16; }
  void EnableOnednnBfloat16() { EnableMkldnnBfloat16(); }

  // Precision is chosen for a whole model. So unless `ops` holds only "feed" and "fetch", which
  // never change their dtype, the model keeps its own precision, and making a Predictor warns of
  // that. NOLINTNEXTLINE(readability-identifier-naming): it is Paddle's name.
  void Exp_DisableMixedPrecisionOps(const std::set<std::string>& ops);

  // The passes to run, which are by default those of the opt level.
  PassBuilder* pass_builder() { return &passes_; }
  const PassBuilder* pass_builder() const { return &passes_; }
  void DeletePass(std::string_view name) { passes_.DeletePass(name); }

  // The folder for the two below, which is made if need be. By default it is ./_opt_cache.
  void SetOptimCacheDir(std::filesystem::path folder) { cache_dir_ = std::move(folder); }
  // Has making a Predictor write the program as text IR, without its weights: as it was read, and
  // after each pass. If `passes` is not empty, only after those.
  void SwitchIrDebug(bool on = true, std::vector<std::string> passes = {}) {
    passes_.debug_ = on;
    debug_passes_ = std::move(passes);
  }
  // Has it write the program after the last pass, with its weights, as _optimized.pir.
  void EnableSaveOptimModel(bool on = true) { save_optim_model_ = on; }
  // Has a Predictor time its kernels, and print Predictor::ProfileReport when it is destroyed.
  void EnableProfile() { profile_ = true; }

  // proa has none of these back ends. After one of them, making a Predictor fails and says so.
  template <typename... Arguments>
  void EnableTensorRtEngine(const Arguments&...) {
    AskForMissing("TensorRT");
  }
  template <typename... Arguments>
  void EnableXpu(const Arguments&...) {
    AskForMissing("XPU");
  }
  template <typename... Arguments>
  void EnableCustomDevice(const Arguments&...) {
    AskForMissing("custom device");
  }

  // Each takes a function such as the generated Register...Ops. A host's kernel overrides proa's of
  // the same backend. Its passes run after simplification and before fusion, at every level. A
  // Predictor keeps them all, and calls them again if it compiles for other input sizes.
  void AddOps(std::function<void(phi::OpRegistry&)> add) {
    extensions_.ops.push_back(std::move(add));
  }
  void AddKernels(std::function<void(phi::KernelRegistry&)> add) {
    extensions_.kernels.push_back(std::move(add));
  }
  void AddPass(passes::Pass pass) { extensions_.passes.push_back(std::move(pass)); }

  // Without one, warnings go to standard error.
  void SetWarningHandler(WarningHandler handler) { warning_handler_ = std::move(handler); }

  // Paddle's clients turn these to dodge its bugs or to tune its caches. None changes what proa
  // computes or how fast. The two that can be read back are remembered.
  void EnableMKLDNN() { onednn_ = true; }
  void DisableMKLDNN() { onednn_ = false; }
  void EnableONEDNN() { onednn_ = true; }
  void DisableONEDNN() { onednn_ = false; }
  void SwitchIrOptim(bool on = true) { ir_optim_ = on; }
  void SetMkldnnCacheCapacity(int capacity) {}
  void SetOnednnCacheCapacity(int capacity) {}
  void EnableNewIR(bool on = true) {}
  void EnableNewExecutor(bool on = true) {}
  void SetOptimizationLevel(int level) {}
  void EnableMemoryOptim(bool on = true) {}
  void EnableCINN() {}
  void EnableMkldnnInt8() {}
  void EnableOnednnInt8() {}
  void UseOptimizedModel(bool on = true) {}
  void DisableGlogInfo() {}
  void SwitchUseFeedFetchOps(bool on = true) {}
  void SwitchSpecifyInputNames(bool on = true) {}

  const std::filesystem::path& prog_file() const { return model_; }
  const std::filesystem::path& params_file() const { return parameters_; }
  // The model, if it was given as a folder alone. Otherwise it is empty.
  std::filesystem::path model_dir() const;
  // Null unless the model is in memory.
  const Buffers* buffers() const { return buffers_.get(); }
  int opt_level() const { return passes_.opt_level_; }
  int cpu_math_library_num_threads() const { return executor_.threads; }
  const phi::ExecutorOptions& executor_options() const { return executor_; }
  size_t memory_budget() const { return memory_budget_; }
  bool use_gpu() const { return device_ == phi::DeviceKind::kGpu; }
  int gpu_device_id() const { return gpu_device_id_; }
  PrecisionType asked_precision() const { return use_gpu() ? gpu_precision_ : precision_; }
  // Float32 in place of a 16-bit or TF32 precision that some op is not to have.
  PrecisionType precision() const;
  const std::filesystem::path& optim_cache_dir() const { return cache_dir_; }
  bool ir_debug() const { return passes_.debug_; }
  const std::vector<std::string>& ir_debug_passes() const { return debug_passes_; }
  bool save_optim_model() const { return save_optim_model_; }
  bool profile_enabled() const { return profile_; }
  // A back end that was asked for and that proa lacks, or "".
  std::string_view missing_backend() const { return missing_backend_; }
  bool mkldnn_enabled() const { return onednn_; }
  bool ir_optim() const { return ir_optim_; }
  const Extensions& extensions() const { return extensions_; }
  const WarningHandler& warning_handler() const { return warning_handler_; }

  // The settings that take effect, one to a line.
  std::string Summary() const;

 private:
  void AskForMissing(std::string_view backend) { missing_backend_ = backend; }

  std::filesystem::path model_;
  std::filesystem::path parameters_;
  std::shared_ptr<const Buffers> buffers_;
  PassBuilder passes_;
  phi::ExecutorOptions executor_{.threads = phi::DefaultThreadCount()};
  size_t memory_budget_ = 0;
  phi::DeviceKind device_ = phi::DeviceKind::kCpu;
  PrecisionType precision_ = PrecisionType::kFloat32;
  int gpu_device_id_ = 0;
  PrecisionType gpu_precision_ = PrecisionType::kFloat32;
  bool keeps_precision_ = false;
  std::filesystem::path cache_dir_;
  std::vector<std::string> debug_passes_;
  bool save_optim_model_ = false;
  bool profile_ = false;
  std::string missing_backend_;
  bool onednn_ = true;
  bool ir_optim_ = true;
  Extensions extensions_;
  WarningHandler warning_handler_;
};

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_CONFIG_H_
