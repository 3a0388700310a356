#include "proa/frontend/quantize/trials.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/inference/loader.h"
#include "proa/frontend/quantize/rewrite.h"
#include "proa/ir/ops/arguments.h"
#include "proa/ir/ops/builtin.h"
#include "proa/passes/fuse/numbers.h"
#include "proa/passes/pipeline.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/reduce_ops.h"

namespace proa::quantize {
namespace {

using ::proa::phi::Tensor;

// Each layer is tried on this many samples at most.
constexpr size_t kFewSamples = 8;

// Whether so many samples, each with so many values in a channel, show how that channel varies.
bool ShowChannels(size_t samples, int64_t values) {
  return samples >= 4 || (samples >= 2 && values >= 64);
}

bool IsFinite(const Tensor& tensor) {
  return !IsFloat(tensor.dtype()) ||
         std::ranges::all_of(passes::NumbersOf(tensor), [](float x) { return std::isfinite(x); });
}

absl::StatusOr<std::vector<Tensor>> InOrder(const Sample& sample,
                                            const std::vector<std::string>& names) {
  const auto refuse = [&](const auto&... cause) {
    return Invalid(cause..., "; the model's inputs are ", absl::StrJoin(names, ", "));
  };
  std::vector<Tensor> inputs(names.size());
  for (const auto& [name, tensor] : sample) {
    if (name.empty() && names.size() != 1) return refuse("it is one array with no name");
    const auto found = name.empty() ? names.begin() : std::ranges::find(names, name);
    if (found == names.end()) return refuse("it has an array named '", name, "'");
    inputs[found - names.begin()] = tensor;
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (!inputs[i].defined()) return refuse("it has no array named '", names[i], "'");
  }
  return inputs;
}

absl::Status CheckSample(const Sample& sample) {
  for (const auto& [name, tensor] : sample) {
    const std::string subject = name.empty() ? "it" : absl::StrCat("its array '", name, "'");
    if (tensor.numel() == 0)
      return Invalid(subject, " is empty, with shape ", phi::ToString(tensor.shape()));
    if (!IsFinite(tensor)) return Invalid(subject, " holds NaN or infinity");
  }
  return absl::OkStatus();
}

// For each site its least, greatest and mean values, and its shape; then for each layer two shapes.
absl::StatusOr<std::vector<ir::Value>> AddObservers(FloatModel& model) {
  ir::Builder builder(model.program->body());
  std::vector<ir::Value> observed;
  for (const Site& site : model.sites) {
    // A leading axis, so that there is always one to reduce.
    PROA_ASSIGN_OR_RETURN(
        const ir::Operation* lifted,
        site.value.meta().rank() > 1
            ? builder.Create(phi::AssignAttrs{}, {site.value})
            : BuildFromArgs(builder, phi::UnsqueezeAttrs{}, {site.value, ir::IntArrayArg({0})}));
    const ir::Value x = lifted->result();
    std::vector<int64_t> axes;
    for (int axis = 0; axis < x.meta().rank(); ++axis) {
      if (axis != site.axis + x.meta().rank() - site.value.meta().rank()) axes.push_back(axis);
    }
    for (const phi::Op& op : {phi::Op(phi::MinAttrs{true}), phi::Op(phi::MaxAttrs{true}),
                              phi::Op(phi::MeanAttrs{true})}) {
      PROA_ASSIGN_OR_RETURN(const ir::Operation* built,
                            BuildFromArgs(builder, op, {x, ir::IntArrayArg(axes)}));
      observed.push_back(built->result());
    }
    PROA_ASSIGN_OR_RETURN(observed.emplace_back(), builder.Apply(phi::Shape64Attrs{}, {x}));
  }
  for (const Layer& layer : model.layers) {
    for (const ir::Value x : {layer.operation->operand(0), layer.operation->result()}) {
      PROA_ASSIGN_OR_RETURN(observed.emplace_back(), builder.Apply(phi::Shape64Attrs{}, {x}));
    }
  }
  return observed;
}

struct Squares {
  void Add(const Tensor& found, const Tensor& exact) {
    if (found.shape() != exact.shape()) {
      difference = std::numeric_limits<double>::infinity();
      return;
    }
    const std::vector<float> got = passes::NumbersOf(found);
    const std::vector<float> wanted = passes::NumbersOf(exact);
    for (size_t i = 0; i < got.size(); ++i) {
      // Such as the score of what a mask hides.
      if (!std::isfinite(wanted[i])) continue;
      difference += std::pow(double{got[i]} - wanted[i], 2);
      whole += std::pow(double{wanted[i]}, 2);
    }
  }

  double error() const {
    if (std::isnan(difference)) return std::numeric_limits<double>::infinity();
    return difference == 0 ? 0 : std::sqrt(difference / whole);
  }

  double difference = 0;
  double whole = 0;
};

}  // namespace

Trials::Trials(formats::ModelFiles files, const Samples& samples, const Options& options)
    : files_(std::move(files)),
      samples_(samples),
      options_(options),
      kernels_(inference::StandardKernels()) {}

absl::Status Trials::Tell(std::string_view stage, size_t done, size_t total) const {
  if (!options_.progress) return absl::OkStatus();
  return options_.progress(stage, static_cast<int64_t>(done), static_cast<int64_t>(total));
}

absl::StatusOr<Trials::Runnable> Trials::Compile(FloatModel model,
                                                 const std::vector<ir::Value>& outputs) const {
  for (const ir::FetchOp fetch : ir::TopLevel<ir::FetchOp>(*model.program))
    fetch.operation()->Erase();
  ir::Builder builder(model.program->body());
  for (size_t i = 0; i < outputs.size(); ++i)
    PROA_RETURN_IF_ERROR(ir::FetchOp::Build(builder, outputs[i], absl::StrCat(i)).status());
  model.layers.clear();  // They hold the weights, which lowering frees as it packs them.
  PROA_ASSIGN_OR_RETURN(std::shared_ptr<const phi::Plan> plan,
                        passes::CompileForInference(
                            std::move(model.program), kernels_,
                            {.threads = options_.threads, .rules = &inference::StandardRules()}));
  const auto refuse = [](absl::Span<const phi::Dims>) {
    return Invalid("a sample must have the sizes that the model declares");
  };
  return std::make_unique<inference::CompiledModel>(
      std::move(plan), phi::ExecutorOptions{.threads = options_.threads},
      inference::CompiledModel::Source{.check = refuse});
}

absl::StatusOr<Trials::Runnable> Trials::CompileProbes(FloatModel model) const {
  std::vector<ir::Value> probes;
  for (const Probe& probe : model.probes) probes.push_back(probe.value);
  return Compile(std::move(model), probes);
}

absl::StatusOr<Trials::Tensors> Trials::Run(const inference::CompiledModel& model,
                                            size_t sample) const {
  PROA_ASSIGN_OR_RETURN(const Sample named, samples_.read(sample));
  absl::StatusOr<Tensors> tensors = InOrder(named, model.declared().plan().input_names);
  if (tensors.ok()) tensors = model.Run(*tensors);
  if (tensors.ok()) return tensors;
  return WithContext(tensors.status(), samples_.names[sample]);
}

absl::Status Trials::Calibrate() {
  PROA_ASSIGN_OR_RETURN(FloatModel model, Read());
  const size_t sites = model.sites.size();
  sizes_.resize(model.layers.size());
  PROA_ASSIGN_OR_RETURN(const std::vector<ir::Value> observers, AddObservers(model));
  PROA_ASSIGN_OR_RETURN(const Runnable observed, Compile(std::move(model), observers));
  const size_t count = samples_.names.size();
  const double weight = 1 / static_cast<double>(count);
  bool are_zeros = true;
  for (size_t sample = 0; sample < count; ++sample) {
    PROA_RETURN_IF_ERROR(Tell("calibrating", sample, count));
    PROA_ASSIGN_OR_RETURN(const Sample named, samples_.read(sample));
    PROA_RETURN_IF_ERROR(WithContext(CheckSample(named), samples_.names[sample]));
    PROA_ASSIGN_OR_RETURN(const Tensors outputs, Run(*observed, sample));
    for (const auto& [name, tensor] : named)
      are_zeros = are_zeros && std::ranges::count(passes::NumbersOf(tensor), 0) == tensor.numel();
    if (!std::ranges::all_of(outputs, IsFinite))
      return Invalid(samples_.names[sample], ": the model itself reaches NaN or infinity on it");
    const Tensor* next = outputs.data();
    for (size_t site = 0; site < sites; ++site, next += 4) {
      if (sample == 0) {
        const int64_t values = phi::Product(next[3].values<const int64_t>()) / next[0].numel();
        of_the_others_.push_back(statistics_.emplace_back(ShowChannels(count, values)));
      }
      const auto add_to = [&](Statistics& all) {
        all.Add(next[0].values<const float>(), next[1].values<const float>(),
                next[2].values<const float>());
      };
      add_to(statistics_[site]);
      if (!IsHeldOut(sample)) add_to(of_the_others_[site]);
    }
    for (Sizes& sizes : sizes_) {
      for (double* size : {&sizes.input, &sizes.result})
        *size += weight * static_cast<double>(phi::Product(next++->values<const int64_t>()));
    }
  }
  if (are_zeros) return Invalid("the samples hold only zeros, which show no range");
  PROA_ASSIGN_OR_RETURN(FloatModel exact, Read());
  PROA_ASSIGN_OR_RETURN(exact_, CompileProbes(std::move(exact)));
  const size_t few = std::min(count, kFewSamples);
  for (size_t i = 0; i < few; ++i) {
    // The last of each stretch, so that some are held out.
    const size_t sample = (i + 1) * count / few - 1;
    PROA_ASSIGN_OR_RETURN(few_[sample], Run(*exact_, sample));
  }
  return Tell("calibrating", count, count);
}

absl::StatusOr<FloatModel> Trials::Quantized(const std::vector<bool>& chosen) {
  PROA_ASSIGN_OR_RETURN(FloatModel model, Read());
  PROA_RETURN_IF_ERROR(QuantizeLayers(model, chosen, statistics_));
  return model;
}

absl::StatusOr<double> Trials::QuickErrorOf(const std::vector<bool>& chosen) {
  std::vector<size_t> samples;
  for (const auto& [sample, probes] : few_) samples.push_back(sample);
  return Measure(chosen, of_the_others_, samples);
}

absl::StatusOr<double> Trials::ErrorOf(const std::vector<bool>& chosen) {
  std::vector<size_t> samples(samples_.names.size());
  std::iota(samples.begin(), samples.end(), 0);
  PROA_ASSIGN_OR_RETURN(const double on_all, Measure(chosen, statistics_, samples));
  std::erase_if(samples, [&](size_t sample) { return !IsHeldOut(sample); });
  if (samples.empty()) return on_all;
  PROA_ASSIGN_OR_RETURN(const double held_out, Measure(chosen, of_the_others_, samples));
  return std::max(on_all, held_out);
}

absl::StatusOr<double> Trials::Measure(const std::vector<bool>& chosen,
                                       const std::vector<Statistics>& statistics,
                                       const std::vector<size_t>& samples) {
  PROA_ASSIGN_OR_RETURN(FloatModel model, Read());
  PROA_RETURN_IF_ERROR(QuantizeLayers(model, chosen, statistics));
  std::vector<Squares> squares(model.probes.size());
  PROA_ASSIGN_OR_RETURN(const Runnable quantized, CompileProbes(std::move(model)));
  for (const size_t sample : samples) {
    PROA_ASSIGN_OR_RETURN(const Tensors exact,
                          few_.contains(sample) ? few_[sample] : Run(*exact_, sample));
    PROA_ASSIGN_OR_RETURN(const Tensors found, Run(*quantized, sample));
    for (size_t probe = 0; probe < squares.size(); ++probe)
      squares[probe].Add(found[probe], exact[probe]);
  }
  double worst = 0;
  for (const Squares& probe : squares) worst = std::max(worst, probe.error());
  return worst;
}

}  // namespace proa::quantize
